import { execa } from 'execa';
import { messageOf } from '../engine/errors.ts';
import { listSome } from '../engine/text.ts';
import type { KeyChoice } from '../terminal/host.ts';
import { keysTakenByHost, labelKeys } from '../terminal/input/key-choice.ts';
import { layoutFor } from '../terminal/layout.ts';
import { findLeftFrozen, releaseLeftFrozen } from '../terminal/processes/ledger.ts';
import { failed, ok, type Result, warning } from './finding.ts';

/** The first with `--pathspec-from-file`, which a step's commit needs. */
const OLDEST_GIT = '2.25';

export async function checkGit(): Promise<Result> {
  const { stdout = '' } = await execa('git', ['--version'], { reject: false, stdin: 'ignore', timeout: 10_000 });
  const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  const fix = `Install git ${OLDEST_GIT} or later. steplamp takes its snapshots with it, outside a repository too.`;
  if (!version) return failed('git was not found on PATH.', fix);
  return version.localeCompare(OLDEST_GIT, 'en', { numeric: true }) < 0
    ? failed(`git ${version} is too old.`, fix)
    : ok(`git ${version}`);
}

export async function checkPty(): Promise<Result> {
  const fix =
    'Install steplamp again. node-pty comes built for macOS and glibc Linux; elsewhere it needs python3, make and g++.';
  try {
    const { spawn } = await import('node-pty');
    const pty = spawn('/bin/sh', ['-c', 'test -t 0 && test -t 1'], { env: {} });
    const { exitCode } = await new Promise<{ exitCode: number }>((resolve) => pty.onExit(resolve));
    return exitCode === 0 ? ok('A program runs in a pseudo-terminal.') : failed('A program got no terminal.', fix);
  } catch (error) {
    return failed(`No pseudo-terminal could be opened: ${messageOf(error)}`, fix);
  }
}

export interface Window {
  columns: number;
  rows: number;
  sidebarWidth?: number;
}

export function checkTerminal(env: NodeJS.ProcessEnv, keys: KeyChoice, window: Window | undefined): Result | Result[] {
  if (!window) return { status: 'skipped', detail: 'The output is not a terminal. Only the screen needs one.' };
  const { TERM = 'dumb', LC_ALL, LC_CTYPE, LANG } = env;
  if (TERM === 'dumb')
    return failed('TERM is dumb or unset.', 'Use a terminal like xterm, and set TERM=xterm-256color.');
  const taken = keysTakenByHost(env);
  const { halt, focus } = labelKeys(keys, taken);
  const results = [ok(`${TERM}, ${window.columns}×${window.rows}. ${halt} halts, and ${focus} moves the focus.`)];
  for (const action of ['halt', 'focus'] as const) {
    if (!keys[action].every((key) => taken.includes(key))) continue;
    const detail = `This terminal or multiplexer keeps the ${action} key, ${keys[action].join(' and ')}, for itself.`;
    results.push(warning(detail, `Add another key to keys.${action} in .steplamp/config.yaml.`));
  }
  if (window.sidebarWidth !== 0 && !layoutFor({ ...window, hasPane: true }).sidebarDocked)
    results.push(warning('The sidebar does not fit, so it shows as one line.', 'Widen the window to 108 columns.'));
  if (!/utf-?8/i.test(LC_ALL || LC_CTYPE || LANG || ''))
    results.push(
      warning('The locale is not UTF-8, so tmux and screen garble the sidebar’s symbols.', 'Set LANG=C.UTF-8.'),
    );
  return results;
}

export function checkFrozen(stateDir: string, thaw: boolean): Result {
  const pids = (thaw ? releaseLeftFrozen(stateDir) : findLeftFrozen(stateDir)).map(String);
  if (pids.length === 0) return ok('No process was left frozen.');
  return thaw
    ? ok(`Resumed these processes: ${listSome(pids)}.`)
    : failed(
        `A steplamp that is no longer running left these processes frozen: ${listSome(pids)}.`,
        `Resume them with "steplamp doctor --thaw", or end them with "kill -KILL ${pids.join(' ')}".`,
      );
}
