import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { scratchProject } from './project.ts';
import { STEPLAMP } from './scratch.ts';

export const CHAIN_FILES = {
  'README.md': 'shop\n',
  'src/a.txt': 'one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\n',
  'test/check.sh': 'test -f src/ok || { echo "src/ok is missing"; exit 1; }\n',
  'scope.yaml': 'goal: Lists come in pages\nallowed_paths: [src/, test/]\n',
};
export const DESIGN = 'Design|API agreed';
export const BUILD = 'Build|tests green|sh test/check.sh';
/** Sets the title, writes to the clipboard, and does the same with 8-bit controls. */
export const ESCAPES = '\x1b]0;owned\x07\x1b]52;c;b3duZWQ=\x07\x9b31m\u202e';
export const RAW_ESCAPE = /\x1b\]0;owned|\x1b\]52;|\x9b|\u202e/;
export const SECRET = `ghp_${'a1B2'.repeat(9)}`;

export function newChainArguments(steps, flags = [], title = 'Paging') {
  return ['new', title, '--goal', 'Lists come in pages', ...steps.flatMap((step) => ['--step', step]), ...flags];
}

/** A project with a chain in the foreground. */
export async function chainProject(steps = [DESIGN, BUILD], { scoped = false, files = {}, project, title } = {}) {
  const made = project ?? scratchProject({ ...CHAIN_FILES, ...files });
  const flags = ['--active', ...(scoped ? ['--manifest', 'scope.yaml'] : [])];
  const { id, dir, error } = await made.cli(newChainArguments(steps, flags, title));
  expect(error).toBeUndefined();
  return Object.assign(made, { id, dir, journal: join(dir, 'journal.jsonl') });
}

export function statuses({ steps }) {
  return steps.map(({ status }) => status).join(' ');
}

export function refusal(message) {
  return { ok: false, exitCode: 1, error: expect.stringMatching(message) };
}

/** Runs a verb on a terminal. Resolves to the screen, every byte sent, and `exitCode`. */
export async function onTerminal(project, args, options = {}) {
  const terminal = project.open(args, { columns: 200, rows: 80, ...options });
  const { exitCode } = await terminal.exited;
  return { exitCode, screen: terminal.screen().trimEnd(), raw: terminal.raw() };
}

/** Runs steplamp behind `wrapper`, such as a shell that sets a limit. Resolves to its JSON and `exitCode`. */
export async function cliBehind(project, wrapper, args) {
  const [program, ...rest] = [...wrapper, process.execPath, STEPLAMP, ...args];
  const child = execa(program, rest, { cwd: project.root, env: project.env, extendEnv: false, reject: false });
  onTestFinished(() => void child.kill());
  const { stdout, stderr, exitCode } = await child;
  expect(stdout, stderr).toMatch(/^\{.*\}$/);
  return { ...JSON.parse(stdout), exitCode };
}
