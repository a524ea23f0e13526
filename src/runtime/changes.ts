import { describeError, isDiskFault } from '../engine/errors.ts';

/**
 * Tells listeners that something may have changed. Only the sources of state call `notify`: the journals, the disk
 * watcher, and the classes below. Code that changes state through those need not call it.
 */
export class Changes {
  private readonly listeners = new Set<() => void>();
  private isDue = false;

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Several calls in one tick notify the listeners once. */
  readonly notify = (): void => {
    if (this.isDue) return;
    this.isDue = true;
    setImmediate(() => {
      this.isDue = false;
      for (const listener of [...this.listeners]) if (this.listeners.has(listener)) listener();
    });
  };

  /** Resolves with the first defined result of `check`, which is tried now and after every change. */
  until<Value>(check: () => Value | undefined, signal?: AbortSignal): Promise<Value> {
    return new Promise((resolve, reject) => {
      const look = (): void => {
        try {
          signal?.throwIfAborted();
          const value = check();
          if (value === undefined) return;
          resolve(value);
        } catch (error) {
          reject(error);
        }
        stop();
        signal?.removeEventListener('abort', look);
      };
      const stop = this.subscribe(look);
      signal?.addEventListener('abort', look, { once: true });
      look();
    });
  }

  /** Waits until `holds` is true. Returns undefined if it already is, so that the usual case allocates no promise. */
  waitFor(holds: () => boolean, signal: () => AbortSignal): Promise<true> | undefined {
    return holds() ? undefined : this.until(() => holds() || undefined, signal());
  }

  close(): void {
    this.listeners.clear();
  }
}

/** State in memory whose every change is announced. */
export class Observed<State extends object> {
  constructor(
    private readonly changes: Pick<Changes, 'notify'>,
    private state: State,
  ) {}

  get now(): Readonly<State> {
    return this.state;
  }

  set(fields: Partial<State>): void {
    if (Object.entries(fields).every(([key, value]) => this.state[key as keyof State] === value)) return;
    this.state = { ...this.state, ...fields };
    this.changes.notify();
  }
}

/** Failures that stay on screen until their source clears them. */
export class Problems {
  private readonly bySource = new Map<string, string>();

  constructor(private readonly changes: Pick<Changes, 'notify'>) {}

  get first(): string | undefined {
    return this.bySource.values().next().value;
  }

  get diskFault(): string | undefined {
    return [...this.bySource.values()].find(isDiskFault);
  }

  get(source: string): string | undefined {
    return this.bySource.get(source);
  }

  /** Without a message, the source's problem is cleared. */
  set(source: string, message: string | undefined): void {
    if (this.bySource.get(source) === message) return;
    if (message === undefined) this.bySource.delete(source);
    else this.bySource.set(source, message);
    this.changes.notify();
  }

  /** Runs `work`, and shows its failure until it next succeeds. */
  attempt(source: string, work: () => void): void {
    try {
      work();
      this.set(source, undefined);
    } catch (error) {
      this.set(source, describeError(error));
    }
  }
}
