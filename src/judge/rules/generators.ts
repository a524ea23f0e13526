import type { Family } from './rule.ts';

export const GENERATORS: Family = {
  name: 'Code generators',
  rules: [
    {
      id: 'generate.rails-migration',
      class: 'reversible_write',
      match: ['rails generate|g migration'],
      unless: '-p|--pretend',
      fills: 'db',
      reason: 'Writes a migration under db.',
      examples: ['bin/rails generate migration AddCursor'],
    },
    {
      id: 'generate.laravel-database',
      class: 'reversible_write',
      match: ['artisan make:migration|make:seeder|make:factory'],
      unless: '--path',
      fills: 'database',
      reason: 'Writes a class under database.',
      examples: ['php artisan make:migration add_cursor'],
    },
    {
      id: 'generate.app',
      class: 'reversible_write',
      match: [
        'rails generate|g|destroy|d model|controller|scaffold|resource|mailer|job|channel|helper',
        'artisan make:model|make:controller|make:request|make:resource|make:middleware|make:job|make:policy|make:command|make:event|make:listener|make:mail',
      ],
      unless: '-p|--pretend',
      fills: 'app',
      reason: 'Adds or removes source files under app.',
      examples: ['rails g model Order', 'php artisan make:controller OrderController'],
    },
    {
      id: 'generate.other',
      class: 'reversible_write',
      match: ['rails generate|g|destroy|d', 'artisan make:*'],
      reason: 'Adds or removes generated source files.',
      examples: ['rails generate rspec:install'],
    },
    {
      id: 'generate.mocks',
      class: 'reversible_write',
      match: ['mockgen|stringer|moq'],
      outputs: '-destination|-output|-out',
      reason: 'Writes the Go file that it names.',
      examples: ['mockgen -source=src/a.go -destination=src/mock.go'],
    },
  ],
};
