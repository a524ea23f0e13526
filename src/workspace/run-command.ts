import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { constants } from 'node:os';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { execa } from 'execa';
import { formatCommand } from '../engine/argv.ts';
import { codeOf, messageOf } from '../engine/errors.ts';
import type { CommandResult } from '../engine/evidence.ts';
import type { Argv } from '../engine/manifest.ts';
import { learnSecrets, searchForSecrets } from '../judge/known-secrets.ts';
import { redactorFor } from '../judge/redact-values.ts';
import { openLog } from './command-log.ts';
import { statOf } from './disk.ts';
import { type Fence, fenceCommand, whyFenceIsMissing } from './fence/fence.ts';
import { endMarked, signalGroup } from './leftovers.ts';

export interface CommandOptions {
  cwd: string;
  /** Where the files that the command writes under `cwd` end up, if not there. */
  writesTo?: string;
  /** The whole environment. */
  env: NodeJS.ProcessEnv;
  logPath: string;
  timeoutMs: number;
  signal?: AbortSignal | undefined;
  /** The id is also that of the command's process group. */
  onSpawn?: ((pid: number) => void) | undefined;
  /** While this is true, the time limit does not run. */
  isPaused?: (() => boolean) | undefined;
  input?: string | undefined;
  /** Is given each line of standard error. One that it returns true for stays out of the log. */
  takeErrorLine?: ((line: string) => boolean) | undefined;
  /** Sent if steplamp exits first. */
  exitSignal?: NodeJS.Signals;
  /** Keeps it from changing what no snapshot could bring back. `cwd` is open too. */
  fence?: Fence | undefined;
}

type Ending = Pick<CommandResult, 'outcome' | 'exitCode'> & { note?: string };

const TICK_MS = 50;
const GRACE_MS = 1000;
const PIPE_GRACE_MS = 100;
const STOP_SIGNALS = ['SIGKILL', 'SIGTERM', 'SIGINT', 'SIGHUP'] as const;
const EXEC_ERRORS = new Map<string | undefined, string>([
  ['No such file or directory', 'ENOENT'],
  ['Permission denied', 'EACCES'],
]);

