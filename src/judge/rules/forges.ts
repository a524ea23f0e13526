import type { Family } from './rule.ts';

export const FORGES: Family = {
  name: 'GitHub and GitLab',
  rules: [
    {
      id: 'forge.destroy',
      class: 'high_risk',
      match: [
        'gh|glab pr|mr merge',
        'gh|glab * delete|delete-asset|transfer|archive',
        'gh|glab release create|upload',
        'gh repo edit --visibility',
        'gh repo rename',
        'gh extension install',
      ],
      reason: 'Merges, deletes or publishes on GitHub or GitLab, which is hard to undo. Leave that to the person.',
      examples: ['gh pr merge 42 --squash', 'gh repo delete example/app --yes'],
    },
    {
      id: 'forge.api-delete',
      class: 'high_risk',
      match: ['gh|glab api'],
      when: /(?:-X|--method)[ =]?DELETE/i,
      reason: 'Deletes something on GitHub or GitLab. Leave that to the person.',
      examples: ['gh api -X DELETE repos/example/app/branches/main/protection'],
    },
    {
      id: 'forge.api-write',
      class: 'external_facing',
      match: ['gh|glab api'],
      when: /(?:-X|--method)[ =]?(?:POST|PUT|PATCH)|\bmutation\b/i,
      reason: 'Changes something on GitHub or GitLab.',
      examples: ['gh api --method PATCH repos/example/app'],
    },
    {
      id: 'forge.api-fields',
      class: 'external_facing',
      match: ['gh|glab api -f|-F|--field|--raw-field|--input'],
      except: /(?:-X|--method)[ =]?GET|\bgraphql\b/i,
      reason: 'This request has fields, so it is sent as a POST.',
      examples: ['gh api repos/example/app/issues -f title=Bug'],
    },
    {
      id: 'forge.read',
      class: 'read_only',
      match: [
        'gh|glab api|search|status|browse|help|version|completion',
        'gh|glab * list|ls|view|status|diff|checks|watch|get|trace|lint|verify|check|*-list',
      ],
      reason: 'Only reads from GitHub or GitLab.',
      examples: ['gh pr view 42 --json title', 'gh run list'],
    },
    {
      id: 'forge.fetch',
      class: 'reversible_write',
      match: ['gh|glab * checkout|clone|download'],
      reason: 'Only downloads to this machine.',
      examples: ['gh pr checkout 42'],
    },
    {
      id: 'forge.write',
      class: 'external_facing',
      match: ['gh|glab|hub|tea *'],
      reason: 'Changes something that other people see.',
      examples: ['gh pr create --fill', 'glab issue note 7 -m done'],
    },
  ],
};
