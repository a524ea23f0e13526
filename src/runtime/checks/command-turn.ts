import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Argv } from '../../engine/manifest.ts';
import type { TestOptions } from '../../evidence/run-tests.ts';
import { claim } from '../../store/claim.ts';
import { PRIVATE_DIR } from '../../store/files.ts';
import { slugOf } from '../../store/store.ts';
import type { RunView } from '../../view/model.ts';
import { digest } from '../../workspace/disk.ts';
import { runFence } from '../runs/run-fence.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { claudesVariables } from './environment.ts';
import { riskOf } from './proof-risk.ts';
import { PROOFS_DIR, whileAnnounced } from './running-proof.ts';

export interface ProofSetting {
  /** Carries the marker by which a halt finds the proof's processes. */
  env: Record<string, string>;
  isPaused(): boolean;
  onSpawn?(pid: number): void;
  onRunning?(proof: RunView['runningProof']): void;
  /** Waits until no worker is running a command, and holds new ones until the returned function is called. */
  takeShell?(): Promise<() => void>;
  /** The Claude Code session of a worker, for a run in which the lead has none. */
  session?(): string | undefined;
  /** Stops the command that is running. Nothing is then recorded. */
  signal?: AbortSignal;
}

interface Turn {
  options: TestOptions;
  startedAt: number;
  /** A digest of the variables that Claude's settings and hooks added. */
  environment: string;
}

const POLL_MS = 50;

let logsOpened = 0;

/**
 * Waits until no other check and no worker's shell command is running, then calls `work` with the options to run a
 * command. Test suites share ports and databases, so they take turns. `label` names the log. A quiet command is not
 * shown as running, and its log replaces the last one with that label.
 */
export async function inTurn<Result>(
  handle: RunHandle,
  setting: ProofSetting,
  { label, argv, purpose, isQuiet }: { label: string; purpose?: string; argv: Argv; isQuiet?: boolean },
  work: (turn: Turn) => Promise<Result>,
): Promise<Result> {
  const { isPaused, onSpawn, signal } = setting;
  const { root, runsDir } = handle.store.project;
  const { proof_timeout_seconds, test_results } = handle.setup.config;
  const added = await claudesVariables(handle, setting.env, setting.session?.());
  const releaseShell = await setting.takeShell?.();
  try {
    return await whileClaimed(join(runsDir, '.running-checks'), signal, async () => {
      const startedAt = Date.now();
      const logPath = isQuiet ? join(handle.dir, PROOFS_DIR, `${label}.log`) : newLogPath(handle, label);
      const options = {
        cwd: root,
        env: { ...setting.env, ...added, CWD: root },
        logPath,
        timeoutMs: proof_timeout_seconds * 1000,
        resultFiles: test_results,
        fence: await runFence(handle),
        isPaused,
        onSpawn,
        signal,
      };
      if (!isQuiet) setting.onRunning?.({ argv, logPath, startedAt, purpose });
      const turn = { options, startedAt, environment: digest(JSON.stringify(added)) };
      const result = await (isQuiet
        ? work(turn)
        : whileAnnounced(handle, { argv, logPath, startedAt }, () => work(turn)));
      signal?.throwIfAborted();
      return result;
    });
  } finally {
    releaseShell?.();
  }
}

/** Whether a test command may run more often than its proof needs. One that reaches outside the machine never does. */
export function mayRepeat(handle: RunHandle, argv: Argv): boolean {
  return handle.setup.config.extra_runs && riskOf(handle, argv) === undefined;
}

export async function environmentDigest(handle: RunHandle, { env, session }: ProofSetting): Promise<string> {
  return digest(JSON.stringify(await claudesVariables(handle, env, session?.())));
}

export function newLogPath({ dir }: RunHandle, label: string): string {
  mkdirSync(join(dir, PROOFS_DIR), { recursive: true, mode: PRIVATE_DIR });
  return join(dir, PROOFS_DIR, `${slugOf(label)}-${Date.now()}-${++logsOpened}.log`);
}

/** Waits until nobody else holds `name`, and holds it during `work`. */
export async function whileClaimed<Result>(
  name: string,
  signal: AbortSignal | undefined,
  work: () => Promise<Result>,
): Promise<Result> {
  for (; ; await setTimeout(POLL_MS)) {
    signal?.throwIfAborted();
    const turn = claim(name);
    if (!turn.held) continue;
    try {
      return await work();
    } finally {
      turn.release();
    }
  }
}
