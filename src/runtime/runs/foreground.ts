import { CHAIN } from '../../engine/chain.ts';
import { Refusal } from '../../engine/errors.ts';
import type { Actor } from '../../engine/stamp.ts';
import { isLive } from '../../engine/steps.ts';
import type { Store } from '../../store/store.ts';

/** Refuses to let Claude move a scoped run out of the foreground, which would free it from the scope. */
export function refuseToShedManifest(store: Store, actor: Actor): void {
  const { foreground } = store.state();
  if (actor === 'person' || foreground === undefined) return;
  const run = store.readRun(foreground);
  // This covers runs signed with another key too, since Claude could make any run look like that by changing HOME.
  if (isLive(run) && (run.manifest || run.pipeline !== CHAIN)) {
    throw new Refusal(
      `The run ${foreground} is under way, and only a person can set it aside. Finish it, or park the new idea with a note.`,
    );
  }
}

export function refuseWhileHalted(store: Store): void {
  const { halt } = store.state();
  if (halt) throw new Refusal(`The project is halted: ${halt.reason}. A person can go on with: steplamp release`);
}
