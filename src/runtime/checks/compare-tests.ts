import type { Comparison, TreeId } from '../../engine/evidence.ts';
import { vouchingCommands } from '../../engine/proofs.ts';
import type { ProofRecord } from '../../engine/run.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { ProofSetting } from './prover.ts';
import { weakenedSincePins } from './weakened.ts';

/** Compares the tests at `tree` with those that were approved. `fresh` are results that the journal does not have yet. */
export async function compareTests(
  handle: RunHandle,
  _setting: ProofSetting,
  tree: TreeId,
  fresh: ProofRecord[] = [],
): Promise<Comparison> {
  const modified = (await weakenedSincePins(handle, tree)).map(({ path }) => path);
  return {
    tree,
    provenOn: fresh[0]?.tree ?? tree,
    fixed: [],
    broken: [],
    gone: [],
    changedTests: modified,
    modified,
    uncommitted: [],
    testAware: [],
    doubted: modified.length > 0 ? vouchingCommands(handle.run) : [],
  };
}
