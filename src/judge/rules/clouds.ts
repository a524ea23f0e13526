import { READING_VERB } from './command-verb.ts';
import type { Family } from './rule.ts';

/** An operation starts with its verb, or with one of two prefixes. */
const AWS_READS =
  'describe list get head filter lookup search validate simulate check estimate preview select view decode detect'
    .split(' ')
    .flatMap((verb) => [`${verb}-*`, `admin-${verb}-*`, `batch-${verb}-*`])
    .join('|');
const GROUPED = 'gcloud|az|doctl|linode-cli|hcloud|oci|scw|ibmcloud|openstack|vultr-cli|civo';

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
        'aws * delete-*|terminate-*|deregister-*|remove-*|purge-*|revoke-*|*-delete-*|*-remove-*|schedule-key-deletion|rm|rb',
        'aws s3 sync --delete',
        'aws-nuke|cloud-nuke',
        `${GROUPED} ... delete|delete-*|bulk-delete|destroy|purge|rm|terminate`,
        'gsutil|s3cmd|azcopy|mc|rclone rm|rb|del|delete|deletefile|remove|purge',
        'gsutil rsync -d',
        'rclone sync',
      ],
      reason: 'Deletes cloud resources or data. List what would go, and ask the person to delete it.',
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
      reason:
        'Changes who may do what in a cloud account. Say which permission is missing, and let the person grant it.',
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
      id: 'cloud.download-blob',
      class: 'reversible_write',
      match: ['az storage blob|file download'],
      outputs: '-f|--file|--dest',
      reason: 'Only downloads.',
      examples: ['az storage blob download -n a -f src/a.json'],
    },
    {
      id: 'cloud.request',
      class: 'read_only',
      match: ['az rest'],
      except: /(?:-m|--method)[ =](?!get\b|head\b)/i,
      reason: 'Only reads from the cloud.',
      examples: ['az rest --url /subscriptions'],
    },
    {
      id: 'cloud.read',
      class: 'read_only',
      match: [
        `aws * ${AWS_READS}|ls|list|get|scan|query|search|tail|wait|help|start-query|start-live-tail|transact-get-items|test-metric-filter`,
        'aws help',
        'az bicep build|lint',
        'gcloud storage du|hash',
        'gsutil|s3cmd|rclone|mc ls*|cat|du|stat|size|version|listremotes',
      ],
      reason: 'Only reads from the cloud.',
      examples: ['aws sts get-caller-identity', 'aws cognito-idp admin-get-user'],
    },
    {
      id: 'cloud.read-group',
      class: 'read_only',
      match: [GROUPED],
      verb: READING_VERB,
      except: /\bget-credentials\b/,
      reason: 'Only reads from the cloud.',
      examples: ['gcloud run services list', 'az container logs -n api'],
    },
    {
      id: 'cloud.change',
      class: 'external_facing',
      match: [`aws|${GROUPED}|gsutil|s3cmd|azcopy|rclone *`, 'mc cp|mv|mirror'],
      reason: 'Changes something in the cloud.',
      examples: ['aws s3 sync dist s3://site', 'gcloud run deploy api', 'az vm restart -n web'],
    },
  ],
};
