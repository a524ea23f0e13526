import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { describeError, Refusal } from '../engine/errors.ts';
import type { Actor } from '../engine/stamp.ts';
import { isLive } from '../engine/steps.ts';
import { claim, isRunning } from '../store/claim.ts';
import { prepareRunsDir } from '../store/project.ts';
import type { Store } from '../store/store.ts';
import { DiskWatcher, type Watched } from './disk-watcher.ts';
import { refuseToShedManifest } from './runs/foreground.ts';
import type { ProjectSetup } from './runs/project-setup.ts';
import { noticeEdits } from './runs/run-files.ts';
import { RunHandle } from './runs/run-handle.ts';

/** Keeps up with the project's state on disk, whoever changes it, and holds the right to drive its foreground run. */
export class Follower {
  readonly store: Store;
  /** Failures that stay on screen until their source clears them. */
  readonly problems = new Map<string, string>();
  /** The process that drives the foreground run, if this one wanted to and could not. */
  rival?: number;
  private handle?: RunHandle;
  private releaseRun?: () => void;
  private readonly listeners = new Set<() => void>();
  private readonly extraWatches = new Map<string, Watched[]>();
  private readonly watcher = new DiskWatcher(() => this.changed());
  private isRefreshDue = false;
  private isClosed = false;

  constructor(
    readonly setup: ProjectSetup,
    private readonly drives: boolean,
  ) {
    this.store = setup.store;
    prepareRunsDir(this.store.project);
    this.changed();
  }

  /** The foreground run, unless another steplamp has it and this one would have driven it. */
  get shown(): RunHandle | undefined {
    this.followForeground();
    return this.rival === undefined ? this.handle : undefined;
  }

  get driven(): RunHandle | undefined {
    const handle = this.shown;
    if (!handle || !this.releaseRun) return undefined;
    handle.journal.read();
    return handle.journal.isForeign ? undefined : handle;
  }

  /** The run that holds Claude now. */
  get live(): RunHandle | undefined {
    const handle = this.driven;
    return handle && isLive(handle.run) ? handle : undefined;
  }

  /** Makes a run the foreground one. It is claimed first, or another open steplamp would pick it up. */
  async bringForward(actor: Actor, make: () => RunHandle | Promise<RunHandle>): Promise<RunHandle> {
    refuseToShedManifest(this.store, actor);
    this.followForeground();
    if (this.hasLiveRival && this.handle && isLive(this.handle.run)) {
      throw new Refusal(
        `Another steplamp (process ${this.rival}) is driving ${this.handle.id} in this project. Use that one, or follow it with: steplamp watch`,
      );
    }
    const handle = await make();
    if (handle.id !== this.handle?.id || this.rival !== undefined) this.take(handle);
    this.store.issue(actor, { type: 'foreground', run: handle.id });
    return handle;
  }

  onChange(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Call after anything that listeners may care about. Calls in one tick count once. */
  changed(): void {
    if (this.isRefreshDue) return;
    this.isRefreshDue = true;
    setImmediate(() => this.refresh());
  }

  watchAlso(name: string, watched: Watched[]): void {
    this.extraWatches.set(name, watched);
  }

  /** Resolves with the first defined result of `check`, which is tried after every change. */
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
      };
      const stop = this.onChange(look);
      signal?.addEventListener('abort', look, { once: true });
      look();
    });
  }

  /** Runs `work`, and shows its failure under `source` until it next succeeds. */
  attempt(source: string, work: () => void): void {
    try {
      work();
      this.problems.delete(source);
    } catch (error) {
      this.problems.set(source, describeError(error));
    }
  }

  close(): void {
    this.isClosed = true;
    this.releaseRun?.();
    this.releaseRun = undefined;
    this.watcher.watch([]);
  }

  private refresh(): void {
    this.isRefreshDue = false;
    if (this.isClosed) return;
    this.attempt('state', () => {
      const handle = this.live;
      if (handle) noticeEdits(handle);
    });
    for (const listener of [...this.listeners]) listener();
    if (!this.isClosed) this.watcher.watch([...this.ownWatches(), ...[...this.extraWatches.values()].flat()]);
  }

  private get hasLiveRival(): boolean {
    return this.rival !== undefined && isRunning(this.rival);
  }

  private ownWatches(): Watched[] {
    const watches: Watched[] = [{ folder: this.store.project.runsDir, only: ['project.jsonl'] }];
    if (!this.handle) return watches;
    const source = this.problems.has('state') ? undefined : this.live?.run.manifestSource?.path;
    return [
      ...watches,
      { folder: this.handle.dir },
      ...(source ? [{ folder: dirname(source), only: [basename(source)] }] : []),
    ];
  }

  private followForeground(): void {
    const { foreground } = this.store.state();
    if (foreground === this.handle?.id) return;
    const handle = foreground === undefined ? undefined : new RunHandle(this.setup, foreground);
    // A Claude that was opened without the run must not snatch the next one from the steplamp that has it.
    if (this.hasLiveRival) this.handle = handle;
    else this.take(handle);
  }

  private take(handle: RunHandle | undefined): void {
    this.releaseRun?.();
    this.releaseRun = undefined;
    this.rival = undefined;
    this.handle = undefined;
    if (handle && this.drives && existsSync(handle.dir)) {
      const turn = claim(this.store.driverClaim(handle.id));
      if (turn.held) this.releaseRun = turn.release;
      else this.rival = turn.holder;
    }
    this.handle = handle;
    this.changed();
  }
}
