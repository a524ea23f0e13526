import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../../store/files.ts';
import { ifReadable, stampOf, statOf } from '../disk.ts';
import { readMemo } from './shared-index.ts';
import { listSpares, measureSpares } from './spares.ts';
import { openStore, type Store } from './store.ts';
import { readUsers } from './users.ts';

/** Snapshots are given as any text that names them, such as a journal. */
export interface Keep {
  /** These stay whatever their size. */
  required: string[];
  /** These are kept, in order, while they fit in the budget. */
  optional: string[];
  budgetBytes: number;
}

export interface PrunePlan {
  /** For each of `optional`, whether it stays. */
  kept: boolean[];
  freedBytes: number;
  carryOut(): Promise<void>;
}

type Objects = Map<string, { isTree: boolean; bytes: number }>;

const OBJECT_ID = /(?<![\da-f])[\da-f]{40}(?![\da-f])/g;
/** A file's time may be rounded down by this much. */
const CLOCK_SLACK_MS = { fine: 50, wholeSeconds: 2000 };

export async function measureStore(dir: string): Promise<number> {
  if (!existsSync(join(dir, 'HEAD'))) return 0;
  const store = openStore(dir);
  store.prepare();
  const counts = (await store.git(['count-objects', '-v'])).toString();
  const sizes = [...counts.matchAll(/^size(?:-pack)?: (\d+)/gm)].map(([, kb]) => Number(kb) * 1024);
  return Math.round([...sizes, ...measureSpares(listSpares(store))].reduce((sum, bytes) => sum + bytes, 0));
}

/**
 * Works out what no snapshot to keep needs. Other processes may go on using the store: git sets the time of an object
 * whenever it is stored again, and nothing that was touched since this call is removed. So read the journals in `keep`.
 */
export async function planPrune(dir: string, keep: () => Keep): Promise<PrunePlan> {
  const store = openStore(dir);
  store.prepare();
  const { scanningSince } = readUsers(store);
  const current = currentTrees(store);
  const inUse = readUsers(store).trees;
  const { required, optional, budgetBytes } = keep();
  const objects = await listObjects(store);
  const treesIn = (texts: string[]): string[] =>
    [...new Set(texts.flatMap((text) => text.match(OBJECT_ID) ?? []))].filter((id) => objects.get(id)?.isTree);
  const bytesOf = (ids: string[]): number => ids.reduce((sum, id) => sum + (objects.get(id)?.bytes ?? 0), 0);

  const live = new Set(await reachable(store, treesIn([...current, ...inUse, ...required]), []));
  const kept: boolean[] = [];
  let room = budgetBytes;
  for (const text of optional) {
    const trees = treesIn([text]).filter((id) => !live.has(id));
    const extra = (await reachable(store, trees, treesIn(current))).filter((id) => !live.has(id));
    kept.push(bytesOf(extra) <= room);
    if (!kept.at(-1)) continue;
    room -= bytesOf(extra);
    for (const id of extra) live.add(id);
  }
  const freedBytes = bytesOf([...objects.keys()].filter((id) => !live.has(id)));
  return { kept, freedBytes, carryOut: () => removeAllBut(store, live, scanningSince) };
}

/**
 * The trees of the indexes that scans start from. An index whose tree is unknown is deleted, and rebuilt when needed.
 */
function currentTrees(store: Store): string[] {
  const dir = join(store.dir, 'folders');
  return [...new Set(namesIn(dir).map((name) => name.replace(/\.json$/, '')))].flatMap((name) => {
    const index = join(dir, name);
    const memo = readMemo(`${index}.json`, stampOf(index));
    if (memo && existsSync(memo.dir ?? dir)) return memo.tree;
    for (const path of [index, `${index}.json`]) rmSync(path, { force: true });
    return [];
  });
}

async function listObjects(store: Store): Promise<Objects> {
  const format = '--batch-check=%(objectname) %(objecttype) %(objectsize:disk)';
  const lines = linesOf(await store.git(['cat-file', '--batch-all-objects', '--unordered', '--buffer', format]));
  const objects: Objects = new Map(
    lines.map((line) => {
      const [id = '', type, bytes] = line.split(' ');
      return [id, { isTree: type === 'tree', bytes: Number(bytes) }];
    }),
  );
  const spares = listSpares(store);
  const sizes = measureSpares(spares);
  for (const [at, { standIn }] of spares.entries())
    objects.set(standIn, { isTree: false, bytes: (objects.get(standIn)?.bytes ?? 0) + (sizes[at] ?? 0) });
  return objects;
}

/** All that is in `trees`, stand-ins included, less what is in `without`. */
async function reachable(store: Store, trees: string[], without: string[]): Promise<string[]> {
  if (trees.length === 0) return [];
  const input = `${[...trees, ...without.map((id) => `^${id}`)].join('\n')}\n`;
  return linesOf(
    await store.git(['rev-list', '--objects', '--no-object-names', '--missing=print', '--stdin'], { input }),
  ).map((line) => line.replace('?', ''));
}

async function removeAllBut(store: Store, live: Set<string>, since: number): Promise<void> {
  const dir = join(store.dir, 'objects');
  const isOld = (path: string, time: 'mtimeMs' | 'ctimeMs' = 'mtimeMs'): boolean => {
    const touchedAt = Number(statOf(path)?.[time] ?? since);
    return touchedAt + CLOCK_SLACK_MS[touchedAt % 1000 === 0 ? 'wholeSeconds' : 'fine'] < since;
  };
  // A copy may keep the time of its original.
  const unused = listSpares(store).filter(({ standIn, file }) => !live.has(standIn) && isOld(file, 'ctimeMs'));
  for (const { file } of unused) rmSync(file, { force: true });
  for (const file of unusedIndexBases(store).filter((path) => isOld(path))) rmSync(file, { force: true });
  for (const prefix of namesIn(dir).filter((name) => name.length === 2)) {
    for (const name of namesIn(join(dir, prefix))) {
      const path = join(dir, prefix, name);
      if (!live.has(prefix + name) && isOld(path)) rmSync(path, { force: true });
    }
  }
  for (const name of namesIn(join(dir, 'pack')).filter((each) => each.endsWith('.idx'))) {
    const pack = join(dir, 'pack', name.slice(0, -'.idx'.length));
    if (!isOld(`${pack}.pack`)) continue;
    const ids =
      (await store.git(['show-index'], { input: readFileSync(`${pack}.idx`) })).toString().match(OBJECT_ID) ?? [];
    const wanted = ids.filter((id) => live.has(id));
    if (wanted.length === ids.length) continue;
    if (wanted.length > 0)
      await store.git(['pack-objects', '--quiet', '--window=0', join(dir, 'pack/pack')], {
        input: `${wanted.join('\n')}\n`,
      });
    if (isOld(`${pack}.pack`))
      for (const suffix of ['idx', 'pack', 'rev']) rmSync(`${pack}.${suffix}`, { force: true });
  }
}

/** A split index holds the id of its base. Git sets a base's time whenever it reads it. */
function unusedIndexBases({ dir }: Store): string[] {
  const names = namesIn(join(dir, 'folders')).filter((name) => !name.endsWith('.json'));
  const indexes = names.map((name) => ifReadable(() => readFileSync(join(dir, 'folders', name))));
  return namesIn(dir).flatMap((name) => {
    const id = /^sharedindex\.(\w+)$/.exec(name)?.[1];
    return id && !indexes.some((index) => index?.includes(id, 0, 'hex')) ? join(dir, name) : [];
  });
}

function linesOf(output: Buffer): string[] {
  return output.toString().split('\n').filter(Boolean);
}