/** What runners print when there was nothing to run. Longer output means that something did. */
const NOTHING_TO_RUN = [
  /^npm (?:error|ERR!) (?:Missing script|enoent|could not determine executable|No workspaces found)/im,
  /^\W*(?:ERR_PNPM_(?:RECURSIVE_RUN_)?NO_(?:SCRIPT|IMPORTER_MANIFEST_FOUND)|ERR_PNPM_\w+\W+Command ".*" not found)/m,
  /^(?:error:? (?:Command ".*" not found|Script not found|no such command)|Usage Error: Couldn't find a script)/m,
  /^g?make: \*\*\* (?:No rule to make target [^,]*$|No targets specified|\[.*\] Error 127)/m,
  /^\S*python[\d.]*: (?:No module named|can't open file)/m,
  /^(?:sh: (?:\d+: |line \d+: )?\S+: (?:command )?not found)\n\W*ELIFECYCLE/m,
];
const NOTHING_SELECTED = /^(?:No projects matched the filters|None of the selected packages has a)/m;
const LONGEST_RUNNER_COMPLAINT = 1500;

/** Runs a command without a shell, and leaves none of its processes behind. Its faults are results, never errors. */
export async function runCommand(argv: Argv, options: CommandOptions): Promise<CommandResult> {
  const { fence, cwd, writesTo = cwd } = options;
  learnSecrets(options.env, writesTo);
  const log = openLog(options.logPath, redactorFor(argv));
  const elapsed = startClock(options.isPaused);
  let ending: Ending;
  try {
    const start = (words: Argv): Promise<Ending> => supervise(words, options, log.append, elapsed);
    const repairGit = await fence?.guardGit?.();
    ending = fence ? await startFenced(argv, fence, cwd, start, log.text) : await start(argv);
    const repaired = repairGit?.();
    if (repaired) ending = { outcome: 'failed', note: repaired };
  } catch (error) {
    ending = { outcome: 'not-run', note: whyNotStarted(argv, options.cwd, error) };
  }
  const { note, ...result } = ending;
  // The command may have written a .env file.
  await searchForSecrets(writesTo);
  const tail = log.close(note);
  const complaints = result.outcome === 'failed' ? NOTHING_TO_RUN : [NOTHING_SELECTED];
  const ranNothing = !note && tail.length < LONGEST_RUNNER_COMPLAINT && complaints.some((text) => text.test(tail));
  return {
    argv,
    ...result,
    ...(ranNothing && { outcome: 'not-run' }),
    ...(fence && { fence: fence.support.status }),
    durationMs: Math.round(elapsed()),
    tail,
  };
}

/** Starts a command inside the fence, and translates the fence program's exit status back into the command's own. */
async function startFenced(
  argv: Argv,
  fence: Fence,
  cwd: string,
  start: (words: Argv) => Promise<Ending>,
  output: () => string,
  triesLeft = 3,
): Promise<Ending> {
  const missing = whyFenceIsMissing(fence.support);
  if (missing) return { outcome: 'not-run', note: missing };
  const fenced = fenceCommand({ ...fence, workFolders: [...(fence.workFolders ?? []), cwd] });
  if (!fenced) return start(argv);
  const earlier = output().length;
  const ending = await start([...fenced.prefix, ...argv]);
  const refused = fenced.finish(output(), cwd);
  if (ending.outcome !== 'failed') return ending;
  const [, notStarted] = /^(?:bwrap|sandbox-exec): (.*)\n$/.exec(output().slice(earlier)) ?? [];
  if (notStarted?.startsWith('execvp'))
    throw Object.assign(new Error(notStarted), { code: EXEC_ERRORS.get(notStarted.split(': ').at(-1)) });
  // A file that is replaced just as it is being mounted makes that fail.
  if (notStarted && triesLeft > 0) return startFenced(argv, fence, cwd, start, output, triesLeft - 1);
  if (notStarted) return { outcome: 'not-run', note: 'The fence could not be set up. See: steplamp doctor' };
  const signal = STOP_SIGNALS.find((name) => ending.exitCode === 128 + constants.signals[name]);
  if (signal) return endingOf(null, signal);
  if (!refused) return ending;
  const remedy =
    refused.paths.length > 0
      ? formatCommand(['steplamp', 'fence', '--open', ...refused.paths])
      : 'steplamp fence --open PATH';
  return {
    ...ending,
    note: `${refused.why} Write in the project or the temporary folder instead, or ask the person to run: ${remedy}`,
  };
}

async function supervise(
  [program = '', ...args]: Argv,
  { cwd, env, timeoutMs, signal, onSpawn, input, takeErrorLine, exitSignal = 'SIGKILL' }: CommandOptions,
  onOutput: (chunk: Buffer) => void,
  elapsed: () => number,
): Promise<Ending> {
  const stopped: Ending = { outcome: 'not-run', note: 'Stopped before it finished.' };
  if (signal?.aborted) return stopped;
  const marker = `STEPLAMP_COMMAND_${randomUUID().slice(0, 8)}`;
  const child = execa(program, args, {
    cwd,
    env: { ...env, [marker]: marker },
    extendEnv: false,
    preferLocal: true,
    detached: true,
    ...(input === undefined ? { stdin: 'ignore' } : { input }),
    buffer: false,
    reject: false,
  });
  const { pid } = child;
  if (pid === undefined) throw (await child).cause;
  const exited = once(child, 'exit');
  const endsWithin = (event: Promise<unknown>, ms: number): Promise<boolean> =>
    Promise.race([event.then(() => true), setTimeout(ms, false, { ref: false })]);
  const kill = (): void => signalGroup(pid, 'SIGKILL');
  child.stdout?.on('data', onOutput);
  if (takeErrorLine && child.stderr)
    createInterface(child.stderr).on('line', (line) => takeErrorLine(line) || onOutput(Buffer.from(`${line}\n`)));
  else child.stderr?.on('data', onOutput);
  const atExit = (): void => signalGroup(pid, exitSignal);
  process.on('exit', atExit);

  let cutShort: Ending | undefined;
  const watch = setInterval(() => {
    if (cutShort || (!signal?.aborted && elapsed() < timeoutMs)) return;
    cutShort = signal?.aborted ? stopped : { outcome: 'timeout', note: `Timed out after ${timeoutMs / 1000} s.` };
    signalGroup(pid, 'SIGTERM');
    void endsWithin(exited, GRACE_MS).then((hasEnded) => hasEnded || kill());
  }, TICK_MS);
  try {
    onSpawn?.(pid);
    await exited;
  } finally {
    clearInterval(watch);
    process.off('exit', atExit);
    // A child may still be passing on the last of the output, or cleaning up after the signal to stop.
    await endsWithin(child, cutShort ? GRACE_MS : PIPE_GRACE_MS);
    kill();
    if (!(await endsWithin(child, PIPE_GRACE_MS)) || cutShort) endMarked(marker);
    await endsWithin(child, GRACE_MS);
    for (const stream of child.stdio) stream?.destroy();
  }
  return cutShort ?? endingOf(child.exitCode, child.signalCode);
}

function endingOf(exitCode: number | null, signal: string | null): Ending {
  if (exitCode === null)
    return {
      outcome: STOP_SIGNALS.some((name) => name === signal) ? 'not-run' : 'failed',
      note: `Ended by ${signal}.`,
    };
  if (exitCode === 126 || exitCode === 127) {
    return { outcome: 'not-run', exitCode, note: `Exit ${exitCode}: a program is missing or not executable.` };
  }
  return { outcome: exitCode === 0 ? 'passed' : 'failed', exitCode };
}

function whyNotStarted([program]: Argv, cwd: string, error: unknown): string {
  if (!statOf(cwd)) return `The folder ${cwd} does not exist.`;
  if (codeOf(error) === 'ENOENT') return `${program} was not found. Install it, or check the name and PATH.`;
  if (codeOf(error) === 'EACCES') return `${program} is not executable. Run chmod +x on it, or name its interpreter.`;
  return `${program} could not start: ${messageOf(error)}`;
}

/** Counts the time between readings, unless paused. */
function startClock(isPaused?: () => boolean): () => number {
  let [total, readAt] = [0, performance.now()];
  return () => {
    const now = performance.now();
    if (!isPaused?.()) total += now - readAt;
    readAt = now;
    return total;
  };
}
