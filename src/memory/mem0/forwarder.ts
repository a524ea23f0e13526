import type { Store } from '../../store/store.ts';
import type { Mem0Settings } from './state.ts';

const RETRY_MS = 15_000;

/** Talks to Mem0 in the background, one exchange at a time. Nothing waits for it, and no failure leaves it. */
export class Mem0Forwarder {
  private readonly closing = new AbortController();
  private wanted?: { query?: string };
  private isBusy = false;
  private retry?: NodeJS.Timeout;

  constructor(
    private readonly store: Store,
    private readonly settings: Mem0Settings,
  ) {}

  /** Call when there may be something to send. With `query`, Mem0 is searched too. */
  request(query?: string): void {
    this.wanted = { query: query ?? this.wanted?.query };
    if (!this.isBusy) void this.work();
  }

  /** What was not sent goes with the next steplamp. */
  close(): void {
    clearTimeout(this.retry);
    this.closing.abort();
  }

  private async work(): Promise<void> {
    this.isBusy = true;
    while (this.wanted && !this.closing.signal.aborted) {
      const { query } = this.wanted;
      this.wanted = undefined;
      clearTimeout(this.retry);
      const isBehind = await import('./sync.ts')
        .then(({ syncMem0 }) => syncMem0(this.store, this.settings, this.closing.signal, query))
        .catch(() => true);
      if (isBehind) this.retry = setTimeout(() => this.request(query), RETRY_MS).unref();
    }
    this.isBusy = false;
  }
}
