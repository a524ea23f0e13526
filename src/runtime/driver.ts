import { describeError } from '../engine/errors.ts';
import type { Run } from '../engine/run.ts';
import { isLive } from '../engine/steps.ts';
import { Observed } from './changes.ts';
import type { Checkout } from './checkout.ts';
import { drive, hasOwnWork, withTurnToCheck } from './checks/drive.ts';
import { hasMeasuringDue, measureAhead } from './checks/measure.ts';
import type { ProofSetting } from './checks/prover.ts';
import type { WriteTracker } from './guard/write-tracker.ts';
import type { RunHandle } from './runs/run-handle.ts';

/** Starts steplamp's own work on a run whenever some is due. */
export class Driver {
  private readonly state: Observed<{ running?: Promise<void>; measuring?: Promise<void>; failure?: unknown }>;
  private lastDriven?: Run;

  constructor(
    private readonly handle: RunHandle,
    private readonly checkout: Pick<Checkout, 'changes' | 'problems' | 'driven'>,
    private readonly writes: WriteTracker,
    private readonly setting: ProofSetting,
  ) {
    this.state = new Observed(checkout.changes, {});
  }

  get isBusy(): boolean {
    return this.state.now.running !== undefined;
  }

  /** True while the starting checks or the test comparison run in the background. Only workers that write must wait. */
  get isMeasuring(): boolean {
    return this.state.now.measuring !== undefined;
  }

  /** The error that stopped the latest `drive`, if any. */
  get failure(): unknown {
    return this.state.now.failure;
  }

  /** Resolves once nothing is left for steplamp to do, or it has failed, or `isEnough` holds. */
  async settle(isEnough: () => boolean = () => false): Promise<void> {
    if (this.failure) this.lastDriven = undefined;
    await this.checkout.changes.until(() => {
      this.startIfDue();
      return !this.isBusy || isEnough() || undefined;
    });
  }

  startIfDue(): void {
    const { handle } = this;
    if (this.checkout.driven !== handle || handle.store.state().halt) return;
    const { run } = handle;
    if (!isLive(run) || run === this.lastDriven) return;
    if (!this.isMeasuring && hasMeasuringDue(run)) this.measure();
    if (this.isBusy || (!hasOwnWork(run) && !(run.directive && run.gates.length > 0))) return;
    const running = this.writes
      .flush()
      .then(() => withTurnToCheck(handle, () => drive(handle, this.setting)))
      .then(
        () => this.finish({ running: undefined }, undefined),
        (error: unknown) => this.finish({ running: undefined }, error),
      );
    this.state.set({ running });
  }

  private measure(): void {
    const measuring = this.writes
      .flush()
      .then(() => measureAhead(this.handle, this.setting))
      .then(
        () => this.finish({ measuring: undefined }, undefined),
        (error: unknown) => this.finish({ measuring: undefined }, error),
      );
    this.state.set({ measuring });
  }

  private finish(ended: { running: undefined } | { measuring: undefined }, failure: unknown): void {
    const { problems, driven } = this.checkout;
    this.state.set({ ...ended, failure });
    if (driven !== this.handle) return;
    problems.set('drive', failure ? describeError(failure) : undefined);
    // After a failure, wait for the run to change before trying again. Work that is still due, as after a halt, goes on.
    problems.attempt('due', () => {
      const { run } = this.handle;
      this.lastDriven = failure || !(hasOwnWork(run) || hasMeasuringDue(run)) ? run : undefined;
    });
  }
}
