import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Edit } from '../../engine/evidence.ts';
import { foldersAbove, foldersAboveAll, statOf } from '../disk.ts';
import type { Workspace } from '../workspace.ts';
import { obstacleAbove } from './reverse.ts';
import type { Swaps } from './write-files.ts';

// Folders come and go with their files. An empty one is named in an edit and in a plan by a path that ends in `/`.

/** For each folder that the edits touch, whether it was there before the first of them. `edits` are oldest first. */
export async function foldersBefore({ root, withIgnored }: Workspace, edits: readonly Edit[]): Promise<FoldersBefore> {
  const firstSeenAt = new Map<string, string>();
  for (const { from, paths } of edits)
    for (const folder of foldersAboveAll(paths)) if (!firstSeenAt.has(folder)) firstSeenAt.set(folder, from);
  const existed = await withIgnored.hadFolders(firstSeenAt);
  const named = new Set(edits.flatMap(({ paths }) => paths.filter((path) => path.endsWith('/'))));
  const carried = new Map<string, string>();
  for (const { from, to } of edits.filter(({ paths }) => paths.some((path) => path.includes('/')))) {
    const changed = new Set((await withIgnored.emptyFolderChanges(from, to)).map(({ path }) => path));
    // A revert names only files. An empty folder then goes with a folder around it that is made, deleted, filled or emptied.
    const movesWhole = (folder: string): boolean =>
      existed.has(folder) && (changed.has(`${folder}/`) || existed.get(folder) !== isFolder(root, folder));
    for (const path of changed) {
      const above = foldersAbove(path);
      if (!above.slice(0, -1).some(movesWhole)) continue;
      named.add(path);
      for (const folder of above) if (!existed.has(folder) && !carried.has(folder)) carried.set(folder, from);
    }
  }
  return { existed: new Map([...existed, ...(await withIgnored.hadFolders(carried))]), named };
}

export interface FoldersBefore {
  /** A folder of which the snapshots cannot say is left out. */
  existed: Map<string, boolean>;
  /** The empty folders that the edits made or deleted. */
  named: Set<string>;
}

/** Adds to a plan the folders that its files would not leave as they were. */
export function swapFolders(root: string, swaps: Swaps, { existed, named }: FoldersBefore): void {
  const pathsWhere = (holds: (swap: { found?: unknown; wanted?: unknown }) => unknown): string[] =>
    [...swaps].flatMap(([path, swap]) => (holds(swap) ? path : []));
  const deleted = new Set(pathsWhere(({ found, wanted }) => found && !wanted));
  const [emptying, filling] = [[...deleted], pathsWhere(({ wanted }) => wanted)].map(
    (paths) => new Set(foldersAboveAll(paths)),
  ) as [Set<string>, Set<string>];
  const gone = new Set<string>();
  // Innermost first, since what becomes of a folder depends on those in it.
  for (const [folder, wanted] of [...existed].sort(([first], [second]) => second.length - first.length)) {
    const path = `${folder}/`;
    const found = isFolder(root, folder);
    const swap = { found: undefined, wanted: undefined, folder: { found, wanted } };
    if (!found) {
      const obstacle = obstacleAbove(root, path);
      if (!wanted || !named.has(path) || filling.has(folder) || (obstacle && !deleted.has(obstacle))) continue;
      swaps.set(path, swap);
      for (const above of foldersAbove(path)) filling.add(above);
    } else if (readdirSync(join(root, folder)).every((name) => deleted.has(path + name) || gone.has(path + name))) {
      const followsItsFiles = emptying.has(folder) || filling.has(folder);
      if (wanted ? followsItsFiles : !followsItsFiles) swaps.set(path, swap);
      if (wanted || filling.has(folder)) continue;
      gone.add(folder);
      for (const above of foldersAbove(path)) emptying.add(above);
    }
  }
}

function isFolder(root: string, folder: string): boolean {
  return !obstacleAbove(root, folder) && statOf(join(root, folder))?.isDirectory() === true;
}
