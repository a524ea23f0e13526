import type { Run } from '../../engine/run.ts';
import type { Ruling } from '../../judge/ruling.ts';

/**
 * The branches and pull requests that the model judge has let a run push or reply to. Its answer is reused until
 * the manifest changes, the person gives an instruction, or a call is refused.
 */
export class RoutineCalls {
  private grounds = '';
  private readonly targets = new Set<string>();

  isAllowed(run: Run, { routineTargets }: Ruling): boolean {
    return this.grounds === groundsOf(run) && routineTargets?.every((target) => this.targets.has(target)) === true;
  }

  /** `run` is the run as the model judge saw it. */
  allow(run: Run, { routineTargets = [] }: Ruling): void {
    if (this.grounds !== groundsOf(run)) this.targets.clear();
    this.grounds = groundsOf(run);
    for (const target of routineTargets) this.targets.add(target);
  }
}

function groundsOf({ id, approvedManifest, instructions, refusedCalls }: Run): string {
  return JSON.stringify([id, approvedManifest?.text, instructions, refusedCalls]);
}
