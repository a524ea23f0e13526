import { Refusal } from '../engine/errors.ts';
import type { ProjectState } from '../engine/project-state.ts';
import type { Actor } from '../engine/stamp.ts';
import { clip, oneLine } from '../engine/text.ts';
import { redact } from '../judge/redact.ts';
import type { Follower } from '../runtime/follower.ts';
import type { Host } from '../terminal/host.ts';

type Halt = NonNullable<ProjectState['halt']>;

/** Keeps this app's processes frozen for exactly as long as the project is halted. */
export class HaltKeeper {
  /** The turn was cancelled, and Claude runs again but may only read. */
  readOnly = false;
  /** Holds even when the latch cannot be written or read. */
  current?: Halt;
  private isLatched = false;
  private freezes = 0;

  constructor(
    private readonly follower: Follower,
    private readonly processes: Pick<Host, 'freeze' | 'thaw' | 'cancelTurn'>,
  ) {
    follower.onChange(() => this.follow());
  }

  halt(by: Actor, why: string): void {
    const reason = clip(oneLine(redact(why)), 1000);
    this.processes.freeze();
    this.freezes++;
    this.readOnly = false;
    this.current ??= { reason, by, at: Date.now() };
    this.follower.attempt('halt', () => {
      this.follower.store.issue(by, { type: 'halt', reason });
      this.isLatched = true;
    });
    this.follower.changed();
  }

  release(): void {
    if (!this.current) throw new Refusal('Nothing is halted.');
    if (this.isLatched) this.follower.store.issue('person', { type: 'release' });
    this.follower.problems.delete('halt');
    this.thaw();
    this.follower.changed();
  }

  async cancelTurn(): Promise<void> {
    if (!this.current) throw new Refusal('Nothing is halted.');
    const { freezes } = this;
    await this.processes.cancelTurn();
    // Only now, so that no held call is answered before the Esc has dropped it.
    this.readOnly = this.current !== undefined && this.freezes === freezes;
    this.follower.changed();
  }

  /** Acts on a halt or release that another process wrote. */
  follow(): void {
    this.follower.attempt('latch', () => {
      const { halt } = this.follower.store.state();
      if (halt && !this.current) this.processes.freeze();
      if (halt) {
        this.current = halt;
        this.isLatched = true;
      } else if (this.isLatched) this.thaw();
    });
  }

  private thaw(): void {
    this.current = undefined;
    this.isLatched = false;
    this.readOnly = false;
    this.processes.thaw();
  }
}
