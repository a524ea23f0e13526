import { type Dirent, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats, statSync } from 'node:fs';
import { posix } from 'node:path';
import { LIMITS } from '../effects.ts';

/** The operating system's own limits on a path's length and on the symlinks in it. */
export const LONGEST_PATH = 4096;
const MOST_LINKS = 40;
const MOST_CACHED = 500;

/** A path that cannot be looked at counts as absent. */
export function entryAt(path: string, look = lstatSync): Stats | undefined {
  try {
    return look(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** A folder that cannot be read counts as empty. */
export function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

export function isFolder(path: string): boolean {
  return entryAt(path, statSync)?.isDirectory() ?? false;
}

/** Resolves symlinks in a path. Unlike realpath, it follows dangling links and accepts paths that do not exist yet. */
export function followLinks(path: string, planned?: ReadonlyMap<string, string>): string {
  const pending = path.split('/').reverse();
  let current = '';
  let hops = 0;
  // Nothing exists below a missing folder, so there is no need to look.
  let missingAt = Number.POSITIVE_INFINITY;
  for (let segment = pending.pop(); segment !== undefined; segment = pending.pop()) {
    if (segment === '' || segment === '.') continue;
    const next = segment === '..' ? current.slice(0, Math.max(current.lastIndexOf('/'), 0)) : `${current}/${segment}`;
    // These links differ for each process, so following them here would give steplamp's own files.
    if (next === '/dev/fd' || next === '/proc/self' || next.startsWith('/dev/std'))
      return [next, ...pending.reverse()].join('/');
    const entry = next.length > missingAt ? undefined : entryAt(next || '/');
    missingAt = entry ? Number.POSITIVE_INFINITY : Math.min(missingAt, next.length);
    const target =
      (planned?.size ? planned.get(next) : undefined) ?? (entry?.isSymbolicLink() ? readlinkSync(next) : undefined);
    if (target === undefined || ++hops > MOST_LINKS) {
      current = next;
    } else {
      if (target.startsWith('/')) current = '';
      missingAt = Number.POSITIVE_INFINITY;
      pending.push(...target.split('/').reverse());
    }
  }
  return current || '/';
}

/** Reads and parses a file again only when it has changed. Missing, huge and unparseable files give undefined. */
export function cachedReader<T>(parse: (text: string) => T): (path: string) => T | undefined {
  const cache = new Map<string, { stamp: string; value: T | undefined }>();
  const read = (path: string): T | undefined => {
    try {
      return parse(new TextDecoder().decode(readFileSync(path)).replaceAll('\r\n', '\n'));
    } catch {
      return undefined;
    }
  };
  return (path) => {
    const stats = entryAt(path, statSync);
    if (!stats?.isFile() || stats.size > LIMITS.characters) return undefined;
    const stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    if (cache.get(path)?.stamp !== stamp) {
      if (cache.size >= MOST_CACHED) cache.clear();
      cache.set(path, { stamp, value: read(path) });
    }
    return cache.get(path)?.value;
  };
}

export const readText = cachedReader((text) => text);

/** The nearest file of this name in `folder` or above it, going no higher than `top`. */
export function findUp(name: string, folder: string, top: string): string | undefined {
  for (let dir = folder; ; dir = posix.dirname(dir)) {
    if (entryAt(`${dir}/${name}`)) return `${dir}/${name}`;
    if (dir === top || dir === posix.dirname(dir)) return undefined;
  }
}
