import { posix } from 'node:path';
import picomatch from 'picomatch';

export type PathTest = (path: string) => boolean;

/** A path or pattern as a person means it: `./src\api/` is `src/api`, and the whole project is `.`. */
export function cleanPath(entry: string): string {
  const slashed = entry.trim().normalize('NFC').replaceAll('\\', '/');
  return posix.normalize(slashed).replace(/^\/+|\/+$/g, '') || '.';
}

export function isPattern(entry: string): boolean {
  return /[*?]|\{.*,.*\}/.test(entry);
}

/** The folder or file that a pattern can match no further out than. */
export function literalPrefix(entry: string): string {
  const segments = cleanPath(entry).split('/');
  const firstPattern = segments.findIndex(isPattern);
  return (firstPattern < 0 ? segments : segments.slice(0, firstPattern)).join('/') || '.';
}

export function isWithin(path: string, folder: string): boolean {
  if (folder === '.') return path !== '..' && !path.startsWith('../');
  return path === folder || (path.startsWith(folder) && path[folder.length] === '/');
}

/** Entries cover what they name and all below it. Only `*`, `?` and `{a,b}` are special: `(auth)/[id]` is a folder. */
export function matchPaths(entries: readonly string[], { ignoreCase = false } = {}): PathTest {
  const fold = (text: string): string => (ignoreCase ? text.toLowerCase() : text);
  const tests = entries.map((entry) => matchEntry(fold(cleanPath(entry))));
  return (path) => {
    const wanted = fold(path.normalize('NFC'));
    return tests.some((test) => test(wanted));
  };
}

function matchEntry(entry: string): PathTest {
  if (!isPattern(entry)) return (path) => isWithin(path, entry);
  const base = literalPrefix(entry);
  const baseLength = base === '.' ? 0 : base.length + 1;
  const pattern = entry.slice(baseLength).replace(/[()[\]!+@|"]/g, '\\$&');
  // `src/*` covers the folders in src too, but `*.md` covers only files.
  const matches = picomatch(/\.\w+\}?$/.test(pattern) ? pattern : [pattern, `${pattern}/**`], { dot: true });
  return (path) => isWithin(path, base) && matches(path.slice(baseLength));
}

/** Whether some file could match both entries. Errs toward yes. */
export function mayOverlap(first: string, second: string): boolean {
  const [a, b] = [cleanPath(first), cleanPath(second)];
  if (!isPattern(a)) return isWithin(literalPrefix(b), a) || reaches(b, a);
  if (!isPattern(b)) return mayOverlap(b, a);
  const nested = isWithin(literalPrefix(a), literalPrefix(b)) || isWithin(literalPrefix(b), literalPrefix(a));
  const [endA, endB] = [a, b].map((pattern) => /\.[\w.]+$/.exec(pattern)?.[0] ?? '') as [string, string];
  return nested && (endA.endsWith(endB) || endB.endsWith(endA));
}

function reaches(pattern: string, path: string): boolean {
  const mayBeFolder = posix.extname(path) === '';
  return matchPaths([pattern])(path) || (mayBeFolder && isPattern(pattern) && isWithin(path, literalPrefix(pattern)));
}
