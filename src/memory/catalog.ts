import { mkdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ifPresent, namesIn, PRIVATE_DIR, readText, replaceFile } from '../store/files.ts';
import { sha256 } from '../store/sha256.ts';
import type { Store } from '../store/store.ts';
import { entriesOf } from './derive.ts';
import type { Entry } from './entry.ts';
import { readForgotten } from './forgotten.ts';
import { INDEX_VERSION, type Indexed, indexed } from './rank.ts';
import { type Remark, remarksIn } from './remarks.ts';

// The catalog is kept in the user's state folder, so that a cloned project cannot supply entries that look like theirs.

/** Each run's entries, and the size that its journal had when they were derived. Another user's run has none. */
type Catalog = Record<string, { size: number; entries?: Indexed[] }>;

/** Unfinished runs are followed, so that a long journal is not read from its start for each brief. */
const followed = new WeakMap<Store, Map<string, () => Entry[] | undefined>>();

/**
 * The entries that are not forgotten, by run. A run that is damaged or another user's is left out. Only a journal that
 * has grown since the last call is read again, and the catalog on disk is left with no words that are not given here.
 */
export function readCatalog(store: Store, exceptRun?: string): Map<string, Indexed[]> {
  const path = memoryFile(store, 'entries.json');
  const cached = readJson<{ version: number; runs: Catalog }>(path);
  const known = new Map(Object.entries(cached?.version === INDEX_VERSION ? cached.runs : {}));
  const isForgotten = readForgotten(store);
  const runs = new Map<string, Catalog[string]>();
  for (const id of namesIn(store.project.runsDir)) {
    const size = id.startsWith('.') ? undefined : sizeOf(store, id);
    if (size === undefined) continue;
    const last = known.get(id);
    const run = id === exceptRun || last?.size === size ? last : derive(store, id, size);
    const entries = run?.entries?.filter(({ entry }) => !isForgotten(entry));
    if (run) runs.set(id, entries?.length === run.entries?.length ? run : { ...run, entries });
  }
  if (runs.size !== known.size || [...runs].some(([id, each]) => each !== known.get(id))) {
    writeJson(path, { version: INDEX_VERSION, runs: Object.fromEntries(runs) });
    removeOldCopies(store);
  }
  return new Map([...runs].flatMap(([id, { entries }]) => (entries && id !== exceptRun ? [[id, entries]] : [])));
}

/** Earlier versions kept the words of the entries that each run was given. */
export function removeOldCopies(store: Store): void {
  rmSync(memoryFile(store, 'recalled'), { recursive: true, force: true });
}

export function memoryFile({ stateDir, project }: Store, name: string): string {
  return join(stateDir, 'memory', sha256(project.runsDir).slice(0, 16), name);
}

/** A file that is missing or damaged reads as nothing, since all of them can be made again. */
export function readJson<Value>(path: string): Value | undefined {
  try {
    return JSON.parse(readText(path) ?? '');
  } catch {
    return undefined;
  }
}

export function writeJson(path: string, value: object): void {
  mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_DIR });
  replaceFile(path, JSON.stringify(value));
}

function derive(store: Store, id: string, size: number): Catalog[string] | undefined {
  const readers = followed.get(store) ?? new Map<string, () => Entry[] | undefined>();
  followed.set(store, readers);
  const remarks: Remark[] = [];
  const catchUp = store.journalOf(id).replayMasked((line) => {
    for (const event of line.events) remarks.push(...remarksIn(event, line));
  });
  const read =
    readers.get(id) ??
    ((): Entry[] | undefined => {
      const run = catchUp();
      if (!run || run.ended) readers.delete(id);
      return run && entriesOf({ ...run, id }, remarks);
    });
  readers.set(id, read);
  try {
    return { size, entries: read()?.map(indexed) };
  } catch {
    // `steplamp list` reports a damaged journal. It must not keep other runs from starting.
    readers.delete(id);
    return undefined;
  }
}

function sizeOf({ project }: Store, id: string): number | undefined {
  return ifPresent(() => statSync(`${project.runsDir}/${id}/journal.jsonl`).size);
}
