import { basename } from 'node:path';
import type { TreeId } from '../engine/evidence.ts';
import type { Argv } from '../engine/manifest.ts';
import { commandsIn, inlineScriptOf } from '../engine/shell-script.ts';
import { isTestCommand } from '../engine/test-command.ts';
import { findReach, type Reach, reachInMakefile, scriptsNamed } from '../workspace/pins/reach.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** These run every task that they are given. To the others, the words after the first are a script's arguments. */
const TAKES_MANY = /^(?:turbo|run-[sp]|npm-run-all2?|make|rake|gradlew?|mvnw?)$/;
const MANAGER = new RegExp(`^(?:npm|pnpm|yarn|bun|nx|lerna)$|${TAKES_MANY.source}`);
const BEFORE_SCRIPT = /^(?:-.*|run|run-script|run-many|affected|exec|recursive|workspaces?|foreach)$/;
const TAKES_A_VALUE =
  /^(?:workspace|-[CF]|--(?:filter(?:-prod)?|workspace(?:-concurrency)?|scope|include|exclude|from|dir|prefix|cwd|reporter|loglevel))$/;
const NAMES_NO_TASK = /^(?:-[fxP]|-pl|--(?:exclude-task|file|directory|projects|project-dir))$/;
const NX_TARGETS = / (?:-t|--targets?)[ =](.*?)(?= -|$)/g;
/** As in Turborepo's `web#test` and Gradle's `:web:test`. */
const PACKAGE_PREFIX = /^.*#|^:(?:.*:)?/;
const TEST_SCRIPT = /^(?:t|(?:test|spec)s?(?:[:_.-].*)?)$/;

/** Whether a command is named for tests, or asks a package manager or task runner for a test script, in whichever packages. */
export function asksForTests(argv: Argv): boolean {
  return isTestCommand(argv) || testScriptsIn(argv).length > 0;
}

/** What a command goes through in a tree, and the test scripts that it asks for on the way, as `ci` may. */
export async function followScripts(
  workspace: Workspace,
  argv: Argv,
  tree: TreeId,
  members: string[] = [],
): Promise<Reach & { testScripts: string[] }> {
  const read = async (path: string): Promise<string | undefined> => (await workspace.read(tree, path))?.toString();
  const reach = await findReach([argv], { members, read });
  const lines: string[] = [];
  for (const [file, names] of reach.scripts)
    lines.push(...scriptsNamed(await read(file), names).map(([, line]) => line));
  for (const [file, calls] of reach.goals)
    lines.push(...reachInMakefile((await read(file)) ?? '', calls.flat()).commands);
  return { ...reach, testScripts: [...testScriptsIn(argv), ...lines.flatMap(testScriptsInShell)] };
}

function testScriptsInShell(shell: string): string[] {
  return commandsIn(shell).flatMap(({ words }) => testScriptsIn(words));
}

function testScriptsIn(argv: Argv): string[] {
  const shell = inlineScriptOf(argv);
  if (shell !== undefined) return testScriptsInShell(shell);
  const start = argv.findIndex(isManager);
  if (start < 0 || argv[0] === 'echo') return [];
  return scriptsAskedFor(argv.slice(start)).filter((script) => TEST_SCRIPT.test(script));
}

/** `argv` starts with a manager, which may start another, as in `pnpm exec turbo`. */
function scriptsAskedFor(argv: Argv): string[] {
  // To pnpm, `-w` means the workspace's root, and has no value.
  const takesValue = (word = ''): boolean =>
    TAKES_A_VALUE.test(word) || (word === '-w' && basename(argv[0] ?? '') === 'npm');
  const isScript = (word: string, at: number): boolean =>
    !BEFORE_SCRIPT.test(word) && !isManager(word) && !takesValue(argv[at - 1]);
  const first = argv.findIndex(isScript);
  const runner = basename((first < 0 ? argv : argv.slice(0, first)).findLast(isManager) ?? '');
  const own = argv.includes('--', first) ? argv.slice(0, argv.indexOf('--', first)) : argv;
  if (TAKES_MANY.test(runner))
    return own
      .filter((word, at) => isScript(word, at) && !NAMES_NO_TASK.test(own[at - 1] ?? ''))
      .map((task) => task.replace(PACKAGE_PREFIX, ''));
  const targets = runner === 'nx' ? [...own.join(' ').matchAll(NX_TARGETS)] : [];
  if (targets.length > 0) return targets.flatMap(([, list = '']) => list.split(/[ ,]/));
  return argv[first]?.split(',') ?? [];
}

function isManager(word: string): boolean {
  return MANAGER.test(basename(word));
}
