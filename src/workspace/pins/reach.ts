import { posix } from 'node:path';
import { expandVariables, MAKEFILE_NAMES, type MakeRule, parseMakefile, rulesFor } from '../../engine/makefile.ts';
import type { Argv } from '../../engine/manifest.ts';
import { cleanPath, matchPaths } from '../../engine/paths.ts';
import { commandsIn } from '../../engine/shell-script.ts';
import { parsePackageJson } from '../package-json.ts';

/** The scripts and settings that some commands may use. Paths are from the project's root. */
export interface Reach {
  /** Every word of every command on the way, which names the tools in use. */
  words: Set<string>;
  /** Paths that are run or loaded, whether or not they exist. */
  files: Set<string>;
  /** Paths that are only looked at, as by `grep` or `test -f`. */
  inspected: Set<string>;
  /** For each package.json, the names or patterns of the scripts that are run. */
  scripts: Map<string, Set<string>>;
  /** For each makefile, the goals of each call. */
  goals: Map<string, string[][]>;
}

export interface Source {
  read(path: string): Promise<string | undefined>;
  /** The package.json files that a workspace-wide command has to be followed into. */
  members: string[];
}

const SCRIPT_RUNNERS = /^(?:npm|pnpm|yarn|bun|--run|run-[sp]|npm-run-all2?|concurrently|turbo|nx|lerna)$/;
const WORKSPACE_WIDE = /^(?:-r|--recursive|-F|--filter|-ws?|--workspaces?|workspaces?|turbo|nx|lerna)$/;
const FOLDER_FLAGS = /^(?:-C|--dir|--directory|--prefix|--cwd)$/;
const CONFIG_FLAGS = /^(?:-[cpf]|--config.*|--project|--rcfile)$/;
/** The files that these are given are the work under test, and are meant to change. */
const INSPECTORS =
  /^(?:e?grep|rg|ls|cat|wc|jq|git|eslint|prettier|biome|tsc|esbuild|ruff|black|flake8|mypy|pylint|pyright|py_compile|shellcheck|rubocop|gofmt|rustc|cc|gcc|g\+\+|clang|javac|--check)$/;
const OWN_FOLDER = /\$\(dirname[^)]*\$\{?(?:0|BASH_SOURCE)[^)]*\)+|\$\{(?:0|BASH_SOURCE(?:\[0\])?)%\/\*\}/g;
const TOOLING_SCRIPT = /(?:^|\/)\.?(?:ci|scripts|tools)\/.*\.[cm]?[jt]s$/;
const ASSIGNMENT = /^\w+=/;
const MOST_COMMANDS = 2000;

