import { join } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import type { Run } from '../../engine/run.ts';
import { claim } from '../../store/claim.ts';
import { readText, replaceFile } from '../../store/files.ts';
import { snapshotsDir } from '../../store/project.ts';
import type { Store } from '../../store/store.ts';
import { type Keep, measureStore, planPrune } from '../../workspace/snapshot/prune.ts';

const MB = 2 ** 20;
/** The space that finished runs' snapshots may take. An unfinished run keeps all of its own. */
const SNAPSHOT_BUDGET_BYTES = 128 * MB;
/** The store is pruned again once it has grown by this much. */
const GROWTH_BYTES = 32 * MB;
const SIZE_NOTE = 'pruned-size';

export interface Holdings {
  bytes: number;
  unfinished: string[];
  /** Newest first. */
  finished: string[];
}

export interface Pruning {
  freedBytes: number;
  /** Finished runs that lose even their first and last snapshot, and so their diff. */
  dropped: string[];
}

export async function holdingsOf(store: Store): Promise<Holdings> {
  const { finished, unfinished } = sortRuns(store);
  return { bytes: await measureStore(snapshotsDir(store.project)), unfinished, finished: finished.map(({ id }) => id) };
}

/** Frees all but the first and last snapshot of each finished run. With `isPreview`, it only says what that would do. */
export function pruneFinished(store: Store, { isPreview = false } = {}): Promise<Pruning> {
  return prune(store, { keepsSteps: false, isPreview, budgetBytes: SNAPSHOT_BUDGET_BYTES });
}

/** Brings the store back within its budget, oldest run first. Call it when a run starts. */
export async function pruneIfDue(store: Store, budgetBytes = SNAPSHOT_BUDGET_BYTES): Promise<void> {
  const dir = snapshotsDir(store.project);
  const afterLast = Number(readText(join(dir, SIZE_NOTE)) ?? 0);
  const isDue = (await measureStore(dir)) > Math.max(budgetBytes, afterLast + Math.min(budgetBytes, GROWTH_BYTES));
  if (isDue) await prune(store, { keepsSteps: true, isPreview: false, budgetBytes });
}

interface How {
  /** The snapshots between a finished run's first and last stay too, while they fit. */
  keepsSteps: boolean;
  isPreview: boolean;
  budgetBytes: number;
}

async function prune(store: Store, { keepsSteps, isPreview, budgetBytes }: How): Promise<Pruning> {
  const dir = snapshotsDir(store.project);
  if ((await measureStore(dir)) === 0) return { freedBytes: 0, dropped: [] };
  const turn = claim(join(dir, '.pruning'));
  if (!turn.held) throw new Refusal(`Process ${turn.holder} is pruning the snapshots already.`);
  try {
    let older: Run[] = [];
    const plan = await planPrune(dir, (): Keep => {
      const { finished, unfinished } = sortRuns(store);
      const journalOf = (id: string): string => readText(store.journalOf(id).path) ?? '';
      older = finished.slice(1);
      // The latest can still be finished or reopened, and is the one that a person may want to rewind.
      const latest = finished.slice(0, 1).map((run) => (keepsSteps ? journalOf(run.id) : endsOf(run)));
      const steps = keepsSteps ? older.map(({ id }) => journalOf(id)) : [];
      return {
        required: [...unfinished.map(journalOf), ...latest],
        optional: [...older.map(endsOf), ...steps],
        budgetBytes,
      };
    });
    if (!isPreview) {
      await plan.carryOut();
      replaceFile(join(dir, SIZE_NOTE), String(await measureStore(dir)));
    }
    return { freedBytes: plan.freedBytes, dropped: older.flatMap(({ id }, at) => (plan.kept[at] ? [] : id)) };
  } finally {
    turn.release();
  }
}

/** The snapshots that a run's diff, receipt and commit are made from. */
function endsOf({ baseline, tree, pins, earlierPins, start }: Run): string {
  return JSON.stringify([baseline, tree, pins, earlierPins, start]);
}

/** A run that cannot be read may yet be repaired, so it counts as unfinished. */
function sortRuns(store: Store): { finished: Run[]; unfinished: string[] } {
  const finished = store.runIds().flatMap((id) => {
    try {
      const run = store.readRun(id);
      return run.ended ? run : [];
    } catch {
      return [];
    }
  });
  const ids = new Set(finished.map(({ id }) => id));
  return {
    finished: finished.sort((first, second) => second.updatedAt - first.updatedAt),
    unfinished: store.runIds().filter((id) => !ids.has(id)),
  };
}

export function describeHoldings({ bytes, unfinished, finished }: Holdings): string {
  return `Snapshots take ${inMegabytes(bytes)}, for ${unfinished.length} unfinished and ${finished.length} finished runs.`;
}

export function inMegabytes(bytes: number): string {
  return `${(bytes / MB).toFixed(bytes < 10 * MB ? 1 : 0)} MB`;
}
