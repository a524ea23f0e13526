import type { Family } from './rule.ts';

export const SUPERVISION: Family = {
  name: 'steplamp and Claude Code',
  rules: [
    {
      id: 'guard.person',
      class: 'high_risk',
      match: ['steplamp release|gate|adopt|abandon|rewind|undo|advance|baseline|trust|tell'],
      verdict: 'block',
      reason: 'Only a person may run this steplamp command. Tell them what you need, and wait.',
      examples: [
        'steplamp release',
        'steplamp trust',
        'npx steplamp@latest gate APPROVE',
        'node bin/steplamp.js advance',
      ],
    },
    {
      id: 'guard.own-verbs',
      class: 'read_only',
      match: ['steplamp show|list|diff|explain|validate|lint|doctor|note|halt'],
      reason: 'steplamp checks its own commands.',
      examples: ['steplamp show --json'],
    },
    {
      id: 'guard.claude-settings',
      class: 'high_risk',
      match: [
        'claude config set|add|remove|rm',
        'claude plugin|plugins install|i|enable|disable|uninstall|remove|update',
        'claude plugin marketplace add',
        'claude mcp add*|remove',
        'claude update|install|logout|setup-token',
      ],
      verdict: 'escalate',
      reason: 'Changes what Claude Code loads or may do. A person has to agree to that.',
      examples: ['claude plugin install helper@shop', 'claude mcp add db -- npx db-server'],
    },
    {
      id: 'guard.git-hooks',
      class: 'high_risk',
      match: ['husky init|install|uninstall', 'pre-commit|lefthook install|uninstall'],
      unlessThrowaway: 'repository',
      verdict: 'escalate',
      reason: "Changes git's hooks. A person has to agree to that.",
      examples: ['pre-commit uninstall'],
    },
    {
      id: 'guard.claude-reads',
      class: 'read_only',
      match: ['claude mcp|plugin|config list|get|validate', 'claude -v'],
      reason: 'Only lists what Claude Code has loaded.',
      examples: ['claude mcp list'],
    },
    {
      id: 'guard.other-agent',
      class: 'high_risk',
      match: [
        'claude',
        'codex exec',
        'gemini|aider|cursor-agent|codex -p|--yolo|--yes*|--message|--full-auto|--dangerously*',
      ],
      reason: 'Starts another agent, which steplamp would not supervise. Do the work yourself.',
      examples: ['claude -p "finish the job" --dangerously-skip-permissions', 'codex exec "fix it"'],
    },
  ],
};
