import { chmodSync, closeSync, existsSync, mkdirSync, openSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describeError } from '../../engine/errors.ts';
import { shellQuote } from '../../engine/text.ts';
import { PRIVATE_DIR, PRIVATE_FILE, replaceFile } from '../../store/files.ts';
import { findOnPath, isProgram } from './programs.ts';

// Claude Code starts each command with the shell that CLAUDE_CODE_SHELL names. That is our launcher, which starts the
// real shell inside the fence. It is told nothing of the call, so each allowed call leaves a ticket for it to find.
// A command with no ticket waiting, such as one that the person runs with "!", is not fenced.
// A ticket is empty while its fence is being prepared, and the launcher waits for it. So Claude can be told the verdict
// at once, and the preparation overlaps with the time that Claude takes to start the shell.

export interface Ticket {
  command: string;
  /** The words to put before the shell for this command. */
  prefix: string[];
  /** The same without what the person opened for this command alone. It serves a command that a hook has rewritten. */
  usualPrefix: string[];
  /** Leaves the command to Claude's own sandbox if that wraps the launcher, since one cannot run inside the other. */
  yieldsToSandbox: boolean;
  /** What that sandbox must then keep read-only, though it lies in a folder that Claude works in. */
  closed: string[];
  /** The sandbox is on. It is set up before the launcher starts, so `closed` cannot wait until then. */
  hasSandbox: boolean;
}

export interface IssuedTicket {
  /** Resolves once the launcher need not wait any longer. */
  ready: Promise<void>;
  wasUsed(): boolean;
  withdraw(): void;
}

const REPORT_START = ['/bin/sh', '-c', 'echo >&9 && exec "$@" 9>&-', 'sh'];
const TICKETS = 'tickets';
/** Claude Code quotes a command before it hands it to the shell, but leaves these characters as they are. */
const UNQUOTED = /[\w ./=:,@%+~-]+/g;
const MOST_PIECES = 40;

let serial = 0;

/** Writes the launcher into a private folder, and gives the variables that make Claude Code use it. */
export function installLauncher(dir: string, env: NodeJS.ProcessEnv): Record<string, string> {
  const shell = shellOf(env);
  if (shell === undefined) return {};
  const tickets = shellQuote(join(dir, TICKETS));
  // Claude Code ignores a shell with any other name.
  const path = join(dir, basename(shell).includes('zsh') ? 'zsh' : 'bash');
  mkdirSync(join(dir, TICKETS), { recursive: true, mode: PRIVATE_DIR });
  replaceFile(
    path,
    `#!/bin/sh
steplamp_shell=${shellQuote(shell)}
[ "$SHELL" != "$0" ] || SHELL=$steplamp_shell
unset CLAUDE_CODE_SHELL
# Runs a command that starts with the fence's words. Those fail if a file is replaced just as it is being mounted, so
# they are tried again unless the shell got as far as writing to descriptor 9.
steplamp_run() {
  for steplamp_try in 1 2 3 4; do
    "$@" 9>"$0.$$"
    steplamp_code=$?
    [ -e "$0.$$" ] && [ ! -s "$0.$$" ] || break
  done
  exit $steplamp_code
}
for steplamp_ticket in ${tickets}/*.ticket; do
  while [ -f "$steplamp_ticket" ] && [ ! -s "$steplamp_ticket" ]; do sleep 0.005; done
done
# The folder goes when Claude Code exits, and a command that was still waiting must not then run with no fence.
[ -d ${tickets} ] || exit 1
for steplamp_match in exact any; do
  for steplamp_ticket in ${tickets}/*.ticket; do
    [ ! -f "$steplamp_ticket" ] || command . "$steplamp_ticket"
  done
done
exec "$steplamp_shell" "$@"
`,
  );
  chmodSync(path, 0o700);
  // Only the sandbox itself may say that a command is inside it.
  return { CLAUDE_CODE_SHELL: path, SANDBOX_RUNTIME: '' };
}

/** Holds back the launcher's commands from now until `prepare` has given the ticket. If that fails, they do not run. */
export function issueTicket(dir: string, prepare: () => Promise<Ticket>): IssuedTicket {
  const base = `${dir}/${TICKETS}/${++serial}`;
  const [path, usedMark] = [`${base}.ticket`, `${base}.used`];
  closeSync(openSync(path, 'w', PRIVATE_FILE));
  const markUsed = `true 2>/dev/null >${shellQuote(usedMark)}`;
  const refusal = (error: unknown): string =>
    `${markUsed}\nprintf '%s\\n' ${shellQuote(`steplamp could not prepare the fence, so this command did not run. ${describeError(error)}`)} >&2\nexit 1\n`;
  return {
    ready: prepare()
      .then((ticket) => scriptOf(ticket, markUsed), refusal)
      .then((script) => replaceFile(path, script)),
    wasUsed: () => existsSync(usedMark),
    withdraw() {
      for (const file of [path, usedMark]) rmSync(file, { force: true });
    },
  };
}

/** The launcher reads every ticket twice: first for one that names its command, then for any. */
function scriptOf({ command, prefix, usualPrefix, yieldsToSandbox }: Ticket, markUsed: string): string {
  const start = (words: string[]): string =>
    [
      markUsed,
      ...(yieldsToSandbox ? ['[ "$SANDBOX_RUNTIME" != 1 ] || exec "$steplamp_shell" "$@"'] : []),
      `${words.length > 0 ? ['steplamp_run', ...[...words, ...REPORT_START].map(shellQuote)].join(' ') : 'exec'} "$steplamp_shell" "$@"`,
    ].join('\n');
  const pieces = (command.match(UNQUOTED) ?? []).slice(0, MOST_PIECES).map((piece) => shellQuote(piece.trim()));
  return `case "$steplamp_match $*" in
exact*"eval "*${pieces.join('*')}*)\n${start(prefix)};;
any*)\n${start(usualPrefix)};;
esac\n`;
}

/** The shell that Claude Code would have chosen. */
function shellOf(env: NodeJS.ProcessEnv): string | undefined {
  const named = [env.CLAUDE_CODE_SHELL, env.SHELL].filter((path) => path && /bash|zsh/.test(path) && isProgram(path));
  return named[0] ?? findOnPath('zsh', env) ?? findOnPath('bash', env);
}
