import { join } from 'node:path';
import type { Argv } from '../../engine/manifest.ts';
import { readProjectText, withTempDir } from '../disk.ts';
import { fenceCommand } from '../fence/fence.ts';
import { type CommandOptions, runCommand } from '../run-command.ts';

/** Runs a program on the person's terminal, and resolves to its exit code. */
export type LendTerminal = (argv: Argv) => Promise<number>;

export interface Attendance extends Partial<Pick<CommandOptions, 'env' | 'onSpawn' | 'isPaused' | 'fence'>> {
  /** Given when a person is there to type a passphrase. */
  lendTerminal?: LendTerminal;
}

export interface Said {
  isOk: boolean;
  output: string;
}

const TIMEOUT_MS = 10 * 60_000;
const LONGEST_OUTPUT = 6000;

/** Variables that would point git at another repository, as when steplamp is started from a git hook. */
const REPOSITORY_VARIABLES = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE', 'GIT_COMMON_DIR', 'GIT_PREFIX'];

// Arguments: the folder, the log, then the command. gpg asks for a passphrase only on the terminal that GPG_TTY names.
const ON_TERMINAL = `unset ${REPOSITORY_VARIABLES.join(' ')}; GPG_TTY=$(tty); export GPG_TTY
cd "$1" || exit; log=$2; shift 2; exec "$@" >"$log" 2>&1`;

/** Runs git or gh as the person would, with their hooks, keys and credential helpers. */
export function runAttended(argv: Argv, cwd: string, attendance: Attendance): Promise<Said> {
  const { env = process.env, lendTerminal, onSpawn, isPaused, fence } = attendance;
  return withTempDir(async (dir) => {
    const logPath = join(dir, 'log');
    if (lendTerminal) {
      const prefix = (fence && fenceCommand(fence)?.prefix) ?? [];
      const code = await lendTerminal(['sh', '-c', ON_TERMINAL, 'sh', cwd, logPath, ...prefix, ...argv]);
      return { isOk: code === 0, output: (readProjectText(logPath) ?? '').slice(-LONGEST_OUTPUT).trim() };
    }
    // With GPG_TTY, a passphrase prompt would be drawn over steplamp's screen, which has the keyboard.
    const unset = Object.fromEntries([...REPOSITORY_VARIABLES, 'GPG_TTY'].map((name) => [name, undefined]));
    const { outcome, tail } = await runCommand(argv, {
      cwd,
      env: { ...env, ...unset },
      logPath,
      timeoutMs: TIMEOUT_MS,
      onSpawn,
      isPaused,
      fence,
      // Killed outright, git would leave its locks behind.
      exitSignal: 'SIGTERM',
    });
    return { isOk: outcome === 'passed', output: tail.trim() };
  });
}
