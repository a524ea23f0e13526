import { appendFileSync, lstatSync, mkdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { PRIVATE_FILE } from '../../store/files.ts';
import { foldersAboveAll, ifReadable, readBytes, realPathOf, statOf, withTempDir } from '../disk.ts';
import type { Store } from './store.ts';

// A git tree knows only whether a file can be run. So the store lists the files and folders that not everyone may
// read, one a line: the permissions in octal, then the absolute path as JSON.

/** The most permissions that a restore may give an absolute path. */
export type PermissionLimit = (path: string) => number;

/** What this process has read of the list. */
interface List {
  inode: bigint | undefined;
  bytesRead: number;
  /** These two hold paths as JSON. */
  limits: Map<string, number>;
  byDepth: (string[] | undefined)[];
}

const READ_BY_ALL = 0o044;
/** Every snapshot looks at each of them. */
const MOST_WATCHED = 500;
const LINE = /\n([0-7]{3}) ("(?:[ !#-[\]-\uffff]|\\["\\bfnrt]|\\u[\da-f]{4})*")/g;
const lists = new WeakMap<Store, List>();

/** Notes which of these files and folders are private. Paths are from `dir`. One without a mode is looked at. */
export function notePermissions(store: Store, dir: string, entries: (readonly [string, { mode: bigint }?])[]): void {
  const found = entries.flatMap(([path, stat]) => {
    const mode = stat ? Number(stat.mode) & 0o777 : permissionsOf(`${dir}/${path}`);
    return mode !== undefined && isPrivate(mode) ? { key: JSON.stringify(join(dir, path)), mode } : [];
  });
  if (found.length === 0) return;
  const { limits } = readList(store);
  const fresh = found.filter(({ key, mode }) => (limits.get(key) ?? 0o777) & 0o077 & ~mode);
  // The line break comes first, so that a write that was cut short spoils no later line.
  const lines = fresh.map(({ key, mode }) => `\n${mode.toString(8).padStart(3, '0')} ${key}`);
  if (lines.length > 0) appendFileSync(listOf(store), lines.join(''), { mode: PRIVATE_FILE });
}

/** The same for these files and the folders above them. */
export function notePermissionsAlong(store: Store, dir: string, files: (readonly [string, { mode: bigint }])[]): void {
  const folders = foldersAboveAll(files.map(([path]) => path));
  notePermissions(store, dir, [...files, ...folders.map((path) => [path] as const)]);
}

export function isPrivate(mode: number): boolean {
  return (mode & READ_BY_ALL) !== READ_BY_ALL;
}

/** The rights to read that the umask leaves to group and others. */
export function defaultReadRights(): Promise<number> {
  // `process.umask()` clears the mask for a moment, while another thread may be making a file.
  return withTempDir(async (dir) => {
    mkdirSync(join(dir, 'new'));
    return lstatSync(join(dir, 'new')).mode & READ_BY_ALL;
  });
}

/** Limits a restored file's permissions to the strictest that were ever recorded for it. */
export function readPermissionLimit(store: Store): PermissionLimit {
  const { limits } = readList(store);
  return (path) =>
    limits.get(JSON.stringify(join(realPathOf(dirname(path)) ?? dirname(path), basename(path)))) ?? 0o777;
}

/** Of the paths under `dir` that were ever private, those nearest to it. Paths are from `dir`. */
export function nearestPrivate(store: Store, dir: string): string[] {
  const { byDepth } = readList(store);
  const start = JSON.stringify(`${dir}/`).slice(0, -1);
  const nearest: string[] = [];
  for (const keys of byDepth) {
    for (const key of keys ?? []) {
      if (key.startsWith(start)) nearest.push(JSON.parse(`"${key.slice(start.length)}`));
      if (nearest.length === MOST_WATCHED) return nearest;
    }
  }
  return nearest;
}

/** Undefined for a symlink, whose own permissions mean nothing. */
export function permissionsOf(path: string): number | undefined {
  const stat = ifReadable(() => lstatSync(path, { throwIfNoEntry: false }));
  return !stat || stat.isSymbolicLink() ? undefined : stat.mode & 0o777;
}

/** Reads only what has been added, since with a umask of 077 the list names every file. */
function readList(store: Store): List {
  const stat = statOf(listOf(store));
  const size = Number(stat?.size ?? 0);
  const known = lists.get(store);
  const isSameFile = known && known.inode === stat?.ino && known.bytesRead <= size;
  const list: List = isSameFile ? known : { inode: stat?.ino, bytesRead: 0, limits: new Map(), byDepth: [] };
  lists.set(store, list);
  const added = readBytes(listOf(store), list.bytesRead, size - list.bytesRead);
  // The last line is read again next time, as it may be unfinished.
  list.bytesRead += Math.max(0, added.lastIndexOf('\n'));
  for (const [, mode = '', key = ''] of added.toString().matchAll(LINE)) {
    const [limit, depth] = [list.limits.get(key), key.split('/').length];
    list.limits.set(key, (limit ?? 0o777) & (0o700 | Number.parseInt(mode, 8)));
    list.byDepth[depth] ??= [];
    if (limit === undefined) list.byDepth[depth].push(key);
  }
  return list;
}

function listOf({ dir }: Store): string {
  return join(dir, 'permissions');
}
