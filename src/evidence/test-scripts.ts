import { basename } from 'node:path';
import type { TreeId } from '../engine/evidence.ts';
import type { Argv } from '../engine/manifest.ts';
import { commandsIn } from '../engine/shell-script.ts';
import { isTestCommand } from '../engine/test-command.ts';
import { findReach, reachInMakefile, scriptsNamed } from '../workspace/pins/reach.ts';
import type { Workspace } from '../workspace/workspace.ts';

const MANAGER = /^(?:npm|pnpm|yarn|bun|turbo|nx|lerna)$/;
const BEFORE_SCRIPT = /^(?:-.*|run|run-script|run-many|affected|exec|recursive|workspaces?|foreach)$/;
const TAKES_A_VALUE =
  /^(?:workspace|-[CF]|--(?:filter(?:-prod)?|workspace(?:-concurrency)?|scope|include|exclude|from|dir|prefix|cwd|reporter|loglevel))$/;
const TEST_SCRIPT = /^(?:t|(?:test|spec)s?(?:[:_.-].*)?)$/;

/** Whether a command is named for tests, or asks a package manager for a test script, in whichever packages. */
export function asksForTests(argv: Argv): boolean {
  return isTestCommand(argv) || callsTestScript(argv);
}

/** Whether a package script or make recipe that the command goes through asks for a test script, as `ci` may. */
export async function leadsToTests(workspace: Workspace, argv: Argv, tree: TreeId): Promise<boolean> {
  const read = async (path: string): Promise<string | undefined> => (await workspace.read(tree, path))?.toString();
  const { scripts, goals } = await findReach([argv], { members: [], read });
  const lines: string[] = [];
  for (const [file, names] of scripts) lines.push(...scriptsNamed(await read(file), names).map(([, line]) => line));
  for (const [file, calls] of goals) lines.push(...reachInMakefile((await read(file)) ?? '', calls.flat()).commands);
  return lines.some(hasTestScript);
}

function hasTestScript(shell: string): boolean {
  return commandsIn(shell).some(({ words }) => callsTestScript(words));
}

function callsTestScript(argv: Argv): boolean {
  const [program = '', flag, shell = ''] = argv;
  if (/^(?:ba|z)?sh$/.test(basename(program)) && flag === '-c') return hasTestScript(shell);
  const start = argv.findIndex((word) => MANAGER.test(basename(word)));
  if (start < 0 || program === 'echo') return false;
  const [manager = '', ...words] = argv.slice(start);
  // To pnpm, `-w` means the workspace's root, and has no value.
  const takesValue = (word = ''): boolean => TAKES_A_VALUE.test(word) || (word === '-w' && basename(manager) === 'npm');
  const script = words.find(
    (word, at) => !BEFORE_SCRIPT.test(word) && !MANAGER.test(word) && !takesValue(words[at - 1]),
  );
  return TEST_SCRIPT.test(script ?? '');
}
