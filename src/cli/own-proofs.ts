import { clip, oneLine } from '../engine/text.ts';
import { showCommand } from '../judge/redact-values.ts';
import { withOwnProcesses } from '../runtime/checks/own-processes.ts';
import type { ProofSetting } from '../runtime/checks/prover.ts';
import type { AttendedSetting } from '../runtime/delivery/commit-proven.ts';
import type { Store } from '../store/store.ts';
import { MARKER_VARIABLE } from '../terminal/processes/table.ts';
import { hasTerminal, lendTerminal } from './confirm.ts';
import { printProgress } from './print.ts';

const HALT_POLL_MS = 20;

/** Runs proofs from the command line. No app is there to freeze them on a halt, so this polls for one itself. */
export function withOwnProofs<Result>(
  store: Store,
  work: (setting: AttendedSetting) => Promise<Result>,
): Promise<Result> {
  return withOwnProcesses(store, async (processes, marker) => {
    let isFrozen = false;
    const poll = setInterval(() => {
      if (isFrozen === (isHalted(store) ?? isFrozen)) return;
      isFrozen = !isFrozen;
      if (isFrozen) processes.freeze();
      else processes.thaw();
      printProgress(isFrozen ? 'Halted, so the proof is paused. Resume it with: steplamp release' : 'Released.');
    }, HALT_POLL_MS);
    const env = { ...(store.env as Record<string, string>), [MARKER_VARIABLE]: marker };
    const onRunning: ProofSetting['onRunning'] = (proof) =>
      proof &&
      printProgress(
        `Running ${clip(oneLine(showCommand(proof.argv)), 200)}${proof.purpose ? `, ${proof.purpose}` : ''}`,
      );
    return work({
      env,
      isPaused: () => isFrozen,
      onSpawn: processes.add,
      onRunning,
      lendTerminal: hasTerminal() ? lendTerminal : undefined,
    }).finally(() => clearInterval(poll));
  });
}

/** Undefined if the project's journal cannot be read. The verb reports that error at its own next read. */
function isHalted(store: Store): boolean | undefined {
  try {
    return store.state().halt !== undefined;
  } catch {
    return undefined;
  }
}
