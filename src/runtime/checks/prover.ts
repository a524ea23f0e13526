import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { ProofRun } from '../../engine/commands.ts';
import type { TreeId } from '../../engine/evidence.ts';
import type { Argv } from '../../engine/manifest.ts';
import type { ProofRecord } from '../../engine/run.ts';
import { PRIVATE_DIR } from '../../store/files.ts';
import { slugOf } from '../../store/store.ts';
import type { RunView } from '../../view/model.ts';
import { runCommand } from '../../workspace/run-command.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { recordIgnoredWrites } from './ignored-changes.ts';
import { PROOFS_DIR, whileAnnounced } from './running-proof.ts';

export interface ProofSetting {
  /** Carries the marker by which a halt finds the proof's processes. */
  env: Record<string, string>;
  isPaused(): boolean;
  onSpawn?(pid: number): void;
  onRunning?(proof: RunView['runningProof']): void;
  /** Waits until no worker is running a command, and holds new ones until the returned function is called. */
  takeShell?(): Promise<() => void>;
  /** Stops the command that is running. Nothing is then recorded. */
  signal?: AbortSignal;
}

export interface Job {
  step: string;
  argv: Argv;
}

/** Runs commands in the project's root, one after another, and notes the tree that they ran on. */
export async function prove(
  handle: RunHandle,
  setting: ProofSetting,
  tree: TreeId,
  jobs: Job[],
  { pastFailure = false } = {},
): Promise<ProofRun & { after: TreeId }> {
  if (jobs.length === 0) return { proofs: [], outputs: [], after: tree };
  const { root } = handle.store.project;
  const timeoutMs = handle.setup.config.proof_timeout_seconds * 1000;
  mkdirSync(join(handle.dir, PROOFS_DIR), { recursive: true, mode: PRIVATE_DIR });
  const proofs: ProofRecord[] = [];
  for (const { step, argv } of jobs) {
    const startedAt = Date.now();
    const log = `${slugOf(step)}-${startedAt}-${proofs.length + 1}.log`;
    const logPath = join(handle.dir, PROOFS_DIR, log);
    const { env, isPaused, onSpawn, onRunning } = setting;
    onRunning?.({ argv, logPath, startedAt });
    const result = await whileAnnounced(handle, { argv, logPath, startedAt }, () =>
      runCommand(argv, { cwd: root, env: { ...env, CWD: root }, logPath, timeoutMs, isPaused, onSpawn }),
    );
    proofs.push({ ...result, step, tree, log, startedAt });
    if (result.outcome !== 'passed' && !pastFailure) break;
  }
  const after = await handle.workspace.snapshot();
  await recordIgnoredWrites(handle, jobs[0]?.step ?? '', tree, after);
  return { proofs, after, outputs: (await handle.workspace.changes(tree, after)).map(({ path }) => path) };
}

export function jobsFor(step: string, commands: Argv[]): Job[] {
  return commands.map((argv) => ({ step, argv }));
}
