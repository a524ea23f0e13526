import { appendFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { PRIVATE_FILE, readText } from '../../store/files.ts';
import { foldersAbove, realPathOf, statOf } from '../disk.ts';
import type { Store } from './store.ts';

// A git tree knows only whether a file can be run. So the store lists the files and folders that not everyone may
// read, one a line: the permissions in octal, then the absolute path as JSON.

/** The most permissions that a restore may give an absolute path. */
export type PermissionLimit = (path: string) => number;

const READ_BY_ALL = 0o044n;
const noted = new WeakMap<Store, Set<string>>();

/** Notes which of these files, and of the folders above them, are private. Paths are from `dir`. */
export function notePermissions(store: Store, dir: string, files: (readonly [string, { mode: bigint }])[]): void {
  const folders = [...new Set(files.flatMap(([path]) => foldersAbove(path)))];
  const lines = [...files, ...folders.map((path) => [path, statOf(join(dir, path))] as const)].flatMap(
    ([path, stat]) =>
      stat && (stat.mode & READ_BY_ALL) !== READ_BY_ALL
        ? `${(stat.mode & 0o777n).toString(8).padStart(3, '0')} ${JSON.stringify(join(dir, path))}`
        : [],
  );
  if (lines.length === 0) return;
  const known = noted.get(store) ?? new Set(readLines(store));
  noted.set(store, known);
  const fresh = lines.filter((line) => !known.has(line));
  // The line break comes first, so that a write that was cut short spoils no later line.
  if (fresh.length > 0) appendFileSync(listOf(store), `\n${fresh.join('\n')}`, { mode: PRIVATE_FILE });
  for (const line of fresh) known.add(line);
}

/** Limits a restored file's permissions to the strictest that were ever recorded for it. */
export function readPermissionLimit(store: Store): PermissionLimit {
  const limits = new Map<string, number>();
  for (const line of readLines(store)) {
    const key = line.slice(4);
    limits.set(key, (limits.get(key) ?? 0o777) & (0o700 | Number.parseInt(line.slice(0, 3), 8)));
  }
  return (path) =>
    limits.get(JSON.stringify(join(realPathOf(dirname(path)) ?? dirname(path), basename(path)))) ?? 0o777;
}

function readLines(store: Store): string[] {
  return readText(listOf(store))?.split('\n') ?? [];
}

function listOf({ dir }: Store): string {
  return join(dir, 'permissions');
}
