import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { whyCannotFail } from '../engine/argv.ts';
import type { Argv } from '../engine/manifest.ts';
import { ifReadable, readProjectText, statOf } from './disk.ts';
import { findMembers } from './members.ts';
import { readPackageJson } from './package-json.ts';

const PURPOSES = ['test', 'lint', 'types'] as const;
type Purpose = (typeof PURPOSES)[number];
/** Commands as words between spaces. */
type Checks = Partial<Record<Purpose, string | false | undefined>>;

interface Project {
  root: string;
  has(...names: string[]): boolean;
  text(...names: string[]): string;
}

/** What people call each script or target, likeliest first. */
const NAMES: Record<Purpose, string[]> = {
  test: ['test', 'test:unit', 'test:ci', 'test:run', 'tests', 'check'],
  lint: ['lint', 'lint:check', 'lint:ci'],
  types: ['typecheck', 'type-check', 'check-types', 'check:types', 'test:types', 'types', 'tsc', 'mypy'],
};

export function findChecks(root: string): Argv[] {
  const project: Project = {
    root,
    has: (...names) => names.some((name) => statOf(join(root, name))),
    text: (...names) => names.map((name) => readProjectText(join(root, name)) ?? '').join('\n'),
  };
  const byMake = make(project);
  const byLanguage = [javascript, python, go, rust, jvm, ruby].map((survey) => survey(project));
  // A make target is the project's own word on how to run all of them.
  const commands = PURPOSES.flatMap((purpose) => byMake[purpose] || byLanguage.map((checks) => checks[purpose]));
  return [...new Set(commands)].flatMap((command) => (command ? [command.split(' ')] : []));
}

function byName(commandFor: (name: string) => string | false): Checks {
  return Object.fromEntries(PURPOSES.map((purpose) => [purpose, NAMES[purpose].map(commandFor).find(Boolean)]));
}

function make({ text }: Project): Checks {
  const makefile = text('GNUmakefile', 'Makefile', 'makefile');
  return byName((name) => !name.includes(':') && new RegExp(`^${name} *:(?!=)`, 'm').test(makefile) && `make ${name}`);
}

function javascript({ root, has }: Project): Checks {
  const json = readPackageJson(root);
  if (!json) return {};
  const lockfiles = {
    pnpm: ['pnpm-lock.yaml', 'pnpm-workspace.yaml'],
    yarn: ['yarn.lock'],
    bun: ['bun.lock', 'bun.lockb'],
  };
  const locked = Object.entries(lockfiles).find(([, names]) => has(...names))?.[0];
  const manager = /^(?:npm|pnpm|yarn|bun)(?=@)/.exec(json.packageManager ?? '')?.[0] ?? locked ?? 'npm';
  const members = findMembers(root, manager);
  const checks = byName((name) => {
    // `bun test` is bun's own runner, and not the script.
    const run = name === 'test' && manager !== 'bun' ? name : `run ${name}`;
    if (isCheck(json.scripts[name])) return `${manager} ${run}`;
    if (!members.some((member) => isCheck(member.json.scripts[name]))) return false;
    if (manager === 'pnpm') return `pnpm -r ${run}`;
    if (manager === 'npm') return `npm ${run} --workspaces --if-present`;
    if (manager === 'bun') return `bun run --filter=* ${name}`;
    return has('.yarnrc.yml') ? `yarn workspaces foreach --all run ${name}` : `yarn workspaces run ${name}`;
  });
  const hasTypeScript = has('tsconfig.json') && 'typescript' in { ...json.dependencies, ...json.devDependencies };
  return { ...checks, types: checks.types || (hasTypeScript && 'tsc --noEmit') };
}

/** Not npm's placeholder, nor a script that never ends or that rewrites files. */
function isCheck(script: string | undefined): boolean {
  if (!script || /no test specified|--(?:watch(?:All)?|fix|write)(?![\w=-])/.test(script)) return false;
  return !whyCannotFail(['sh', '-c', script]);
}

function python({ root, has, text }: Project): Checks {
  const settings = [
    'pyproject.toml',
    'setup.cfg',
    'setup.py',
    'tox.ini',
    'Pipfile',
    'requirements.txt',
    'requirements-dev.txt',
  ];
  const tests = ['tests', 'test', '.'].find((dir) =>
    ifReadable(() => readdirSync(join(root, dir)))?.some((name) => /^test.*\.py$|_test\.py$/.test(name)),
  );
  if (!tests && !has(...settings, 'pytest.ini', 'manage.py')) return {};
  const declared = text(...settings);
  const uses = (tool: string, ...files: string[]): boolean =>
    new RegExp(`\\b${tool}\\b`).test(declared) || has(...files);
  const runner = ['uv', 'poetry', 'pdm'].find((tool) => has(`${tool}.lock`)) ?? (has('Pipfile') && 'pipenv');
  const local = ['.venv/bin/python', 'venv/bin/python'].find((path) => has(path)) ?? 'python3';
  const interpreter = runner ? `${runner} run python` : local;
  const tool = (command: string): string => (runner ? `${runner} run ${command}` : `${local} -m ${command}`);
  const isUnittest =
    tests &&
    readdirSync(join(root, tests)).some(
      (name) => /^test.*\.py$/.test(name) && text(join(tests, name)).includes('TestCase'),
    );
  return {
    test:
      (uses('pytest', 'pytest.ini', 'conftest.py', 'tests/conftest.py') && tool('pytest')) ||
      (has('manage.py') && `${interpreter} manage.py test`) ||
      (isUnittest ? `${interpreter} -m unittest discover -s ${tests}` : tests && tool('pytest')),
    lint:
      (uses('ruff', 'ruff.toml', '.ruff.toml') && tool('ruff check .')) ||
      (uses('flake8', '.flake8') && tool('flake8')),
    types: (uses('mypy', 'mypy.ini') && tool('mypy .')) || (uses('pyright', 'pyrightconfig.json') && tool('pyright')),
  };
}

function go({ has }: Project): Checks {
  if (!has('go.mod')) return {};
  return {
    test: 'go test ./...',
    lint: has('.golangci.yml', '.golangci.yaml', '.golangci.toml') ? 'golangci-lint run' : 'go vet ./...',
  };
}

function rust({ has, text }: Project): Checks {
  if (!has('Cargo.toml')) return {};
  const all = /^\[workspace\]/m.test(text('Cargo.toml')) ? ' --workspace' : '';
  return { test: `cargo test${all}`, lint: has('clippy.toml', '.clippy.toml') && `cargo clippy${all}` };
}

function jvm({ has }: Project): Checks {
  if (has('pom.xml')) return { test: `${has('mvnw') ? './mvnw' : 'mvn'} --batch-mode test` };
  if (has('build.sbt')) return { test: 'sbt test' };
  const isGradle = has('build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts');
  return { test: isGradle && `${has('gradlew') ? './gradlew' : 'gradle'} test` };
}

function ruby({ has, text }: Project): Checks {
  if (!has('Gemfile')) return {};
  const minitest = has('bin/rails') ? 'bin/rails test' : has('Rakefile') && 'bundle exec rake test';
  return {
    test: has('.rspec') || text('Gemfile').includes('rspec') ? 'bundle exec rspec' : has('test') && minitest,
    lint: has('.rubocop.yml') && 'bundle exec rubocop',
  };
}
