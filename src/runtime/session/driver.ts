import { describeError } from '../../engine/errors.ts';
import type { Run } from '../../engine/run.ts';
import { drive, hasOwnWork, withTurnToCheck } from '../checks/drive.ts';
import { hasMeasuringDue, measureAhead } from '../checks/measure.ts';
import type { ProofSetting } from '../checks/prover.ts';
import type { Follower } from '../follower.ts';
import type { WriteTracker } from '../guard/write-tracker.ts';

/** Starts steplamp's own work on the live run whenever some is due. */
export class Driver {
  /** What stopped the latest drive. */
  failure?: unknown;
  private running?: Promise<void>;
  private lastDriven?: Run;

  constructor(
    private readonly follower: Follower,
    private readonly writes: WriteTracker,
    private readonly setting: ProofSetting,
  ) {
    follower.onChange(() => follower.attempt('due', () => this.startIfDue()));
  }

  get isBusy(): boolean {
    return this.running !== undefined;
  }

  /** Resolves once nothing is left for steplamp to do, or it has failed. */
  async settle(): Promise<void> {
    if (this.failure) this.lastDriven = undefined;
    for (this.startIfDue(); this.running; this.startIfDue()) await this.running;
  }

  private startIfDue(): void {
    const { follower } = this;
    const handle = follower.live;
    if (!handle || this.running || handle.run === this.lastDriven || follower.store.state().halt) return;
    const { run } = handle;
    if (!hasOwnWork(run) && !hasMeasuringDue(run) && !(run.directive && run.gates.length > 0)) return;
    this.running = this.writes
      .flush()
      .then(() => withTurnToCheck(handle, () => drive(handle, this.setting)))
      .then(() => measureAhead(handle, this.setting))
      .then(
        () => this.finish(undefined),
        (error: unknown) => this.finish(error),
      );
  }

  private finish(failure: unknown): void {
    const { follower } = this;
    this.running = undefined;
    this.failure = failure;
    if (failure) follower.problems.set('drive', describeError(failure));
    else follower.problems.delete('drive');
    // A failure is tried again only once something has changed; work that a halt or a late change left is not lost.
    follower.attempt('due', () => {
      const run = follower.live?.run;
      this.lastDriven = run && (failure || !hasOwnWork(run)) ? run : undefined;
    });
    follower.changed();
  }
}
