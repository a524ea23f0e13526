import type { Family } from './rule.ts';

const TOOLS = 'terraform|tofu|terragrunt|pulumi|cdk|aws-cdk|cdktf|sam|serverless|sls|sst|eksctl|packer|ampx';

export const INFRASTRUCTURE: Family = {
  name: 'Infrastructure as code',
  rules: [
    {
      id: 'infrastructure.change',
      class: 'high_risk',
      match: [
        'terraform|tofu|terragrunt apply|destroy|import|taint|force-unlock|apply-all|destroy-all',
        'terragrunt run-all|run apply|destroy',
        'terraform|tofu|terragrunt state rm|mv|push|replace-provider',
        'terraform|tofu workspace delete',
        'pulumi up|update|destroy|down|import|cancel|watch',
        'pulumi stack|state rm|delete',
        'cdk|aws-cdk|cdktf|sam|serverless|sls|sst|copilot|amplify|azd|eb deploy|destroy|delete|remove|bootstrap|sync|push|publish|up|down|terminate|rollback',
        'cdk|aws-cdk|cdktf watch|import|gc|refactor',
        'eksctl|kops create|delete|upgrade|update|scale',
        'vagrant destroy',
      ],
      reason: 'Changes or destroys real infrastructure. Show the plan or diff instead, and let the person apply it.',
      examples: ['terraform -chdir=infra apply -auto-approve', 'pulumi destroy --yes', 'npx cdk deploy'],
    },
    {
      id: 'infrastructure.run',
      class: 'external_facing',
      match: [
        'ansible|ansible-playbook|salt|knife|fab|cap|kamal|dep *',
        'packer build',
        'consul kv put|delete',
        'nomad run|stop',
        'nomad job run|stop',
        'serverless|sls invoke',
      ],
      unless: '--check|--syntax-check|--list*',
      except: /invoke local|^(?:version|help|docs|config|details|audit|app (?:logs|details|version))\b/,
      reason: 'Runs tasks on other machines.',
      examples: ['ansible-playbook -i prod site.yml'],
    },
    {
      id: 'infrastructure.format',
      class: 'reversible_write',
      match: ['terraform|tofu fmt'],
      unless: '-check|-write=false',
      formats: 'tf,tfvars',
      reason: 'Rewrites Terraform files.',
      examples: ['terraform fmt -recursive src'],
    },
    {
      id: 'infrastructure.plan',
      class: 'reversible_write',
      match: [
        `${TOOLS} plan|preview|diff|drift|synth|synthesize|init|new|validate|fmt|hclfmt|build|package|test|show|output|graph|console|providers|modules|get|list|ls|info|print|about|version|whoami|help|doctor|docs|logs|traces|metadata|context|notices|inspect|convert|install|types|generate|local|offline|config|stack|workspace|plugin|plugins`,
        'terraform|tofu|terragrunt state list|show',
        'terragrunt run-all|run plan|validate|init|output',
        'serverless|sls invoke local',
        `${TOOLS} * list|ls`,
      ],
      reason: 'Only plans or checks.',
      examples: ['terraform plan', 'pulumi preview'],
    },
    {
      id: 'infrastructure.other',
      class: 'external_facing',
      match: [`${TOOLS} *`],
      reason: 'This is not one of the commands that only plan or check, so it may change real infrastructure.',
      examples: ['sst dev', 'terraform refresh'],
    },
  ],
};
