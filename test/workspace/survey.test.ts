import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatCommand } from '../../src/engine/argv.ts';
import { surveyProject } from '../../src/workspace/survey.ts';
import { scratchDir } from '../support/scratch.ts';

const pack = (scripts, rest) => ({ 'package.json': `\ufeff${JSON.stringify({ scripts, ...rest })}` });
const empty = (...names) => Object.fromEntries(names.map((name) => [name, '']));
const workflow = (...steps) => ({
  '.github/workflows/ci.yml': JSON.stringify({
    on: ['push'],
    jobs: { ci: { steps: steps.map((run) => (run.run ? run : { run })) } },
  }),
});
const INSTALLED =
  'npm pnpm yarn bun tsc make just task uv python3 go cargo bundle composer mix cmake ctest dotnet sh env ruff';

/** Every program is a stand-in. The one for Python has every module but those named in `without`. */
function survey(files, without = []) {
  const names = INSTALLED.split(' ').filter((name) => !without.includes(name));
  const script = `#!/bin/sh\ncase "$3" in ${['none', ...without].join('|')}) exit 1;; esac\n`;
  const bin = scratchDir(Object.fromEntries(names.map((name) => [name, script])));
  const root = scratchDir(files);
  for (const name of readdirSync(bin)) chmodSync(join(bin, name), 0o755);
  for (const name of Object.keys(files).filter((path) => /bin\/|w$/.test(path))) chmodSync(join(root, name), 0o755);
  const { checks, leftOut } = surveyProject(root, { PATH: bin });
  return {
    checks: checks.map(formatCommand),
    leftOut: leftOut.map(({ command, why }) => `${formatCommand(command)}: ${why}`),
  };
}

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
  [empty('tests/test_a.py', '.venv/bin/python', '.venv/bin/pytest'), ['.venv/bin/python -m pytest']],
  [{ 'tests/test_a.py': 'class A(unittest.TestCase): pass' }, ['python3 -m unittest discover -s tests']],
  [empty('manage.py'), ['python3 manage.py test']],
  [{ 'go.mod': '', Makefile: 'test: build\n\tgo test -race ./...\nlint := no\n' }, ['make test', 'go vet ./...']],
  [{ 'Cargo.toml': '[workspace]', ...pack({ test: 'jest' }) }, ['npm test', 'cargo test --workspace']],
  [empty('pom.xml', 'mvnw'), ['./mvnw --batch-mode test']],
  [empty('build.gradle.kts', 'gradlew'), ['./gradlew test']],
  [empty('Gemfile', '.rspec', '.rubocop.yml'), ['bundle exec rspec', 'bundle exec rubocop']],
  [{ 'composer.json': '{"scripts":{"test":["@unit"],"unit":"phpunit","lint":"php-cs-fixer fix"}}' }, ['composer test']],
  [empty('composer.json', 'phpunit.xml.dist', 'vendor/bin/phpunit'), ['vendor/bin/phpunit']],
  [empty('mix.exs', '.formatter.exs'), ['mix test', 'mix format --check-formatted']],
  [
    { 'CMakeLists.txt': 'project(a)\noption(A_BUILD_TESTS "Tests" OFF)\nenable_testing()\n' },
    [
      "sh -c 'cmake -S . -B build -DA_BUILD_TESTS=ON && cmake --build build && ctest --test-dir build --output-on-failure'",
    ],
  ],
  [{ 'A.sln': 'tests\\A.Tests.csproj', 'tests/A.Tests.csproj': 'xunit' }, ['dotnet test']],
  [
    { justfile: 'test *args:\n    cargo test {{args}}\nlint path:\n    cargo clippy\n', 'Cargo.toml': '' },
    ['just test'],
  ],
  [
    {
      'Taskfile.yml':
        'tasks:\r\n  test: {cmds: [go test ./...]}\r\n  lint: {deps: [fmt], cmds: [go vet ./...]}\r\n  fmt: gofmt -w .\r\n',
      'go.mod': '',
    },
    ['task test', 'go vet ./...'],
  ],
  [{}, []],
])('finds the checks of %j', (files, checks) => {
  expect(survey(files).checks).toEqual(checks);
});

