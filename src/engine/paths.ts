import { posix } from 'node:path';
import picomatch from 'picomatch';
import { Refusal } from './errors.ts';

export type PathTest = (path: string) => boolean;

const SPECIAL = /[*?]|\{[^}]*,.*\}/;
const MOST_STARS = 4;
/** Ends in an extension, unlike `.github` or `v1.2`. */
const FILE_NAME = /[^/]\.(?:[a-z]\w*|\{.*\})$/i;

/** A path or pattern as a person means it: `./src\api/` is `src/api`, and the whole project is `.`. */
export function cleanPath(entry: string): string {
  const slashed = entry.trim().normalize('NFC').replaceAll('\\', '/');
  return posix.normalize(slashed).replace(/^\/+|\/+$/g, '') || '.';
}

export function isPattern(entry: string): boolean {
  return SPECIAL.test(entry);
}

/** The part of a path before its first wildcard segment: `src/api` for `src/api/*.ts`. */
export function literalPrefix(entry: string): string {
  const path = cleanPath(entry);
  const firstSpecial = path.search(SPECIAL);
  return firstSpecial < 0 ? path : path.slice(0, Math.max(path.lastIndexOf('/', firstSpecial), 0)) || '.';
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

/** Why a pattern is refused, if it is. Matching takes time exponential in the number of stars, so they are limited. */
export function whyTooWild(entry: string): string | undefined {
  const segments = cleanPath(entry).split('/');
  const isTooWild =
    segments.filter((segment, at) => segment === '**' && segments[at - 1] !== '**').length > MOST_STARS ||
    segments.some((segment) => segment.split(/\*+/).length - 1 > MOST_STARS);
  return isTooWild
    ? `has too many stars to match quickly. Use up to ${MOST_STARS} in one name, and ** up to ${MOST_STARS} times.`
    : undefined;
}

function matchEntry(entry: string): PathTest {
  if (!isPattern(entry)) return (path) => isWithin(path, entry);
  const fault = whyTooWild(entry);
  if (fault) throw new Refusal(`The pattern ${entry} ${fault}`);
  const base = literalPrefix(entry);
  const baseLength = base === '.' ? 0 : base.length + 1;
  const pattern = entry
    .slice(baseLength)
    .replace(/\*{3,}/g, '*')
    .replace(/(^|\/)(?:\*\*\/)+(?=\*\*(?:\/|$))/g, '$1')
    .replace(/[()[\]!+@|"]/g, '\\$&');
  const matches = picomatch([pattern, `${pattern}/**`], { dot: true, flags: 's' });
  return (path) => isWithin(path, base) && matches(path.slice(baseLength));
}

/** Whether some file could match both entries. Errs toward yes. */
export function mayOverlap(first: string, second: string): boolean {
  const [a, b] = [cleanPath(first), cleanPath(second)];
  const [prefixA, prefixB] = [literalPrefix(a), literalPrefix(b)];
  if (!isWithin(prefixA, prefixB) && !isWithin(prefixB, prefixA)) return false;
  if (!isPattern(a) && !isPattern(b)) return true;
  if (!isPattern(a) && FILE_NAME.test(a)) return isWithin(prefixB, a) || matchEntry(b)(a);
  if (!isPattern(b) && FILE_NAME.test(b)) return mayOverlap(b, a);
  if (!FILE_NAME.test(a) || !FILE_NAME.test(b)) return true;
  const [endA = '', endB = ''] = [a, b].map((pattern) => /[^*?}/]*$/.exec(pattern)?.[0]);
  return endA.endsWith(endB) || endB.endsWith(endA);
}
