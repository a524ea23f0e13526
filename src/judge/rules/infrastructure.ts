import type { Family } from './rule.ts';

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
        'pulumi up|update|destroy|down|import|cancel',
        'pulumi stack|state rm|delete',
        'cdk|aws-cdk|cdktf|sam|serverless|sls|sst|copilot|amplify|azd|eb deploy|destroy|delete|remove|bootstrap|sync|push|publish|up|down|terminate|rollback',
        'eksctl|kops create|delete|upgrade|update|scale',
        'vagrant destroy',
      ],
      reason: 'Changes or destroys real infrastructure.',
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
      match: ['terraform|tofu|terragrunt|pulumi|cdk|aws-cdk|cdktf|sam|serverless|sls|sst|eksctl|packer'],
      reason: 'Only plans or checks.',
      examples: ['terraform plan', 'pulumi preview'],
    },
  ],
};