export async function findReach(commands: readonly Argv[], source: Source): Promise<Reach> {
  const reach: Reach = {
    words: new Set(),
    files: new Set(),
    inspected: new Set(),
    scripts: new Map(),
    goals: new Map(),
  };
  const queue = new Map<string, [string, string[]]>();
  const parsed = new Set<string>();
  const enqueue = (dir: string, words: string[]): unknown =>
    queue.size < MOST_COMMANDS && queue.set(`${dir}\0${words}`, [dir, words]);

  function enqueueShell(start: string, script: string): void {
    if (parsed.has(`${start}\0${script}`)) return;
    parsed.add(`${start}\0${script}`);
    let dir = start;
    for (const { assignments, words, inputs } of commandsIn(script)) {
      if (words[0] === 'cd' && /^[\w.]/.test(words[1] ?? '')) dir = posix.join(dir, words[1] ?? '');
      else enqueueCommand(dir, [...assignments, ...words, ...inputs]);
    }
  }

  /** A variable's value, or an argument with spaces in it, may be a command of its own: `sh -c "npm test"`. */
  function enqueueCommand(dir: string, given: readonly string[]): void {
    const words = given
      .filter((word) => !ASSIGNMENT.test(word))
      .flatMap((word) => (word.startsWith('-') ? word.split('=') : word));
    enqueue(dir, words);
    for (const word of given.filter((each) => ASSIGNMENT.test(each)))
      enqueue(dir, word.replace(ASSIGNMENT, '').split(/[\s=]+/));
    for (const word of words.filter((each) => /\s/.test(each))) enqueueShell(dir, word);
  }

  async function followScripts(file: string, words: string[]): Promise<void> {
    const names = words.map((word) => word.replace(/^(?:npm|pnpm|yarn):/, '').replace(/^t$/, 'test'));
    const wanted = names.flatMap((name) => [name, `pre${name}`, `post${name}`]);
    reach.scripts.set(file, new Set([...(reach.scripts.get(file) ?? []), ...wanted]));
    for (const [, script] of scriptsNamed(await source.read(file), wanted)) enqueueShell(posix.dirname(file), script);
  }

  async function followMake(dir: string, words: string[]): Promise<void> {
    const chosen = valueAfter(words, /^(?:-f|--file)$/);
    for (const name of chosen ? [chosen] : MAKEFILE_NAMES) {
      const file = posix.join(dir, name);
      reach.goals.set(file, [...(reach.goals.get(file) ?? []), words]);
      const { lines, commands } = reachInMakefile((await source.read(file)) ?? '', words);
      for (const command of [...commands, ...lines.filter((line) => /^-?include /.test(line))])
        enqueueShell(dir, command);
    }
  }

  /** Follows only `./` imports, which are a tool's own helpers. Any other is taken for the code under test. */
  async function followImports(file: string): Promise<void> {
    for (const [, name = ''] of (await source.read(file))?.matchAll(/['"](\.\/[\w./-]+)['"]/g) ?? [])
      enqueue(posix.dirname(file), posix.extname(name) ? [name] : ['js', 'ts'].map((ending) => `${name}.${ending}`));
  }

  async function followFiles(dir: string, words: string[]): Promise<void> {
    // `test` is the shell's own only as the program. Elsewhere it names a script, a mode or a subcommand.
    const inspector = /^(?:test|\[)$/.test(words[0] ?? '')
      ? 0
      : words.findIndex((word) => INSPECTORS.test(posix.basename(word)));
    for (const [at, word] of words.entries()) {
      const isConfig =
        CONFIG_FLAGS.test(words[at - 1] ?? '') && !/^(?:test|\[|e?grep|cc|gcc)$/.test(words[inspector] ?? '');
      const file = posix.join(dir, cleanPath(word.replace(/::.*|^\$\{?\w+\}?\//, '')));
      if (inspector >= 0 && at > inspector && !isConfig) {
        reach.inspected.add(file);
        continue;
      }
      reach.files.add(file);
      if (words[at - 1] === '-m') reach.files.add(`${posix.join(dir, ...word.split('.'))}.py`);
      const mayBeShell = /\.(?:ba|z)?sh$/.test(word) || (word.includes('/') && !posix.extname(word));
      const text = mayBeShell ? await source.read(file) : undefined;
      if (text && (file.endsWith('sh') || /^#!.*sh\b/.test(text))) {
        enqueueShell(dir, text);
        if (text.search(OWN_FOLDER) >= 0) enqueueShell(posix.dirname(file), text.replace(OWN_FOLDER, '.'));
      }
      if (TOOLING_SCRIPT.test(file)) await followImports(file);
    }
  }

  for (const argv of commands) enqueueCommand('.', argv);
  for (const [start, words] of queue.values()) {
    for (const word of words) reach.words.add(posix.basename(word));
    await followFiles(start, words);
    const dir = posix.join(start, valueAfter(words, FOLDER_FLAGS) ?? '');
    if (words.some((word) => /^g?make$/.test(word))) await followMake(dir, words);
    if (!words.some((word) => SCRIPT_RUNNERS.test(word))) continue;
    const members = words.some((word) => WORKSPACE_WIDE.test(word)) ? source.members : [];
    for (const file of [posix.join(dir, 'package.json'), ...members]) await followScripts(file, words);
  }
  return reach;
}

/** The lines of a makefile that bear on a call to make with these words, and the commands that it would run. */
export function reachInMakefile(text: string, words: readonly string[]): { lines: string[]; commands: string[] } {
  const makefile = parseMakefile(text);
  const targetsWhere = (test: (target: string) => boolean): string[] =>
    makefile.rules.flatMap(({ targets }) => targets.filter(test));
  // Special, pattern and computed targets may bear on any goal.
  const general = targetsWhere((target) => /^\.[A-Z_]+$|[%$]/.test(target));
  const reached = new Set<MakeRule>([
    ...rulesFor(
      makefile,
      targetsWhere((target) => words.includes(target)),
    ),
    ...(general.length > 0 ? rulesFor(makefile, general) : []),
  ]);
  return {
    lines: [...makefile.settings, ...[...reached].flatMap(({ lines }) => lines)],
    // An unset variable is most often named after its program, as `$(PYTHON)` is.
    commands: [...reached].flatMap(({ recipe }) =>
      recipe.map((line) => expandVariables(makefile, line, (name) => name.toLowerCase())),
    ),
  };
}

export function scriptsNamed(packageJson: string | undefined, names: Iterable<string>): [string, string][] {
  const isNamed = matchPaths([...names].filter((name) => /^\w[\w:.*-]*$/.test(name)));
  return Object.entries(parsePackageJson(packageJson)?.scripts ?? {}).filter(([name]) => isNamed(name));
}

function valueAfter(words: string[], flag: RegExp): string | undefined {
  return words.find((_, at) => flag.test(words[at - 1] ?? ''));
}
