import { Refusal } from '../engine/errors.ts';
import type { ProjectState } from '../engine/project-state.ts';
import type { Actor } from '../engine/stamp.ts';
import { clip, oneLine } from '../engine/text.ts';
import type { Host } from '../terminal/host.ts';
import { Changes, Observed } from './changes.ts';
import type { Checkout } from './checkout.ts';

type Halt = NonNullable<ProjectState['halt']>;

/** Keeps this app's processes frozen for exactly as long as the project is halted. One serves all of its runs. */
export class HaltKeeper {
  readonly changes = new Changes();
  private readonly state = new Observed<{ halt?: Halt; readOnly: boolean }>(this.changes, { readOnly: false });
  private isLatched = false;
  private freezes = 0;

  constructor(
    private readonly checkout: Pick<Checkout, 'store' | 'changes' | 'problems'>,
    private readonly processes: Pick<Host, 'freeze' | 'thaw' | 'cancelTurn'>,
  ) {
    checkout.changes.subscribe(() => this.follow());
    this.changes.subscribe(checkout.changes.notify);
  }

  /** Keeps the halt even when the journal cannot be written or read. */
  get current(): Halt | undefined {
    return this.state.now.halt;
  }

  /** The turn was cancelled, and Claude runs again but may only read. */
  get readOnly(): boolean {
    return this.state.now.readOnly;
  }

  halt(by: Actor, why: string): void {
    const reason = clip(oneLine(why), 1000);
    this.processes.freeze();
    this.freezes++;
    this.state.set({ readOnly: false, halt: this.current ?? { reason, by, at: Date.now() } });
    this.checkout.problems.attempt('halt', () => {
      this.checkout.store.issue(by, { type: 'halt', reason });
      this.isLatched = true;
    });
  }

  release(): void {
    if (!this.current) throw new Refusal('Nothing is halted.');
    if (this.isLatched) this.checkout.store.issue('person', { type: 'release' });
    this.checkout.problems.set('halt', undefined);
    this.thaw();
  }

  async cancelTurn(): Promise<void> {
    if (!this.current) throw new Refusal('Nothing is halted.');
    const { freezes } = this;
    await this.processes.cancelTurn();
    // Set only after the Esc has been sent, so that a held call is cancelled before it can be answered.
    this.state.set({ readOnly: this.current !== undefined && this.freezes === freezes });
  }

  /** Acts on a halt or release that another process wrote. */
  follow(): void {
    this.checkout.problems.attempt('latch', () => {
      const { halt } = this.checkout.store.state();
      if (halt && !this.current) this.processes.freeze();
      if (halt) {
        if (halt.at !== this.current?.at) this.state.set({ halt });
        this.isLatched = true;
      } else if (this.isLatched) this.thaw();
    });
  }

  private thaw(): void {
    this.isLatched = false;
    this.state.set({ halt: undefined, readOnly: false });
    this.processes.thaw();
  }
}
