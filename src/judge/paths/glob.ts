import picomatch from 'picomatch';
import { entriesIn, entryAt } from './disk.ts';

const LONGEST_SEGMENT = 255;
const MOST_STARS = 4;

interface Matches {
  paths: string[];
  /** False when there was too much to look through. */
  isComplete: boolean;
}

export function isGlob(path: string): boolean {
  return /[*?]|\{[^{},]*,/.test(path);
}

/** `[id]` may be a pattern or a real name, as in Next.js routes. Only the disk can tell which. */
export function mayBeGlob(path: string): boolean {
  return isGlob(path) || /\[[^[\]/]+\]/.test(path);
}

/** The folder above the first wildcard. */
export function globBase(pattern: string, isWild = isGlob): string {
  const segments = pattern.split('/');
  return segments.slice(0, segments.findIndex(isWild)).join('/') || '/';
}

/** What an absolute pattern matches on disk. `**` goes into the folders that `mayEnter` accepts. */
export function expandGlob(
  pattern: string,
  mayEnter: (folder: string) => boolean,
  budget: { entriesLeft: number },
): Matches {
  if (budget.entriesLeft <= 0) return { paths: [], isComplete: false };
  const base = globBase(pattern, mayBeGlob);
  const segments = pattern.slice(base.length).split('/').filter(Boolean);
  const tests = segments.map((segment, index) => nameTest(segment, segments[index - 1] === '**'));
  const paths = new Set<string>();

  function visit(path: string, index: number): void {
    const segment = segments[index];
    if (--budget.entriesLeft < 0) return;
    if (segment === undefined) {
      paths.add(path);
    } else if (!isGlob(segment) && entryAt(`${path}/${segment}`)) {
      visit(`${path}/${segment}`, index + 1);
    } else if (mayBeGlob(segment)) {
      if (segment === '**' && index + 1 < segments.length) visit(path, index + 1);
      for (const entry of entriesIn(path || '/')) {
        const child = `${path}/${entry.name}`;
        if (segment !== '**') {
          if (tests[index]?.(entry.name)) visit(child, index + 1);
        } else if (entry.isDirectory()) {
          if (budget.entriesLeft > 0 && mayEnter(child)) visit(child, index);
        } else if (index + 1 === segments.length) {
          visit(child, index + 1);
        }
      }
    }
  }

  visit(base === '/' ? '' : base, 0);
  return { paths: [...paths], isComplete: budget.entriesLeft >= 0 };
}

/** A shell's `*` passes over dotfiles; find's does not. A pattern that could be slow to match takes every name. */
function nameTest(segment: string, dot: boolean): (name: string) => boolean {
  if (segment.length > LONGEST_SEGMENT || segment.split('*').length > MOST_STARS + 1) return () => true;
  // Without `posix`, `[!a]` would match `!` and `a`.
  return mayBeGlob(segment) ? picomatch(segment, { dot, noextglob: true, nonegate: true, posix: true }) : () => false;
}
