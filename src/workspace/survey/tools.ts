export const PURPOSES = ['test', 'lint', 'types', 'format'] as const;
export type Purpose = (typeof PURPOSES)[number];
export type Ecosystem =
  'js' | 'python' | 'go' | 'rust' | 'jvm' | 'ruby' | 'php' | 'elixir' | 'cmake' | 'dotnet' | 'swift' | 'dart';

/** The start of each well-known checking command. */
const TOOLS: Record<Ecosystem, Partial<Record<Purpose, string>>> = {
  js: {
    test: 'vitest|jest|mocha|ava|tap|uvu|jasmine|(?:node|tsx) (?:\\S+ )*--test|(?:bun|deno|ng|react-scripts) test',
    lint: 'eslint|oxlint|xo|standard|stylelint|biome (?:check|lint|ci)|(?:next|ng|deno) lint',
    format: 'prettier|biome format|deno fmt',
    types: 'tsc|tsgo|vue-tsc|svelte-check|(?:deno|astro) check',
  },
  python: {
    test: 'pytest|py\\.test|unittest|(?:manage\\.py|django-admin) test',
    lint: 'ruff(?! format)|flake8|pylint',
    format: 'ruff format|black',
    types: 'mypy|(?:based)?pyright|(?:ty|pyrefly) check',
  },
  go: { test: 'go test|gotestsum|richgo test', lint: 'go vet|golangci-lint run|staticcheck' },
  rust: { test: 'cargo (?:test|nextest run)', lint: 'cargo clippy', format: 'cargo fmt' },
  jvm: { test: 'mvnw? (?:\\S+ )*(?:test|verify)|(?:gradlew?|sbt) (?:\\S+ )*(?:test|check)' },
  ruby: { test: 'rspec|(?:rake|rails) (?:test|spec)', lint: 'rubocop|standardrb' },
  php: {
    test: 'phpunit|pest|paratest|artisan test',
    lint: 'phpcs',
    format: 'pint|php-cs-fixer',
    types: 'phpstan|psalm',
  },
  elixir: { test: 'mix test', lint: 'mix credo', format: 'mix format' },
  cmake: { test: 'ctest' },
  dotnet: { test: 'dotnet test', format: 'dotnet format' },
  swift: { test: 'swift test' },
  dart: { test: '(?:dart|flutter) test', lint: '(?:dart|flutter) analyze' },
};
const PATTERNS = Object.entries(TOOLS).flatMap(([ecosystem, byPurpose]) =>
  Object.entries(byPurpose).map(([purpose, source]) => ({
    ecosystem: ecosystem as Ecosystem,
    purpose: purpose as Purpose,
    pattern: new RegExp(`^(?:${source})(?: |$)`),
  })),
);

/** What people call a script or target, likeliest first. */
export const TASK_NAMES: Record<Purpose, string[]> = {
  test: ['test', 'tests', 'test:unit', 'test-unit', 'test:ci', 'test:run', 'test:spec', 'phpunit'],
  lint: ['lint', 'lint:check', 'lint-check', 'check:lint', 'lint:ci', 'test:lint', 'phpcs', 'sniffer'],
  format: ['format:check', 'format-check', 'fmt:check', 'fmt-check', 'check:format', 'test:format'],
  types: [
    'typecheck',
    'type-check',
    'check-types',
    'check:types',
    'test:types',
    'types',
    'tsc',
    'mypy',
    'phpstan',
    'analyse',
  ],
};

export function toolOf(name: string, args: readonly string[]): { ecosystem: Ecosystem; purpose: Purpose } | undefined {
  const line = [name, ...args.slice(0, 20)].join(' ');
  return PATTERNS.find(({ pattern }) => pattern.test(line));
}

export function purposeOfTask(name: string): Purpose | undefined {
  return PURPOSES.find((purpose) => TASK_NAMES[purpose].includes(name));
}
