import type { Family } from './rule.ts';

export const RUBY_PHP: Family = {
  name: 'Ruby and PHP',
  rules: [
    {
      id: 'ruby.add',
      class: 'reversible_write',
      match: ['bundle add|remove'],
      edits: 'Gemfile',
      reason: 'Changes the dependencies in the Gemfile.',
      examples: ['bundle add rack'],
    },
    {
      id: 'php.add',
      class: 'reversible_write',
      match: ['composer|composer.phar require|remove'],
      edits: 'composer.json',
      reason: 'Changes the dependencies in composer.json.',
      examples: ['composer require monolog/monolog'],
    },
    {
      id: 'ruby.lockfile',
      class: 'reversible_write',
      match: ['bundle update', 'bundle lock --update|--add-platform|--remove-platform'],
      edits: 'Gemfile.lock',
      reason: 'Changes Gemfile.lock.',
      examples: ['bundle update rails'],
    },
    {
      id: 'php.lockfile',
      class: 'reversible_write',
      match: ['composer|composer.phar update|upgrade'],
      edits: 'composer.lock',
      reason: 'Changes composer.lock.',
      examples: ['composer update'],
    },
    {
      id: 'ruby.test',
      class: 'reversible_write',
      match: ['rspec|cucumber|phpunit|pest'],
      reason: 'Runs tests.',
      examples: ['bundle exec rspec upload'],
    },
    {
      id: 'tasks.named',
      class: 'reversible_write',
      match: [
        'rake|task|invoke|inv|poe|mage|gulp|grunt|fastlane|turbo|nx|lerna|moon',
        'composer run|run-script',
        'deno task',
        'mise run',
        'bazel|bazelisk|buck2|pants run',
      ],
      tasks: true,
      valued: '--filter|-p|--projects',
      reason: "Runs one of the project's tasks.",
      examples: ['rake test', 'turbo run build'],
    },
  ],
};
