import { appendFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { TreeId } from '../../engine/evidence.ts';
import { START } from '../../engine/start.ts';
import { PRIVATE_FILE, readText } from '../../store/files.ts';
import { statOf } from '../../workspace/disk.ts';
import { contentOf, growsInto } from '../../workspace/file-version.ts';
import type { DiskChange } from '../../workspace/snapshot/full-history.ts';
import {
  holdsSecrets,
  isEditorState,
  isGenerated,
  isIdeSetting,
  isLog,
  kindOf,
} from '../../workspace/snapshot/ignored-kinds.ts';
import { isOpening } from '../../workspace/snapshot/rights-markers.ts';
import type { RunHandle } from '../runs/run-handle.ts';

export interface RunChange extends DiskChange {
  /** A change to an ignored file that lost nothing, or that this project's tests or servers make all the time. */
  isRoutine?: true;
}

/** Lists the ignored files that are known to be rewritten all the time, one JSON string a line. */
const ROUTINE_FILE = '.routine-files';
const SQLITE_SIDE_FILE = /-(?:wal|journal)$/;

/**
 * What changed between two snapshots, ignored files included. Ignored build output is left out, unless a call of
 * Claude's named it. Its deletion is always included, since it may have been a person's work.
 */
export async function runChanges(handle: RunHandle, from: TreeId, to: TreeId): Promise<RunChange[]> {
  return runChangesAmong(handle, await handle.workspace.withIgnored.changes(from, to), []);
}

/** `runChanges` and the byproducts. `named` are the files that calls in flight have named. */
export async function writesBetween(
  handle: RunHandle,
  from: TreeId,
  to: TreeId,
  named: readonly string[] = [],
): Promise<{ changes: RunChange[]; byproducts: string[] }> {
  const seen = await handle.workspace.withIgnored.changes(from, to);
  return { changes: runChangesAmong(handle, seen, named), byproducts: await byproductsAmong(handle, seen, from, to) };
}

function runChangesAmong(handle: RunHandle, seen: DiskChange[], named: readonly string[]): RunChange[] {
  const { workspace, run, scope } = handle;
  const { root } = workspace;
  if (!seen.some(({ isIgnored }) => isIgnored)) return seen;
  const all = seen.filter(({ path, isFolder }) => !isFolder || kindOf(root, path, true) !== 'output');
  const known = new Set([...run.knownWrites, ...named]);
  const routineFiles = readRoutineFiles(handle);
  // `rm test.db` names a file too, and is no reason to ask.
  const isWritten = ({ path, kind }: DiskChange): boolean => known.has(path) && kind !== 'deleted';
  const isLost = ({ path, kind }: DiskChange): boolean => kind === 'deleted' && !statOf(join(root, path));
  const changes = all.filter(
    (change) => !change.isIgnored || isWritten(change) || isLost(change) || !isGenerated(root, change.path),
  );

  function isRoutine({ path, kind }: DiskChange): boolean {
    const isForbidden = scope?.standingOf(path) === 'forbidden';
    if (isGenerated(root, path)) return kind !== 'deleted' || !(isForbidden || isIdeSetting(path));
    if (isForbidden) return false;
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

/** The empty folders that were made or deleted. Nobody is asked about them, but a rewind takes them back. */
export async function emptyFoldersBetween(handle: RunHandle, from: TreeId, to: TreeId): Promise<string[]> {
  const changes = await handle.workspace.withIgnored.emptyFolderChanges(from, to);
  return changes.flatMap((change) => (isReal(handle, change) ? change.path : []));
}

/** A folder can come into sight of the snapshots or drop out of it, as the evidence that a tool makes it changes. */
function isReal({ workspace, dir }: RunHandle, { path, kind }: DiskChange): boolean {
  const stat = statOf(join(workspace.root, path));
  return kind === 'deleted' ? !stat : Number(stat?.ctimeMs) >= statSync(dir).birthtimeMs;
}

/** The changes to ignored files and empty folders that a rewind takes back. Lines added to a log lose nothing. */
async function byproductsAmong(handle: RunHandle, seen: DiskChange[], from: TreeId, to: TreeId): Promise<string[]> {
  const { root, withIgnored } = handle.workspace;
  const isNewData = ({ path, kind }: DiskChange): boolean =>
    kind === 'added' && !isGenerated(root, path) && !SQLITE_SIDE_FILE.test(path);
  const changes = seen.filter(
    (change) =>
      change.isIgnored &&
      !change.isFolder &&
      !isEditorState(change.path, change.kind === 'added') &&
      !isNewData(change) &&
      isReal(handle, change),
  );
  const logs = changes.flatMap(({ path, kind }) => (kind !== 'deleted' && isLog(path) ? path : []));
  const grown = new Set<string>();
  for (const { path, before, after } of logs.length > 0 ? await withIgnored.versions(from, to, logs) : []) {
    const [earlier, later] = [before, after].map((side) => side && contentOf(side));
    if (!earlier || !later || growsInto(earlier, later)) grown.add(path);
  }
  const files = changes.flatMap(({ path }) => (grown.has(path) ? [] : path));
  return [...files, ...(await emptyFoldersBetween(handle, from, to))];
}

/** Records what a check changed as an edit of its step, so that rewinding the step undoes that too. */
export async function recordIgnoredWrites(handle: RunHandle, step: string, from: TreeId, to: TreeId): Promise<void> {
  const isOfStep = handle.run.steps.some(({ id, phase }) => id === step && phase !== 'queued');
  if (!isOfStep && step !== START) return;
  const writes = await writesBetween(handle, from, to);
  const paths = writes.changes.flatMap(({ path, isIgnored }) => (isOfStep && isIgnored ? path : []));
  const byproducts = [...writes.byproducts, ...(await lossesInScope(handle, step, writes.changes, from, to))];
  const edit = { from, to, paths, ...(byproducts.length > 0 && { byproducts }) };
  if (paths.length + byproducts.length > 0)
    handle.issue('steplamp', { type: 'record-writes', step, edit, known: [], strays: [] });
}

/** Those outside the scope go to a gate. Beside other tasks, and before any work, an edit is more likely someone else's. */
async function lossesInScope(
  { run, scope, workspace }: RunHandle,
  step: string,
  changes: RunChange[],
  from: TreeId,
  to: TreeId,
): Promise<string[]> {
  const isAlone = run.steps.some(({ id, task }) => id === step && !task);
  const rights = await workspace.withIgnored.rightsChanges(from, to);
  return changes.flatMap(({ path, kind, isIgnored }) => {
    const isLoss =
      kind === 'deleted' || (isAlone && kind !== 'added') || (kind === 'mode' && isOpening(rights.get(path)));
    const isAllowed = !scope || (scope.standingOf(path) === 'allowed' && !run.amendments.includes(path));
    return !isIgnored && isLoss && isAllowed && workspace.covers(path) ? path : [];
  });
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
