import { appendFileSync, mkdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ifPresent, namesIn, PRIVATE_DIR, PRIVATE_FILE, readText, replaceFile } from '../store/files.ts';
import { sha256 } from '../store/sha256.ts';
import type { Store } from '../store/store.ts';
import { entriesOf } from './derive.ts';
import type { Entry } from './entry.ts';
import { INDEX_VERSION, type Indexed, indexed } from './rank.ts';
import { type Remark, remarksIn } from './remarks.ts';

// The catalog is kept in the user's state folder, so that a cloned project cannot supply entries that look like theirs.

/** Each run's entries, and the size that its journal had when they were derived. */
type Catalog = Record<string, { size: number; entries: Indexed[] }>;

/** Unfinished runs are followed, so that a long journal is not read from its start for each brief. */
const followed = new WeakMap<Store, Map<string, () => Entry[]>>();

/** Every run's entries, by run. Only a journal that has grown since the last call is read again. */
export function readCatalog(store: Store, exceptRun?: string): Map<string, Indexed[]> {
  const path = memoryFile(store, 'entries.json');
  const cached = readJson<{ version: number; runs: Catalog }>(path);
  const known = new Map(Object.entries(cached?.version === INDEX_VERSION ? cached.runs : {}));
  const runs = new Map<string, Catalog[string]>();
  for (const id of namesIn(store.project.runsDir)) {
    const size = id.startsWith('.') || id === exceptRun ? undefined : sizeOf(store, id);
    const last = known.get(id);
    if (size !== undefined)
      runs.set(id, last?.size === size ? last : { size, entries: derive(store, id).map(indexed) });
  }
  if ([...runs].some(([id, each]) => each !== known.get(id)))
    writeJson(path, { version: INDEX_VERSION, runs: Object.fromEntries(runs) });
  return new Map([...runs].map(([id, { entries }]) => [id, entries]));
}

/** An entry is forgotten run by run, so that it comes back only if someone says it again. */
export function readForgotten({ stateDir }: Store): (entry: Pick<Entry, 'id' | 'run'>) => boolean {
  const lines = new Set(readText(join(stateDir, 'forgotten'))?.split('\n'));
  return (entry) => lines.has(keyOf(entry));
}

export function markForgotten({ stateDir }: Store, entries: Entry[]): void {
  const lines = entries.map((entry) => `\n${keyOf(entry)}\n`).join('');
  appendFileSync(join(stateDir, 'forgotten'), lines, { mode: PRIVATE_FILE, flush: true });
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

function derive(store: Store, id: string): Entry[] {
  const readers = followed.get(store) ?? new Map<string, () => Entry[]>();
  followed.set(store, readers);
  const remarks: Remark[] = [];
  const catchUp = store.journalOf(id).replayMasked((line) => {
    for (const event of line.events) remarks.push(...remarksIn(event, line));
  });
  const read =
    readers.get(id) ??
    ((): Entry[] => {
      const run = catchUp();
      if (!run || run.ended) readers.delete(id);
      return run ? entriesOf({ ...run, id }, remarks) : [];
    });
  readers.set(id, read);
  try {
    return read();
  } catch {
    // `steplamp list` reports a damaged journal. It must not keep other runs from starting.
    readers.delete(id);
    return [];
  }
}

function keyOf({ id, run }: Pick<Entry, 'id' | 'run'>): string {
  return `${id} ${JSON.stringify(run)}`;
}

function sizeOf({ project }: Store, id: string): number | undefined {
  return ifPresent(() => statSync(`${project.runsDir}/${id}/journal.jsonl`).size);
}
