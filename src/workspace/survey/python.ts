import type { Argv } from '../../engine/manifest.ts';
import { commandsIn } from '../../engine/shell-script.ts';
import { type Folder, sectionOf } from './folder.ts';
import { fixesByDefault } from './inspect.ts';
import { toolOf } from './tools.ts';

const SETTINGS = [
  'pyproject.toml',
  'setup.cfg',
  'setup.py',
  'tox.ini',
  'Pipfile',
  'requirements.txt',
  'requirements-dev.txt',
];
const TEST_FILE = /^test.*\.py$|_test\.py$/;

export function isPythonProject(folder: Folder): boolean {
  return (
    folder.has(...SETTINGS, 'pytest.ini', 'manage.py') || (folder.dir === '.' && testFolderOf(folder) !== undefined)
  );
}

/** The tools that a project's settings name, best first, each without the runner that `waysToRun` adds. */
export function pythonTools(folder: Folder): Argv[] {
  const declared = folder.text(...SETTINGS).replace(/(?:^|\s)#.*/g, '');
  const uses = (tool: string, ...files: string[]): boolean =>
    new RegExp(`(?<![\\w-])${tool}(?![\\w-])`).test(declared) || folder.has(...files);
  const tests = testFolderOf(folder);
  const isUnittest = tests?.files(TEST_FILE).some((name) => tests.text(name).includes('TestCase'));
  const mypy = ['mypy.ini', '.mypy.ini', 'pyproject.toml', 'setup.cfg']
    .map((name) => sectionOf(folder.text(name), name.endsWith('toml') ? 'tool.mypy' : 'mypy'))
    .find((section) => section !== undefined);
  const namesItsFiles = /^(?:files|packages|modules) *[=:]/m.test(mypy ?? '');
  const fromTox = commandsIn(
    folder
      .text('tox.ini')
      .replace(/^\s*commands *=|\{posargs:([^{}]*)\}|\{posargs\}/gm, '$1')
      .replace(/^.*[{}[\]=].*$/gm, ''),
  )
    .map(({ words }) => words)
    .filter(
      ([name = '', ...args]) => args.length > 0 && /^(?:mypy|flake8|ruff)$/.test(name) && !/^[<>]/.test(args[0] ?? ''),
    );
  const commands = [
    uses('pytest', 'pytest.ini', 'conftest.py', 'tests/conftest.py') && 'pytest',
    folder.has('manage.py') && 'manage.py test',
    tests && (isUnittest ? `unittest discover -s ${tests === folder ? '.' : tests.dir.split('/').at(-1)}` : 'pytest'),
    uses('ruff', 'ruff.toml', '.ruff.toml') && 'ruff check .',
    uses('flake8', '.flake8') && 'flake8',
    uses('mypy', 'mypy.ini', '.mypy.ini') && (namesItsFiles ? 'mypy' : `mypy ${sourceFoldersOf(folder).join(' ')}`),
    uses('pyright', 'pyrightconfig.json') && 'pyright',
  ];
  return [...fromTox, ...commands.flatMap((command) => (command ? [command.split(' ')] : []))];
}

/** A Python tool's command from CI, without the runner that CI starts it with. */
export function withoutRunner(argv: Argv): Argv | undefined {
  const start = argv.findIndex(
    (word, at) =>
      toolOf(word.replace(/^\.\//, ''), argv.slice(at + 1))?.ecosystem === 'python' &&
      !/^--(?:with|group|extra)$|^-e$/.test(argv[at - 1] ?? ''),
  );
  const isRunner =
    start === 0 ||
    (/^(?:python[\d.]*|coverage|uvx?|poetry|pdm|pipenv|hatch)$/.test(argv[0] ?? '') &&
      !argv.slice(0, start).some((word) => /^(?:install|add|sync|tox|nox)$/.test(word)));
  return start >= 0 && isRunner ? argv.slice(start) : undefined;
}

/** The ways to start a tool in this project's environment, best first. */
export function waysToRun(folder: Folder, given: Argv): Argv[] {
  const argv = given[0] === 'ruff' && given[1] !== 'format' && fixesByDefault(folder) ? [...given, '--no-fix'] : given;
  const [tool = ''] = argv;
  const locked = folder.upward().flatMap((each) => ['uv', 'poetry', 'pdm'].filter((name) => each.has(`${name}.lock`)));
  const manager =
    locked[0] ??
    (folder.text('pyproject.toml').includes('[tool.poetry') ? 'poetry' : folder.has('Pipfile') && 'pipenv');
  const local = ['.venv', 'venv', '../.venv']
    .map((name) => `${name}/bin/python`)
    .find((path) => folder.has(path) && (folder.dir !== '.' || !path.startsWith('..')));
  const direct = (python: string): Argv => (tool.endsWith('.py') ? [python, ...argv] : [python, '-m', ...argv]);
  if (!manager) return local ? [direct(local)] : [direct('python3'), ...(/\.py$|^unittest$/.test(tool) ? [] : [argv])];
  const managed = [
    manager,
    'run',
    ...(manager === 'uv' ? uvGroupOf(folder, tool) : []),
    ...(/\.py$|^unittest$/.test(tool) ? direct('python') : argv),
  ];
  return [managed, direct(local ?? 'python3')];
}

/** uv installs only the `dev` group unasked. */
function uvGroupOf(folder: Folder, tool: string): string[] {
  const text = folder.text('pyproject.toml');
  if (/^default-groups/m.test(text) && /^default-groups *= *"all"/m.test(text)) return [];
  const listsWith = (section: string): string[] =>
    (sectionOf(text, section) ?? '')
      .split(/^(?=[\w-]+ *=)/m)
      .flatMap((list) => (new RegExp(`["']${tool}(?![\\w-])`).test(list) ? (/^[\w-]+/.exec(list)?.[0] ?? []) : []));
  const [groups, [extra]] = [listsWith('dependency-groups'), listsWith('project.optional-dependencies')];
  const byDefault =
    `dev ${/^default-groups *= *(.*)/m.exec(text)?.[1]} ${/^dev *=([^=]*include-group[^\]]*)/m.exec(text)?.[1]}`.split(
      /[^\w-]+/,
    );
  if (
    groups.some((group) => byDefault.includes(group)) ||
    listsWith('project').length + listsWith('tool.uv').length > 0
  )
    return [];
  return groups[0] ? ['--group', groups[0]] : extra ? ['--extra', extra] : [];
}

function testFolderOf(folder: Folder): Folder | undefined {
  return [folder.at('tests'), folder.at('test'), folder].find((each) => each.files(TEST_FILE).length > 0);
}

/** Over the whole folder, mypy would also report on tests, scripts and examples that nobody keeps typed. */
function sourceFoldersOf(folder: Folder): string[] {
  const packages = folder
    .folders()
    .filter((each) => each.has('__init__.py'))
    .map(({ dir }) => dir.split('/').at(-1) ?? '');
  const found = folder.has('src')
    ? ['src']
    : packages.filter((name) => /^\w+$/.test(name) && !/^(?:tests?|docs?|examples?|scripts|benchmarks?)$/.test(name));
  return found.length > 0 ? found : ['.'];
}
