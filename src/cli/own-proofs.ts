import type { Store } from '../store/store.ts';
import { withOwnProcesses } from '../supervisor/own-processes.ts';
import type { ProofSetting } from '../supervisor/prover.ts';
import { MARKER_VARIABLE } from '../terminal/process-table.ts';

const HALT_POLL_MS = 20;

/** Runs proofs from the command line, where no app is there to freeze them on a halt. */
export function withOwnProofs<Result>(store: Store, work: (setting: ProofSetting) => Promise<Result>): Promise<Result> {
  return withOwnProcesses(store, async (processes, marker) => {
    let isFrozen = false;
    const poll = setInterval(() => {
      if (isFrozen === (store.state().halt !== undefined)) return;
      isFrozen = !isFrozen;
      if (isFrozen) processes.freeze();
      else processes.thaw();
    }, HALT_POLL_MS);
    const env = { ...(store.env as Record<string, string>), [MARKER_VARIABLE]: marker };
    return work({ env, isPaused: () => isFrozen, onSpawn: processes.add }).finally(() => clearInterval(poll));
  });
}
