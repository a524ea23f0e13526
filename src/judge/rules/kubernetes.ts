import type { Family } from './rule.ts';

export const KUBERNETES: Family = {
  name: 'Kubernetes',
  rules: [
    {
      id: 'kubernetes.delete',
      class: 'high_risk',
      match: [
        'kubectl|oc|k delete|drain',
        'kubectl|oc replace --force',
        'kubectl|oc apply --prune',
        'kubectl|oc scale --replicas=0',
        'helm uninstall|delete|del|un|rollback',
        'helmfile destroy|delete',
        'argocd app delete',
        'flux delete|uninstall',
        'skaffold|kind|k3d|minikube|velero ... delete',
        'istioctl uninstall',
      ],
      reason: 'Removes things from a cluster. Use --dry-run to show what would go, and leave the rest to the person.',
      examples: ['kubectl -n prod delete pod api-0', 'helm uninstall api'],
    },
    {
      id: 'kubernetes.apply',
      class: 'external_facing',
      match: ['kubectl|oc|k apply|create|patch|replace|scale|edit|set|label|annotate|expose|run|cordon|taint'],
      reason: 'Changes what runs in a cluster.',
      examples: ['kubectl -n logs apply -f infra/api.yaml'],
    },
    {
      id: 'kubernetes.read',
      class: 'read_only',
      match: [
        'kubectl|oc|k get|describe|logs|top|explain|diff|version|events|wait|kustomize|cluster-info|api-*|port-forward|completion',
        'kubectl|oc|k rollout status|history',
        'kubectl|oc|k auth can-i|whoami',
        'kubectl|oc|k config view|current-context|get-*',
        'helm list|ls|status|get|history|show|search|template|lint|version|diff|env',
      ],
      reason: 'Only reads from a cluster.',
      examples: ['kubectl get pods -n prod', 'helm template api ./chart'],
    },
    {
      id: 'kubernetes.change',
      class: 'external_facing',
      match: [
        'kubectl|oc *',

        'helm install|upgrade|test',
        'helmfile apply|sync',
        'argocd app sync|create|set|rollback',
        'flux bootstrap|reconcile|suspend|resume|create',
        'skaffold run|deploy|dev',
        'istioctl install',
        'velero restore create',
      ],
      reason: 'Changes a cluster.',
      examples: ['kubectl rollout restart deploy/api', 'helm upgrade --install api ./chart'],
    },
  ],
};
