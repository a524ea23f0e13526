import type { Family } from './rule.ts';

export const JAVASCRIPT: Family = {
  name: 'JavaScript',
  rules: [
    {
      id: 'javascript.add',
      class: 'reversible_write',
      match: ['npm|pnpm|yarn|bun install|i|add|uninstall|remove|rm|un|upgrade|up'],
      unless: '--no-save',
      valued: '--prefix|--cwd|--dir|-C|--omit|--include|--registry|--cache|--loglevel|--reporter|-w',
      edits: 'package.json',
      needsOperand: true,
      reason: 'Changes the dependencies in package.json.',
      examples: ['npm install --save lodash', 'pnpm remove left-pad'],
    },
    {
      id: 'javascript.manifest',
      class: 'reversible_write',
      match: [
        'npm|pnpm pkg set|delete|fix',
        'npm|pnpm|yarn version *',
        'npm|pnpm|yarn|bun init -y|--yes',
        'npm set-script',
        'ncu|npm-check-updates -u',
        'npm audit fix --force',
      ],
      edits: 'package.json',
      reason: 'Changes package.json.',
      examples: ['npm pkg set type=module', 'npm version patch'],
    },
    {
      id: 'javascript.lockfile',
      class: 'reversible_write',
      match: ['npm update|up|dedupe', 'npm audit fix'],
      edits: 'package-lock.json',
      reason: 'Changes package-lock.json.',
      examples: ['npm audit fix'],
    },
    {
      id: 'javascript.tsconfig',
      class: 'reversible_write',
      match: ['tsc --init'],
      edits: 'tsconfig.json',
      reason: 'Writes tsconfig.json.',
      examples: ['tsc --init'],
    },
    {
      id: 'javascript.test',
      class: 'reversible_write',
      match: ['vitest|jest|mocha|ava|tap|playwright|cypress|karma|c8|nyc'],
      reason: 'Runs tests.',
      examples: ['npx vitest upload'],
    },
    {
      id: 'javascript.read',
      class: 'read_only',
      match: [
        'npm|pnpm|yarn ls|list|view|info|show|outdated|audit|why|explain|search|whoami|root|prefix|help',
        'npm|pnpm|yarn config|pkg get|list',
        'tsc --noEmit',
        'eslint|prettier|stylelint|oxlint|biome|markdownlint',
      ],
      outputs: '-o|--output-file',
      reason: 'Only reports.',
      examples: ['npm ls react', 'npx tsc --noEmit'],
    },
  ],
};
