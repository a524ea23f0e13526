import { posix } from 'node:path';
import type { Argv } from '../../engine/manifest.ts';
import { cleanPath, matchPaths } from '../../engine/paths.ts';
import { parsePackageJson } from '../package-json.ts';
import { reachInMakefile } from './makefile.ts';

/** What stands behind some commands. It errs toward too much. Paths are from the project's root. */
export interface Reach {
  /** Every word of every command on the way, which names the tools in use. */
  words: Set<string>;
  /** Paths that are run or loaded, whether or not they exist. */
  files: Set<string>;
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
  /^(?:e?grep|rg|test|\[|ls|cat|wc|jq|git|eslint|prettier|biome|tsc|esbuild|ruff|black|flake8|mypy|pylint|pyright|py_compile|shellcheck|rubocop|gofmt|rustc|cc|gcc|g\+\+|clang|javac|--check)$/;
const OWN_FOLDER = /\$\(dirname[^)]*\$\{?(?:0|BASH_SOURCE)[^)]*\)+|\$\{(?:0|BASH_SOURCE(?:\[0\])?)%\/\*\}/g;
const TOOLING_SCRIPT = /(?:^|\/)\.?(?:ci|scripts|tools)\/.*\.[cm]?[jt]s$/;
const MOST_COMMANDS = 2000;

export async function findReach(commands: readonly Argv[], source: Source): Promise<Reach> {
  const reach: Reach = { words: new Set(), files: new Set(), scripts: new Map(), goals: new Map() };
  const queue = new Map<string, [string, string[]]>();
  const enqueue = (dir: string, words: string[]): unknown =>
    queue.size < MOST_COMMANDS && queue.set(`${dir}\0${words}`, [dir, words]);

  function enqueueShell(start: string, script: string): void {
    let dir = start;
    for (const command of script
      .replaceAll('\\\n', ' ')
      .replace(/(?:^|\s)#.*/g, '')
      .split(/[\n;&|()`]+/)) {
      const words = command.split(/[\s"'=]+/).filter(Boolean);
      if (words[0] === 'cd' && /^[\w.]/.test(words[1] ?? '')) dir = posix.join(dir, words[1] ?? '');
      else enqueue(dir, words);
    }
  }

  async function followScripts(file: string, words: string[]): Promise<void> {
    const names = words.map((word) => word.replace(/^(?:npm|pnpm|yarn):/, '').replace(/^t$/, 'test'));
    const wanted = names.flatMap((name) => [name, `pre${name}`, `post${name}`]);
    reach.scripts.set(file, new Set([...(reach.scripts.get(file) ?? []), ...wanted]));
    for (const [, script] of scriptsNamed(await source.read(file), wanted)) enqueueShell(posix.dirname(file), script);
  }

  async function followMake(dir: string, words: string[]): Promise<void> {
    const chosen = valueAfter(words, /^(?:-f|--file)$/);
    for (const name of chosen ? [chosen] : ['GNUmakefile', 'makefile', 'Makefile']) {
      const file = posix.join(dir, name);
      reach.goals.set(file, [...(reach.goals.get(file) ?? []), words]);
      const { lines, commands } = reachInMakefile((await source.read(file)) ?? '', words);
      for (const command of [...commands, ...lines.filter((line) => /^-?include /.test(line))])
        enqueueShell(dir, command);
    }
  }

  /** Only what lies beside a tool. What it imports from elsewhere is the work under test. */
  async function followImports(file: string): Promise<void> {
    for (const [, name = ''] of (await source.read(file))?.matchAll(/['"](\.\/[\w./-]+)['"]/g) ?? [])
      enqueue(posix.dirname(file), posix.extname(name) ? [name] : ['js', 'ts'].map((ending) => `${name}.${ending}`));
  }

  async function followFiles(dir: string, words: string[]): Promise<void> {
    const inspector = words.findIndex((word) => INSPECTORS.test(posix.basename(word)));
    const isScriptFirst =
      words.slice(0, Math.max(inspector, 0)).some((word) => SCRIPT_RUNNERS.test(word)) && words[inspector] === 'test';
    for (const [at, word] of words.entries()) {
      const isConfig =
        CONFIG_FLAGS.test(words[at - 1] ?? '') && !/^(?:test|\[|e?grep|cc|gcc)$/.test(words[inspector] ?? '');
      if (inspector >= 0 && at > inspector && !isConfig && !isScriptFirst) continue;
      const file = posix.join(dir, cleanPath(word.replace(/::.*|^\$\{?\w+\}?\//, '')));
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

  for (const argv of commands) {
    const script = /^(?:ba|z|da)?sh$/.test(posix.basename(argv[0] ?? '')) && valueAfter(argv, /^-[a-z]*c$/);
    if (script) enqueueShell('.', script);
    else
      enqueue(
        '.',
        argv.flatMap((word) => (word.startsWith('-') ? word.split('=') : word)),
      );
  }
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

export function scriptsNamed(packageJson: string | undefined, names: Iterable<string>): [string, string][] {
  const isNamed = matchPaths([...names].filter((name) => /^\w[\w:.*-]*$/.test(name)));
  return Object.entries(parsePackageJson(packageJson)?.scripts ?? {}).filter(([name]) => isNamed(name));
}

function valueAfter(words: string[], flag: RegExp): string | undefined {
  return words.find((_, at) => flag.test(words[at - 1] ?? ''));
}
