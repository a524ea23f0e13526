import type { Run } from '../../engine/run.ts';
import type { Store } from '../../store/store.ts';
import { type Mem0Settings, readMem0State, searchFor } from './state.ts';

const RETRY_MS = 15_000;

/** Talks to Mem0 in the background, one exchange at a time. Nothing waits for it, and it never throws. */
export class Mem0Forwarder {
  private isWanted = false;
  /** The run's task, until Mem0 has been searched for it. */
  private query?: string;
  private seen?: string;
  private isBusy = false;
  private retry?: NodeJS.Timeout;

  constructor(
    private readonly store: Store,
    private readonly settings: Mem0Settings,
    /** What has not been sent by then goes with the next run. */
    private readonly closing: AbortSignal,
  ) {}

  /** Call whenever the run has changed. The first call also searches Mem0 for the run's task. */
  follow({ goal, instructions, decisions, notes, refusedCalls, flaky, steps, ended }: Run): void {
    const withdrawn = instructions.filter(({ isWithdrawn }) => isWithdrawn);
    const finished = steps.filter(({ phase }) => phase === 'ended');
    const lists = [instructions, withdrawn, decisions, notes, flaky, finished];
    const seen = `${lists.map(({ length }) => length)} ${refusedCalls} ${ended}`;
    if (this.seen === undefined) this.query = goal;
    if (seen !== this.seen) this.request();
    this.seen = seen;
  }

  private request(): void {
    this.isWanted = true;
    if (!this.isBusy) void this.work();
  }

  private async work(): Promise<void> {
    this.isBusy = true;
    while (this.isWanted && !this.closing.aborted) {
      this.isWanted = false;
      clearTimeout(this.retry);
      const isBehind = await this.exchange().catch(() => true);
      if (isBehind) this.retry = setTimeout(() => this.request(), RETRY_MS).unref();
    }
    this.isBusy = false;
  }

  /** Resolves to whether something is left to do. */
  private async exchange(): Promise<boolean> {
    const { store, settings, closing, query } = this;
    const { syncMem0 } = await import('./sync.ts');
    const problem = await syncMem0(store, settings, closing, query);
    if (query && searchFor(readMem0State(store, settings), query)) this.query = undefined;
    return problem !== undefined;
  }
}
