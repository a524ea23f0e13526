import { finalReviews, repeatable, staleProofs } from '../../engine/closing.ts';
import type { Closing } from '../../engine/commands.ts';
import type { TreeId } from '../../engine/evidence.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { staleJobs } from './check-step.ts';
import { findDrift } from './drift.ts';
import { unclearedRisks } from './proof-risk.ts';
import { type ProofSetting, prove } from './prover.ts';
import { weakenedSincePins } from './weakened.ts';

/** Runs stale proofs once more, and gathers what a person must see before the run can complete. */
export async function gatherClosing(handle: RunHandle, setting: ProofSetting): Promise<Closing> {
  const { run, workspace } = handle;
  const rerunOn = await workspace.snapshot();
  const stale = staleProofs(run, rerunOn);
  const idle = { tree: rerunOn, rerunOn, rerun: [], proofs: [], outputs: [], weakened: [], changedSinceReview: [] };
  const risky = unclearedRisks(
    handle,
    stale.flatMap((step) => repeatable(run, step)),
  );
  const driftBefore = await findDrift(handle, rerunOn);
  if (driftBefore || risky.length > 0) return { ...idle, drift: driftBefore, risky: driftBefore ? [] : risky };

  const { after: tree, proofs, outputs } = await prove(handle, setting, rerunOn, await staleJobs(handle, rerunOn));
  const reviewed = [...new Set(finalReviews(run).flatMap((step) => step.tree ?? []))];
  return {
    tree,
    rerunOn,
    rerun: stale.map(({ id }) => id),
    proofs,
    outputs,
    risky: [],
    drift: await findDrift(handle, tree),
    weakened: await weakenedSincePins(handle, tree),
    changedSinceReview: await changesSince(handle, reviewed, rerunOn),
  };
}

async function changesSince({ workspace }: RunHandle, trees: TreeId[], tree: TreeId): Promise<string[]> {
  const changes = await Promise.all(trees.map((from) => workspace.changes(from, tree)));
  return [...new Set(changes.flat().map(({ path }) => path))];
}
