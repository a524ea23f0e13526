import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { redactValue } from '../../judge/redact-values.ts';
import { isRunning } from '../../store/claim.ts';
import { readText, replaceFile } from '../../store/files.ts';
import type { RunView } from '../../view/model.ts';
import type { RunHandle } from '../runs/run-handle.ts';

type RunningProof = NonNullable<RunView['runningProof']>;

export const PROOFS_DIR = 'proofs';

const NOTICE = 'running-proof.json';

/** Tells every screen of a proof while it runs, whichever process runs it. */
export async function whileAnnounced<Result>(
  handle: RunHandle,
  proof: RunningProof,
  work: () => Promise<Result>,
): Promise<Result> {
  replaceFile(handle.pathOf(NOTICE), JSON.stringify({ ...proof, pid: process.pid }, redactValue));
  try {
    return await work();
  } finally {
    rmSync(handle.pathOf(NOTICE), { force: true });
  }
}

export function runningProofOf(handle: RunHandle): RunningProof | undefined {
  const text = handle.journal.isForeign ? undefined : readText(handle.pathOf(NOTICE));
  if (!text) return undefined;
  const { pid, argv, logPath, startedAt }: RunningProof & { pid: number } = JSON.parse(text);
  return isRunning(pid) ? { argv, startedAt, logPath: join(handle.dir, PROOFS_DIR, basename(logPath)) } : undefined;
}
