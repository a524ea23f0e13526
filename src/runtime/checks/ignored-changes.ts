import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TreeId } from '../../engine/evidence.ts';
import { PRIVATE_FILE, readText } from '../../store/files.ts';
import { statOf } from '../../workspace/disk.ts';
import type { DiskChange } from '../../workspace/snapshot/full-history.ts';
import {
  holdsSecrets,
  isGenerated,
  isIdeSetting,
  isLog,
  mayBeIrreplaceable,
} from '../../workspace/snapshot/ignored-kinds.ts';
import type { RunHandle } from '../runs/run-handle.ts';

export interface RunChange extends DiskChange {
  /** A change to an ignored file that lost nothing, or that this project's tests or servers make all the time. */
  isRoutine?: true;
}

/** Lists the ignored files that are known to be rewritten all the time, one JSON string a line. */
const ROUTINE_FILE = '.routine-files';
const SQLITE_SIDE_FILE = /-(?:wal|journal)$/;

/**
 * What changed between two snapshots, ignored files included. Ignored build output is left out, unless one of Claude's
 * calls named it: those in `named`, or any earlier one. The deletion of what a tool may not be able to write again
 * is kept, so that a rewind brings it back.
 */
export async function runChanges(
  handle: RunHandle,
  from: TreeId,
  to: TreeId,
  named: readonly string[] = [],
): Promise<RunChange[]> {
  const { workspace, run, scope } = handle;
  const all = await workspace.withIgnored.changes(from, to);
  if (!all.some(({ isIgnored }) => isIgnored)) return all;
  const { root } = workspace;
  const known = new Set([...run.knownWrites, ...named]);
  const routineFiles = readRoutineFiles(handle);
  // `rm test.db` names a file too, and is no reason to ask.
  const isWritten = ({ path, kind }: DiskChange): boolean => known.has(path) && kind !== 'deleted';
  const isLost = ({ path, kind }: DiskChange): boolean => kind === 'deleted' && mayBeIrreplaceable(path);
  const changes = all.filter(
    (change) => !change.isIgnored || isWritten(change) || isLost(change) || !isGenerated(root, change.path),
  );

  function isRoutine({ path, kind }: DiskChange): boolean {
    if (isGenerated(root, path)) return kind !== 'deleted' || !isIdeSetting(path);
    if (scope?.standingOf(path) === 'forbidden') return false;
    if (kind === 'added') return true;
    if (kind === 'deleted') return SQLITE_SIDE_FILE.test(path);
    const isEmptied = statOf(join(root, path))?.size === 0n && !SQLITE_SIDE_FILE.test(path);
    return (isLog(path) || routineFiles.has(databaseOf(path))) && !known.has(path) && !isEmptied;
  }

  // A database is whole only with its side files, so they are asked about and restored together.
  const notable = new Set(changes.flatMap((each) => (each.isIgnored && !isRoutine(each) ? databaseOf(each.path) : [])));
  return changes.map((change) =>
    change.isIgnored && !notable.has(databaseOf(change.path)) ? { ...change, isRoutine: true } : change,
  );
}

/** Whether a change is allowed, by the scope or as routine. */
export function isInScope({ scope }: RunHandle, { path, isRoutine }: RunChange): boolean {
  return !scope || isRoutine === true || scope.standingOf(path) === 'allowed';
}

/**
 * Remembers, for all later runs, that the ignored files among `changes` are rewritten in ordinary use. Deleting or
 * emptying one is still asked about, and so is any change to a file of secrets.
 */
export function noteRoutine(handle: RunHandle, changes: readonly DiskChange[]): void {
  const known = readRoutineFiles(handle);
  const paths = changes
    .filter(
      ({ path, kind, isIgnored }) => isIgnored && kind === 'modified' && !holdsSecrets(handle.workspace.root, path),
    )
    .map(({ path }) => databaseOf(path))
    .filter((path) => !known.has(path));
  if (paths.length > 0)
    appendFileSync(routineFileOf(handle), paths.map((path) => `${JSON.stringify(path)}\n`).join(''), {
      mode: PRIVATE_FILE,
    });
}

/** What a check does to ignored data is the run's doing, so a rewind of its step takes that back too. */
export async function recordIgnoredWrites(handle: RunHandle, step: string, from: TreeId, to: TreeId): Promise<void> {
  const paths = (await runChanges(handle, from, to)).flatMap(({ path, isIgnored }) => (isIgnored ? path : []));
  if (paths.length > 0 && handle.run.steps.some(({ id, phase }) => id === step && phase !== 'queued'))
    handle.issue('steplamp', { type: 'record-writes', step, edit: { from, to, paths }, known: [], strays: [] });
}

function databaseOf(path: string): string {
  return path.replace(SQLITE_SIDE_FILE, '');
}

function readRoutineFiles(handle: RunHandle): { has(path: string): boolean } {
  const lines = new Set(readText(routineFileOf(handle))?.split('\n'));
  return { has: (path) => lines.has(JSON.stringify(path)) };
}

function routineFileOf({ store }: RunHandle): string {
  return join(store.project.runsDir, ROUTINE_FILE);
}
