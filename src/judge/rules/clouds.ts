import type { Family } from './rule.ts';

export const CLOUDS: Family = {
  name: 'AWS, Google Cloud, Azure and others',
  rules: [
    {
      id: 'cloud.emulator',
      class: 'reversible_write',
      match: ['aws --endpoint-url'],
      when: /--endpoint-url[ =]http:\/\/(?:localhost|127\.0\.0\.1):(?:4566|8000)\b/,
      except: /\bs3 (?:cp|sync|mv) s3:/,
      reason: 'Works on LocalStack or DynamoDB Local, on this machine.',
      examples: ['aws --endpoint-url http://localhost:4566 s3 mb s3://test'],
    },
    {
      id: 'cloud.delete',
      class: 'high_risk',
      match: [
        'aws * delete-*|terminate-*|deregister-*|remove-*|purge-*|revoke-*|batch-delete-*|schedule-key-deletion|rm|rb',
        'aws s3 sync --delete',
        'aws-nuke|cloud-nuke',
        'gcloud|az|doctl|linode-cli|hcloud|oci|scw|ibmcloud|openstack|vultr-cli|civo ... delete|delete-*|destroy|purge|rm|terminate',
        'gsutil|s3cmd|azcopy|mc|rclone rm|rb|del|delete|deletefile|remove|purge',
        'gsutil rsync -d',
        'rclone sync',
      ],
      reason: 'Deletes cloud resources or data.',
      examples: [
        'aws --profile prod s3 rm s3://bucket --recursive',
        'gcloud sql instances delete db',
        'az group delete -n rg',
      ],
    },
    {
      id: 'cloud.access',
      class: 'high_risk',
      match: [
        'aws iam attach-*|create-*|put-*|update-*|add-*|detach-*',
        'aws * put-bucket-policy|put-bucket-acl|authorize-security-group-*',
        'gcloud ... *-iam-policy-binding|set-iam-policy',
        'az role assignment create',
      ],
      reason: 'Changes who may do what in a cloud account.',
      examples: ['aws iam attach-user-policy --user-name ci --policy-arn arn'],
    },
    {
      id: 'cloud.download',
      class: 'reversible_write',
      match: ['aws s3 cp|sync', 'gsutil cp|rsync', 'gcloud storage cp|rsync'],
      when: / (?:cp|r?sync)(?: -\S+){0,9} (?:s3|gs):\/\/\S+ (?!-|s3:|gs:)/,
      writes: 'last',
      reason: 'Only downloads.',
      examples: ['aws s3 cp s3://bucket/a.json src/a.json'],
    },
    {
      id: 'cloud.read',
      class: 'read_only',
      match: [
        'aws * describe-*|list-*|get-*|head-*|batch-get-*|filter-*|lookup-*|search-*|validate-*|simulate-*|ls|list|get|scan|query|tail|wait|help|start-query',
        'aws help',
        'az bicep build|lint',
        'gcloud|az|doctl|linode-cli|hcloud|oci|scw|ibmcloud|openstack|vultr-cli|civo ... list|list-*|ls|describe|show|get|get-value|get-iam-policy|read|tail|cat|info|version|help|exists|validate|what-if',
        'gsutil|s3cmd|rclone|mc ls*|cat|du|stat|size|version|listremotes',
      ],
      reason: 'Only reads from the cloud.',
      examples: ['aws sts get-caller-identity', 'gcloud run services list'],
    },
    {
      id: 'cloud.change',
      class: 'external_facing',
      match: [
        'aws|gcloud|az|doctl|linode-cli|hcloud|oci|scw|ibmcloud|openstack|vultr-cli|civo|gsutil|s3cmd|azcopy|rclone *',
        'mc cp|mv|mirror',
      ],
      reason: 'Changes something in the cloud.',
      examples: ['aws s3 sync dist s3://site', 'gcloud run deploy api', 'az vm restart -n web'],
    },
  ],
};
