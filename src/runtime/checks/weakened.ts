import type { Change, TreeId } from '../../engine/evidence.ts';
import { allCommands } from '../../engine/steps.ts';
import { weakenedProofs } from '../../workspace/pins.ts';
import type { RunHandle } from '../runs/run-handle.ts';

/** The pinned tests, and the scripts behind the run's proofs, that are no longer as they were pinned. */
export async function weakenedSincePins({ run, workspace }: RunHandle, tree: TreeId): Promise<Change[]> {
  const commands = allCommands(run);
  if (commands.length === 0) return [];
  const found = await Promise.all(run.pins.map((pin) => weakenedProofs(workspace, pin, tree, commands)));
  return [...new Map(found.flat().map((change) => [change.path, change])).values()];
}
