import { join } from 'node:path';
import { foldersAbove, statOf } from '../disk.ts';
import { decode, splitRecords } from '../git.ts';
import { type Folder, ignoreArguments, ownIgnoreArguments } from './folder.ts';
import type { PrivateIndex } from './private-index.ts';
import type { Store } from './store.ts';

/** What is on disk and not in the index. */
interface Others {
  /** Files that are not ignored, as `latin1`. An unknown nested repository ends in `/`. */
  fresh: string[];
  /** Ignored files, and folders with only such files, as text. A folder ends in `/`. */
  ignored: string[];
  /** Both kinds, as text, where a folder stands for all that is in it. */
  unknown: string[];
}

const MOST_NAMED = 500;

/**
 * Git lists either new files or ignored ones, and each listing walks the whole tree. So this walks it once for
 * everything that the index lacks, which is seldom much, and then asks which of those are ignored.
 */
export async function findOthers(store: Store, folder: Folder, index: PrivateIndex): Promise<Others> {
  const unknown = await listUnknown(folder, index);
  if (unknown.length === 0) return { fresh: [], ignored: [], unknown };
  if (unknown.length > MOST_NAMED || unknown.some((path) => path === './' || path.includes('\uFFFD'))) {
    const [fresh, ignored] = await Promise.all([listNew(folder, index), listIgnored(folder, index)]);
    return { fresh, ignored, unknown };
  }
  const fresh = await listNewAmong(store, folder, index, unknown);
  const names = fresh.map(decode);
  const isFresh = new Set(names);
  const holdsFresh = new Set(names.flatMap((path) => foldersAbove(path).map((above) => `${above}/`)));
  const mixed = unknown.filter((path) => holdsFresh.has(path) && !isFresh.has(path));
  return {
    fresh,
    unknown,
    ignored: [
      ...unknown.filter((path) => !isFresh.has(path) && !holdsFresh.has(path)),
      ...(mixed.length > 0 ? await listIgnored(folder, index, mixed) : []),
    ],
  };
}

export async function listUnknown(folder: Folder, index: PrivateIndex): Promise<string[]> {
  return (await index.list('ls-files', '--others', '--directory', ...ownIgnoreArguments(folder))).map(decode);
}

export function listNew(folder: Folder, index: PrivateIndex): Promise<string[]> {
  return index.list('ls-files', '--others', ...ignoreArguments(folder));
}

export async function listIgnored(folder: Folder, index: PrivateIndex, among: string[] = []): Promise<string[]> {
  const args = ['--others', '--ignored', '--directory', ...ignoreArguments(folder), ...asPathspecs(among)];
  return (await index.list('ls-files', ...args)).map(decode);
}

/** The index has none of these paths, so git need not read it, except to know that it may enter a nested repository. */
async function listNewAmong(store: Store, folder: Folder, index: PrivateIndex, paths: string[]): Promise<string[]> {
  const { dir, repository } = folder;
  const args = ['--others', ...ignoreArguments(folder), ...asPathspecs(paths)];
  const parents = new Set(paths.flatMap((path) => foldersAbove(path.replace(/\/$/, ''))));
  if ([...parents].some((parent) => statOf(join(dir, parent, '.git')))) return index.list('ls-files', ...args);
  const env = { GIT_WORK_TREE: repository?.top ?? dir, GIT_INDEX_FILE: store.scratchPath() };
  return splitRecords(await store.git(['ls-files', '-z', ...args], { cwd: dir, env }), 'latin1');
}

function asPathspecs(paths: string[]): string[] {
  return ['--', ...paths.map((path) => `:(literal)${path.replace(/\/$/, '')}`)];
}
