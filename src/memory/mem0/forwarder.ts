import type { Run } from '../../engine/run.ts';
import type { Store } from '../../store/store.ts';
import type { Mem0Settings } from './state.ts';

const RETRY_MS = 15_000;

/** Talks to Mem0 in the background, one exchange at a time. Nothing waits for it, and it never throws. */
export class Mem0Forwarder {
  private wanted?: { query?: string };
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
    if (seen !== this.seen) this.request(this.seen === undefined ? goal : undefined);
    this.seen = seen;
  }

  private request(query: string | undefined): void {
    this.wanted = { query: query ?? this.wanted?.query };
    if (!this.isBusy) void this.work();
  }

  private async work(): Promise<void> {
    this.isBusy = true;
    while (this.wanted && !this.closing.aborted) {
      const { query } = this.wanted;
      this.wanted = undefined;
      clearTimeout(this.retry);
      const isBehind = await import('./sync.ts')
        .then(({ syncMem0 }) => syncMem0(this.store, this.settings, this.closing, query))
        .catch(() => true);
      if (isBehind) this.retry = setTimeout(() => this.request(query), RETRY_MS).unref();
    }
    this.isBusy = false;
  }
}