test.each([
  [
    'a list of files in its settings',
    { 'pyproject.toml': '[tool.mypy]\nfiles = ["src"]\n', 'src/a.py': '' },
    'python3 -m mypy',
  ],
  ['the same in mypy.ini', { 'setup.py': '', 'mypy.ini': '\ufeff[mypy]\r\npackages = a\r\n' }, 'python3 -m mypy'],
  ['its package', { 'pyproject.toml': '[tool.mypy]\n', 'shop/__init__.py': '' }, 'python3 -m mypy shop'],
  [
    'tox',
    { 'tox.ini': '[testenv:types]\ndeps = mypy\ncommands =\n  mypy --strict {posargs:shop}\n' },
    'python3 -m mypy --strict shop',
  ],
  [
    'CI',
    { 'pyproject.toml': '[tool.mypy]\n', ...workflow('pip install mypy', 'python -m mypy -p shop') },
    'python3 -m mypy -p shop',
  ],
  [
    'the group that holds it',
    { 'pyproject.toml': '[dependency-groups]\ntyping = [\n  "mypy>=1",\n]\n', 'uv.lock': '', 'src/a.py': '' },
    'uv run --group typing mypy src',
  ],
])('runs mypy as the project does, going by %s', (_, files, command) => {
  expect(survey(files).checks).toEqual([command]);
});

test('follows CI, without its reports, its variables or its other jobs', () => {
  const files = {
    ...pack({ test: 'jest', 'test:ci': 'jest --ci', 'test:e2e': 'playwright test' }),
    'api/pyproject.toml': '',
    ...workflow('npm ci\nnpm run test:e2e\nnpm run test:ci', 'npx jest --shard=${{ matrix.shard }}', {
      run: 'TZ=UTC pytest tests/unit --cov=api --junitxml report.xml',
      'working-directory': 'api',
    }),
    '.github/workflows/broken.yml': 'jobs: [',
  };
  expect(survey(files).checks).toEqual([
    'npm run test:ci',
    "sh -c 'cd api && env TZ=UTC python3 -m pytest tests/unit'",
  ]);
  expect(survey({ 'go.mod': '', '.gitlab-ci.yml': 'unit:\n  script:\n    - go test -race ./...\n' }).checks[0]).toBe(
    'go test -race ./...',
  );
});

test('covers each subproject once', () => {
  const parts = {
    'frontend/package.json': '{"scripts":{"test":"vitest"}}',
    ...empty('backend/pyproject.toml', 'backend/uv.lock', 'backend/tests/test_a.py', 'examples/go.mod'),
  };
  expect(survey(parts).checks).toEqual(['npm --prefix frontend test', 'uv --directory backend run pytest']);
  expect(survey({ ...parts, Makefile: 'test:\n\tcd backend && uv run pytest\n' }).checks).toEqual([
    'make test',
    'npm --prefix frontend test',
  ]);
  expect(survey({ ...parts, ...pack({ test: 'npm --prefix frontend test' }) }).checks).toEqual([
    'npm test',
    'uv --directory backend run pytest',
  ]);
});

const member = (script) => ({ 'packages/a/package.json': JSON.stringify({ scripts: { lint: script } }) });
const WORKSPACE = { workspaces: ['packages/*'] };

