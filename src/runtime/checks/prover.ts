import type { ProofRun } from '../../engine/commands.ts';
import type { TreeId } from '../../engine/evidence.ts';
import type { Argv } from '../../engine/manifest.ts';
import { hasOnlyOldFailures, isAcceptable, latestProof, passed } from '../../engine/proofs.ts';
import type { ProofRecord } from '../../engine/run.ts';
import { isSameCode } from '../../engine/tree-id.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { ProofSetting } from './command-turn.ts';
import { recordIgnoredWrites } from './ignored-changes.ts';
import { type Job, runProof } from './run-proof.ts';

export type { ProofSetting };

/** Runs commands in the project's root, one after another, and notes the tree that they ran on. */
export async function prove(
  handle: RunHandle,
  setting: ProofSetting,
  tree: TreeId,
  jobs: Job[],
  { pastFailure = false } = {},
): Promise<ProofRun & { after: TreeId }> {
  if (jobs.length === 0) return { proofs: [], outputs: [], after: tree };
  const proofs: ProofRecord[] = [];
  for (const job of jobs) {
    const proof = acceptedFailure(handle, job, tree) ?? (await runProof(handle, setting, job, tree));
    proofs.push(proof);
    if (!passed(proof) && !hasOnlyOldFailures(proof) && !pastFailure) break;
  }
  const after = await handle.workspace.snapshot();
  await recordIgnoredWrites(handle, jobs[0]?.step ?? '', tree, after);
  return { proofs, after, outputs: (await handle.workspace.changes(tree, after)).map(({ path }) => path) };
}

export function jobsFor(step: string, commands: Argv[]): Job[] {
  return commands.map((argv) => ({ step, argv }));
}

/** A failed result that the person has accepted for these same files, so the command need not run again. */
function acceptedFailure({ run }: RunHandle, { step, argv }: Job, tree: TreeId): ProofRecord | undefined {
  const proof = latestProof(run, argv);
  const isAccepted = proof && !passed(proof) && isAcceptable(run, proof) && isSameCode(proof.tree, tree);
  return isAccepted ? { ...proof, step, isReused: true } : undefined;
}
