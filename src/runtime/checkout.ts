import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { Refusal } from '../engine/errors.ts';
import type { Actor } from '../engine/stamp.ts';
import { isLive } from '../engine/steps.ts';
import { claim, isRunning } from '../store/claim.ts';
import { prepareRunsDir } from '../store/project.ts';
import type { Store } from '../store/store.ts';
import { Changes, Problems } from './changes.ts';
import { DiskWatcher, type Watched } from './disk-watcher.ts';
import { refuseToShedManifest } from './runs/foreground.ts';
import type { ProjectSetup } from './runs/project-setup.ts';
import { noticeEdits } from './runs/run-files.ts';
import { RunHandle } from './runs/run-handle.ts';

/** One working tree: follows its state on disk, whoever changes it, and holds the lock on its foreground run. */
export class Checkout {
  readonly store: Store;
  readonly changes = new Changes();
  readonly problems = new Problems(this.changes);
  /** The foreground run, if this process holds its lock and may run it. */
  driven?: RunHandle;
  /** The process that holds the lock, if this one wanted it and could not have it. */
  lockHolder?: number;
  /** Called as soon as `driven` changes. */
  onDriven: (handle: RunHandle | undefined) => void = () => {};
  private foreground?: RunHandle;
  private unlock?: () => void;
  private readonly extraWatches = new Map<string, Watched[]>();
  private readonly watcher = new DiskWatcher(this.changes.notify);

  constructor(
    readonly setup: ProjectSetup,
    private readonly takesLock: boolean,
  ) {
    this.store = setup.store;
    prepareRunsDir(this.store.project);
    this.store.onWrite(this.changes.notify);
    this.changes.subscribe(() => this.refresh());
    this.problems.attempt('state', () => this.sync());
    this.changes.notify();
  }

  /** The foreground run to show. Undefined if this process wanted its lock and another steplamp holds it. */
  get shown(): RunHandle | undefined {
    return this.lockHolder === undefined ? this.foreground : undefined;
  }

  /** The driven run, unless it is parked or over. */
  get live(): RunHandle | undefined {
    return this.driven && isLive(this.driven.run) ? this.driven : undefined;
  }

  /** Catches up with the journal now, rather than when the watcher fires. Throws if it cannot be read. */
  sync(): void {
    const { foreground } = this.store.state();
    if (foreground !== this.foreground?.id) {
      const handle = foreground === undefined ? undefined : new RunHandle(this.setup, foreground);
      // While another steplamp holds the lock, the next foreground run is left to it too.
      if (this.isLockedByOther) this.foreground = handle;
      else this.lock(handle);
    }
    const locked = this.unlock && this.foreground;
    locked?.journal.read();
    this.setDriven(locked?.journal.isForeign ? undefined : locked);
  }

  /** Makes a run the foreground one. It is locked first, or another open steplamp would pick it up. */
  async bringForward(actor: Actor, make: () => RunHandle | Promise<RunHandle>): Promise<RunHandle> {
    refuseToShedManifest(this.store, actor);
    this.problems.attempt('state', () => this.sync());
    if (this.isLockedByOther && this.foreground && isLive(this.foreground.run)) {
      throw new Refusal(
        `Another steplamp (process ${this.lockHolder}) is driving ${this.foreground.id} in this project. Use that one, or follow it with: steplamp watch`,
      );
    }
    const handle = await make();
    if (handle.id !== this.foreground?.id || this.lockHolder !== undefined) this.lock(handle);
    this.store.issue(actor, { type: 'foreground', run: handle.id });
    this.sync();
    return handle;
  }

  watchAlso(name: string, watched: Watched[]): void {
    this.extraWatches.set(name, watched);
  }

  close(): void {
    this.changes.close();
    this.unlock?.();
    this.unlock = undefined;
    this.watcher.watch([]);
  }

  private get isLockedByOther(): boolean {
    return this.lockHolder !== undefined && isRunning(this.lockHolder);
  }

  private refresh(): void {
    let source: string | undefined;
    this.problems.attempt('state', () => {
      this.sync();
      if (this.live) noticeEdits(this.live);
      source = this.live?.run.manifestSource?.path;
    });
    this.watcher.watch([
      { folder: this.store.project.runsDir, only: this.store.stateFiles },
      ...(this.foreground ? [{ folder: this.foreground.dir }] : []),
      ...(source ? [{ folder: dirname(source), only: [basename(source)] }] : []),
      ...[...this.extraWatches.values()].flat(),
    ]);
  }

  private lock(handle: RunHandle | undefined): void {
    this.setDriven(undefined);
    this.unlock?.();
    this.unlock = undefined;
    this.lockHolder = undefined;
    if (handle && this.takesLock && existsSync(handle.dir)) {
      const turn = claim(this.store.driverClaim(handle.id));
      if (turn.held) this.unlock = turn.release;
      else this.lockHolder = turn.holder;
    }
    this.foreground = handle;
    this.changes.notify();
  }

  private setDriven(handle: RunHandle | undefined): void {
    if (handle === this.driven) return;
    this.driven = handle;
    this.onDriven(handle);
  }
}
