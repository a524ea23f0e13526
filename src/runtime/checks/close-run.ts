import { finalReviews } from '../../engine/closing.ts';
import type { Closing } from '../../engine/commands.ts';
import type { TreeId } from '../../engine/evidence.ts';
import { isAcceptable, staleCommands } from '../../engine/proofs.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { compareTests } from './compare-tests.ts';
import { findDrift } from './drift.ts';
import { unclearedRisks } from './proof-risk.ts';
import { type ProofSetting, prove } from './prover.ts';

/** Runs stale proofs once more, and gathers what a person must see before the run can complete. */
export async function gatherClosing(handle: RunHandle, setting: ProofSetting): Promise<Closing> {
  const { run, workspace } = handle;
  const rerunOn = await workspace.snapshot();
  const jobs = staleCommands(run, rerunOn);
  const idle = { tree: rerunOn, rerunOn, proofs: [], outputs: [], changedSinceReview: [] };
  const risky = unclearedRisks(
    handle,
    jobs.map(({ argv }) => argv),
  );
  const driftBefore = await findDrift(handle, rerunOn);
  if (driftBefore || risky.length > 0) return { ...idle, drift: driftBefore, risky: driftBefore ? [] : risky };

  const { after: tree, proofs, outputs } = await prove(handle, setting, rerunOn, jobs);
  const drift = await findDrift(handle, tree);
  const mayFinish = !drift && proofs.every((proof) => isAcceptable(run, proof));
  const reviewed = [...new Set(finalReviews(run).flatMap((step) => step.tree ?? []))];
  return {
    tree,
    rerunOn,
    proofs,
    outputs,
    risky: [],
    drift,
    comparison: mayFinish ? await compareTests(handle, setting, tree, proofs) : undefined,
    changedSinceReview: await changesSince(handle, reviewed, rerunOn),
  };
}

async function changesSince({ workspace }: RunHandle, trees: TreeId[], tree: TreeId): Promise<string[]> {
  const changes = await Promise.all(trees.map((from) => workspace.changes(from, tree)));
  return [...new Set(changes.flat().map(({ path }) => path))];
}
