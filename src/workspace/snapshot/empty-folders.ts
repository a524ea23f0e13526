import { type Dirent, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { matchPaths } from '../../engine/paths.ts';
import { checkoutAt } from '../../store/checkout.ts';
import { foldersAbove, foldersAboveAll, ifReadable, realPathOf, statOf } from '../disk.ts';
import type { Folder } from './folder.ts';
import { isRebuilt, isTransient } from './ignored-kinds.ts';

/** A git tree cannot hold an empty folder, so the tree of ignored files has a file of this name in each. */
export const EMPTY_MARKER = '.steplamp-empty';

/** What a scan has learned from git anyway. Paths are from the snapshot's folder, and a folder's ends in `/`. */
interface Listings {
  /** What the index lacked. */
  unknown: string[];
  ignored: string[];
  /** Files that have just left the index. */
  gone: string[];
}

/** The next scan finds the rest, since git then lists each by itself. */
const MOST_SEARCHED = 1000;

/** A folder such as `tmp/pids` is empty as far as a snapshot goes, even while a server runs. */
export function isEmptyFolder(children: Dirent[]): boolean {
  return children.every((child) => !child.isDirectory() && isTransient(child.name));
}

/** The empty folders outside the ignored ones, which are walked anyway. As a rule there is nowhere to look. */
export function findEmptyFolders({ dir, excluded }: Folder, { unknown, ignored, gone }: Listings): string[] {
  const walked = new Set(ignored);
  const tops = unknown.flatMap((path) =>
    path.endsWith('/') && path !== './' && !walked.has(path) ? path.slice(0, -1) : [],
  );
  if (tops.length + gone.length === 0) return [];
  const isOurs = matchPaths(excluded);
  const empty: string[] = [];

  /** Gives the folders in it. */
  function visit(path: string): string[] {
    const full = join(dir, path);
    const isWalked = foldersAbove(`${path}/`).some((above) => walked.has(`${above}/`));
    if (isWalked || isRebuilt(dir, path, true) || isOurs(path) || realPathOf(full) !== full) return [];
    const children = ifReadable(() => readdirSync(full, { withFileTypes: true }));
    if (!children || (children.some(({ name }) => name === '.git') && checkoutAt(full)?.worktree)) return [];
    if (isEmptyFolder(children)) empty.push(path);
    return children.flatMap((child) => (child.isDirectory() ? `${path}/${child.name}` : []));
  }

  for (const path of foldersAboveAll(gone)) visit(path);
  // A folder may have taken the place of a file.
  const folders = [...tops, ...gone.filter((path) => statOf(join(dir, path))?.isDirectory())];
  const most = folders.length + MOST_SEARCHED;
  for (const path of folders) folders.push(...visit(path).slice(0, most - folders.length));
  return empty;
}