test.each([
  pack({ lint: 'npm run lint:js', 'lint:js': 'eslint --fix .' }),
  pack({ lint: 'run-s lint:*', 'lint:a': 'eslint .', 'lint:b': 'prettier -w .' }),
  pack({ prelint: 'biome format --write', lint: 'eslint .' }),
  pack({ lint: 'vue-cli-service lint' }),
  pack({ test: 'jest -u' }),
  { ...pack({ lint: 'sh lint.sh' }), 'lint.sh': 'black .\n' },
  { ...pack({ lint: 'turbo run lint' }, WORKSPACE), ...member('eslint . --fix') },
  { ...pack({ lint: 'npm run lint --workspaces' }, WORKSPACE), ...member('biome check --write') },
  { ...pack({}, WORKSPACE), ...member('eslint --fix') },
  { ...pack({ lint: 'eslint --fix .' }), ...workflow('npm run lint') },
  { Makefile: 'lint: fmt\n\truff check .\nfmt:\n\truff format .\n' },
  { Makefile: 'lint:\n\tpre-commit run --all-files\n' },
  { Makefile: 'lint:\n\truff check .\n', 'ruff.toml': 'fix = true\n' },
  { Makefile: 'lint:\n\tsed -i s/a/b/ a.txt\n', 'a.txt': '' },
  { 'composer.json': '{"scripts":{"lint":"pint"}}' },
])('never picks a command that rewrites files: %j', (files) => {
  expect(survey(files)).toEqual({ checks: [], leftOut: [expect.stringContaining('it rewrites files')] });
});

test.each([
  [{ 'pyproject.toml': '[tool.mypy]\n' }, ['mypy'], 'python3 -m mypy .: mypy is not installed'],
  [
    { 'pyproject.toml': '[tool.mypy]\n', '.venv/bin/python': '' },
    [],
    '.venv/bin/python -m mypy .: mypy is not installed',
  ],
  [{ 'mix.exs': '' }, ['mix'], 'mix test: mix is not installed'],
  [{ Makefile: 'lint:\n\tgolangci-lint run\n' }, [], 'make lint: golangci-lint is not installed'],
  [{ ...pack({ lint: 'eslint .' }), 'node_modules/a/index.js': '' }, [], 'npm run lint: eslint is not installed'],
])('leaves out a command whose program is missing, and says so: %j', (files, without, reason) => {
  expect(survey(files, without)).toEqual({ checks: [], leftOut: [reason] });
});

test('finds specs in numbered folders and deep under docs, the latest first', () => {
  const sources = [
    'specs/002-refunds/spec.md',
    'specs/001-tax/spec.md',
    'docs/product/2027/billing/invoices-spec.md',
    'specs/001-tax/plan.md',
  ];
  expect(surveyProject(scratchDir(empty(...sources, 'docs/guide/a/intro.md'))).sources).toEqual(sources);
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

test.each([
  ['Makefile', 'all:\r\tcc a.c\rtest:\r\t./a\r', /lines end in CR alone/],
  ['Makefile', Buffer.from('test:\n\t./a\n', 'utf16le'), /not UTF-8/],
  ['package.json', '{"scripts": {"test": "jest",}}', /not valid JSON \(.*position 28/],
  ['web/package.json', '[]', /not a JSON object/],
  ['.github/workflows/ci.yml', 'on: push\njobs:\n\ttest: {}\n', /cannot be parsed \(Tabs .* line 3, column 1\)$/],
  ['.github/workflows/ci.yml', 'on: push\njob: {}\n', /no map of "jobs"/],
  ['pnpm-workspace.yaml', 'packages: [a, b\n', /cannot be parsed/],
  ['.gitlab-ci.yml', 'test: *missing\n', /cannot be parsed .*missing/],
])('a malformed %s is named, with the cause', (path, text, why) => {
  expect(surveyProject(scratchDir({ [path]: text })).unreadable).toEqual([{ path, why: expect.stringMatching(why) }]);
});

test('a workflow with CR-only line ends reads as a clean one', () => {
  const ci = 'on: push\rjobs:\r  ci:\r    steps:\r      - run: go test -race ./...\r';
  expect(survey({ 'go.mod': '', '.github/workflows/ci.yml': ci }).checks).toContain('go test -race ./...');
});
