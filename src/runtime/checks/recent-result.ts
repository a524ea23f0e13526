import type { TreeId } from '../../engine/evidence.ts';
import { type Argv, sameCommand } from '../../engine/manifest.ts';
import type { ProofRecord } from '../../engine/run.ts';
import { isSameCode } from '../../engine/tree-id.ts';
import type { Store } from '../../store/store.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { environmentDigest, type ProofSetting } from './command-turn.ts';
import { type SavedResults, savedResults, saveResults } from './saved-results.ts';

/** A tree id does not cover installed tools, which may change, so a result is reused only for this long. */
const REUSED_FOR_MS = 24 * 60 * 60 * 1000;

/** Finds a recent result of the same command on the same files, in any run, and saves its tests in this one. */
export async function recentResult(
  handle: RunHandle,
  setting: ProofSetting,
  argv: Argv,
  tree: TreeId,
): Promise<{ dir: string; proof: ProofRecord; saved: SavedResults } | undefined> {
  const { store } = handle;
  const environment = await environmentDigest(handle, setting);
  for (const id of new Set([handle.id, ...store.runIds().sort().reverse()])) {
    const dir = store.runDir(id);
    const saved = savedResults({ dir }, argv, tree);
    const proof = saved?.environment === environment ? recordedResult(store, id, argv, tree) : undefined;
    if (!saved || proof?.outcome !== saved.outcome) continue;
    // When nothing passed, something was probably not installed, and may be by now.
    if (proof.outcome !== 'passed' && !proof.tests?.passed) continue;
    saveResults(handle, argv, tree, saved);
    return { dir, proof, saved };
  }
  return undefined;
}

function recordedResult(store: Store, id: string, argv: Argv, tree: TreeId): ProofRecord | undefined {
  try {
    if (store.journalOf(id).isForeign) return undefined;
    const { proofs, lastStartResults = [] } = store.readRun(id);
    return [...proofs, ...lastStartResults].find(
      (proof) =>
        sameCommand(proof.argv, argv) &&
        isSameCode(proof.tree, tree) &&
        Date.now() - (proof.startedAt ?? 0) < REUSED_FOR_MS,
    );
  } catch {
    // A damaged run must not stop a new one.
    return undefined;
  }
}
