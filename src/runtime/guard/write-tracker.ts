import { lstatSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describeError } from '../../engine/errors.ts';
import type { Step } from '../../engine/run.ts';
import { isLive } from '../../engine/steps.ts';
import { ifPresent } from '../../store/files.ts';
import type { Checkout } from '../checkout.ts';
import { writesBetween } from '../checks/ignored-changes.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { Limit } from './situation.ts';

interface WritingCall {
  /** The step that it works for, or nothing. */
  step: string;
  knownWrites: string[];
  /** It runs programs, which may write anywhere. */
  isShell: boolean;
  mayWrite(path: string): boolean;
  /** Called if it turns out to have changed a file. */
  onWrite?(): void;
  startedAt: number;
  isOver: boolean;
}

type Intent = Pick<WritingCall, 'knownWrites' | 'isShell' | 'onWrite'> & { step?: Step; limit?: Limit };

// A file's time comes from a coarser clock than ours.
const CLOCK_SLACK_MS = 10;

/** Compares the disk after each call that may write, and records whose each change is. */
export class WriteTracker {
  private calls: WritingCall[] = [];
  private queue: Promise<void> = Promise.resolve();
  private isWaiting = false;
  private lookedAt = 0;

  constructor(
    private readonly handle: RunHandle,
    private readonly checkout: Pick<Checkout, 'problems'>,
  ) {}

  /**
   * Whether one of `paths` was edited since the last snapshot. Such an edit must be recorded first, or a rewind would
   * undo it along with Claude's.
   */
  hasUnseenEdit(paths: string[]): boolean {
    return paths.some(
      (path) =>
        this.changedAt(path) + CLOCK_SLACK_MS >= this.lookedAt &&
        !this.calls.some(({ knownWrites }) => knownWrites.includes(path)),
    );
  }

  /** Gives the function to call when the call is over. */
  begin({ step, limit, ...known }: Intent): () => Promise<void> {
    const mayWrite = (path: string): boolean => limit?.mayWrite(path) ?? true;
    const call = { ...known, step: step?.id ?? '', mayWrite, startedAt: Date.now(), isOver: false };
    this.calls.push(call);
    return () => {
      call.isOver = true;
      return this.look();
    };
  }

  flush(): Promise<void> {
    return this.queue;
  }

  look(): Promise<void> {
    if (this.isWaiting) return this.queue;
    this.isWaiting = true;
    this.queue = this.queue.then(async () => {
      this.isWaiting = false;
      const over = this.calls.filter(({ isOver }) => isOver);
      try {
        // A call that was let through may land after its run has ended or been set aside.
        if (isLive(this.handle.run) || this.calls.length > 0) await this.attribute(this.handle);
        this.checkout.problems.set('disk', undefined);
      } catch (error) {
        this.checkout.problems.set('disk', describeError(error));
      }
      this.calls = this.calls.filter((call) => !over.includes(call));
    });
    return this.queue;
  }

  private async attribute(handle: RunHandle): Promise<void> {
    const lookedAt = Date.now();
    const from = handle.run.tree;
    const to = await handle.workspace.snapshot();
    this.lookedAt = lookedAt;
    if (to === from) return;
    const { changes, byproducts: allByproducts } = await writesBetween(
      handle,
      from,
      to,
      this.calls.flatMap(({ knownWrites }) => knownWrites),
    );
    const ignoredData = new Set(
      changes.flatMap(({ path, isIgnored, isRoutine }) => (isIgnored && !isRoutine ? path : [])),
    );
    const routine = new Set(changes.flatMap(({ path, isRoutine }) => (isRoutine ? path : [])));
    const byCall = this.byAuthor(
      changes.map(({ path }) => path),
      await handle.workspace.moves(from, to),
    );
    const byproductsByCall = this.byAuthor(allByproducts);
    const authors = new Set([...byCall.keys(), ...byproductsByCall.keys()]);
    const scope = handle.writableScope;
    const isInScope = (path: string): boolean => !scope || scope.standingOf(path) === 'allowed';
    for (const call of authors.size > 0 ? authors : [undefined]) {
      const [changed, byproducts] = [byCall.get(call) ?? [], call && byproductsByCall.get(call)];
      const known = changed.filter((path) => call?.knownWrites.includes(path));
      // Timing does not show who wrote a file. So outside its step's paths, a call is blamed only for files that it
      // named.
      const paths = changed.filter(
        (path) => known.includes(path) || (call && ignoredData.has(path)) || (call?.mayWrite(path) && isInScope(path)),
      );
      const strays = call
        ? changed.filter((path) => !call.mayWrite(path) && isInScope(path) && !routine.has(path))
        : [];
      if (changed.length > 0) call?.onWrite?.();
      handle.issue('steplamp', {
        type: 'record-writes',
        step: call?.step ?? '',
        edit: { from, to, paths, ...(byproducts && { byproducts }) },
        known,
        strays,
      });
    }
  }

  /** A file in a folder that was moved keeps its times, so it goes with the removal of its old path. */
  private byAuthor(paths: string[], moves?: Map<string, string>): Map<WritingCall | undefined, string[]> {
    const byCall = new Map<WritingCall | undefined, string[]>();
    for (const path of paths) {
      const origin = moves?.get(path);
      const call = this.authorOf(path) ?? (origin ? this.authorOf(origin) : undefined);
      byCall
        .set(call, byCall.get(call) ?? [])
        .get(call)
        ?.push(path);
    }
    return byCall;
  }

  private authorOf(path: string): WritingCall | undefined {
    const named = this.calls.findLast(({ knownWrites }) => knownWrites.includes(path));
    if (named) return named;
    const changedAt = this.changedAt(path) || this.removedBy(path);
    const running = this.calls.filter(({ isShell, startedAt }) => isShell && startedAt - CLOCK_SLACK_MS <= changedAt);
    return running.findLast((call) => call.mayWrite(path)) ?? running.at(-1);
  }

  /** The latest time at which a path can have been removed: when its folder last changed. */
  private removedBy(path: string): number {
    const folder = dirname(path);
    return this.changedAt(folder) || (folder === path ? 0 : this.removedBy(folder));
  }

  private changedAt(path: string): number {
    return ifPresent(() => lstatSync(join(this.handle.store.project.root, path)).ctimeMs) ?? 0;
  }
}
