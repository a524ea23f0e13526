import { expect, test } from 'vitest';
import { surveyProject } from '../../src/workspace/survey.ts';
import { scratchDir } from '../support/scratch.ts';

const pack = (scripts, rest) => ({ 'package.json': `\ufeff${JSON.stringify({ scripts, ...rest })}` });
const empty = (...names) => Object.fromEntries(names.map((name) => [name, '']));

test.each([
  [pack({ test: 'jest', lint: 'eslint .', 'type-check': 'tsc' }), ['npm test', 'npm run lint', 'npm run type-check']],
  [pack({ test: 'echo "Error: no test specified" && exit 1', lint: 'eslint --fix .' }), []],
  [
    pack({ test: 'jest --watch', 'test:ci': 'jest', lint: 'echo later' }, { packageManager: 'yarn@4' }),
    ['yarn run test:ci'],
  ],
  [
    { ...pack({ test: 'vitest' }, { devDependencies: { typescript: '5' } }), ...empty('bun.lock', 'tsconfig.json') },
    ['bun run test', 'tsc --noEmit'],
  ],
  [
    { ...pack({}), 'pnpm-workspace.yaml': 'packages: [a]', 'a/package.json': '{"scripts":{"test":"jest"}}' },
    ['pnpm -r test'],
  ],
  [{ 'package.json': '{ broken' }, []],
  [
    { 'pyproject.toml': '[tool.ruff]\n[tool.mypy]\n[tool.pytest]', 'uv.lock': '' },
    ['uv run pytest', 'uv run ruff check .', 'uv run mypy .'],
  ],
  [empty('tests/test_a.py', '.venv/bin/python'), ['.venv/bin/python -m pytest']],
  [{ 'tests/test_a.py': 'class A(unittest.TestCase): pass' }, ['python3 -m unittest discover -s tests']],
  [empty('manage.py'), ['python3 manage.py test']],
  [{ 'go.mod': '', Makefile: 'test: build\n\tgo test -race ./...\nlint := no\n' }, ['make test', 'go vet ./...']],
  [{ 'Cargo.toml': '[workspace]', ...pack({ test: 'jest' }) }, ['npm test', 'cargo test --workspace']],
  [empty('pom.xml', 'mvnw'), ['./mvnw --batch-mode test']],
  [empty('build.gradle.kts', 'gradlew'), ['./gradlew test']],
  [empty('Gemfile', '.rspec', '.rubocop.yml'), ['bundle exec rspec', 'bundle exec rubocop']],
  [{}, []],
])('finds the checks of %j', (files, checks) => {
  expect(surveyProject(scratchDir(files)).checks.map((argv) => argv.join(' '))).toEqual(checks);
});

test('finds the documents that say what to build, most telling first', () => {
  const sources = [
    'docs/Product-Spec.md',
    'HANDOFF.md',
    'docs/RELEASE_PLAN.md',
    'CLAUDE.md',
    'docs/design/auth.md',
    'README.md',
  ];
  const root = scratchDir(empty(...sources, 'requirements.txt', 'docs/inspect.md', 'spec/a_spec.rb', 'CHANGELOG.md'));
  expect(surveyProject(root).sources).toEqual(sources);
});
