import { posix } from 'node:path';
import type { Effects } from '../effects.ts';
import { isKnown, replaceMarks } from '../marks.ts';
import { isInSibling, judgeChange, mayHoldScope, noteLimit } from './change.ts';
import { followLinks, LONGEST_PATH } from './disk.ts';
import { isDisposable, isOutput } from './disposable.ts';
import { expandGlob, globBase, isGlob, mayBeGlob } from './glob.ts';
import { isToolCache } from './ignored.ts';
import { below, isGuarded, isScratch, isTempRoot, placesOf } from './places.ts';
import type { WriteKind } from './write-kind.ts';

const MOST_DELETED_UNASKED = 5;

/** Notes a change to an absolute path, which may be a pattern or only partly known. */
export function noteWrite(effects: Effects, path: string, kind: WriteKind): void {
  effects.countPath(path);
  if (path.length > LONGEST_PATH) effects.mayWrite = true;
  else if (kind === 'file' || (isKnown(path) && !isPattern(effects, path))) judgeChange(effects, path, kind);
  else if (isKnown(path)) judgePattern(effects, path, kind);
  else judgeUnnamed(effects, path, kind);
}

/** The project's own formatter is allowed whatever the scope, unless the worker's step may write none of its files. */
export function noteProjectFormatter(effects: Effects, pattern: string): void {
  const { root } = placesOf(effects.context);
  const { limit } = effects.context;
  const base = below(followLinks(globBase(pattern)), root);
  effects.mayWrite = true;
  if (base === undefined) noteWrite(effects, pattern, 'content');
  if (base === undefined || !limit || limit.mayWrite(posix.join(base, '_'))) return;
  const relative = (path: string): string => below(followLinks(path), root) ?? '';
  const mayEnter = (folder: string): boolean =>
    !posix.basename(folder).startsWith('.') && !isOutput(root, relative(folder), true);
  if (!expandGlob(pattern, mayEnter, effects).paths.some((path) => limit.mayWrite(relative(path))))
    noteLimit(effects, base);
}

export function isScratchPath(effects: Effects, path: string): boolean {
  const places = placesOf(effects.context);
  const real = followLinks(path, effects.links);
  return (
    isKnown(path) &&
    below(real, places.root) === undefined &&
    isScratch(real, places) &&
    !isInSibling(effects.context.scope, posix.relative(places.root, real))
  );
}

export function isAllowedFolder({ context }: Effects, folder: string): boolean {
  const inside = below(followLinks(folder), placesOf(context).root);
  return inside !== undefined && context.scope?.standingOf(posix.join(inside, '_')) === 'allowed';
}

/** As in a shell, brackets that match nothing are part of the name. */
function isPattern(effects: Effects, path: string): boolean {
  return (
    isGlob(path) || (mayBeGlob(path) && expandGlob(path, () => false, effects).paths.some((match) => match !== path))
  );
}

function judgePattern(effects: Effects, pattern: string, kind: WriteKind): void {
  const places = placesOf(effects.context);
  const removes = kind.startsWith('remove');
  const mayEnter = (folder: string): boolean => {
    const real = followLinks(folder);
    const inside = below(real, places.root);
    const name = posix.basename(folder);
    if (inside === undefined || name === '.git' || (name.startsWith('.') && !removes)) return false;
    return isGuarded(real, places) || !isOutput(places.root, inside, true);
  };
  const { paths, isComplete } = expandGlob(pattern, mayEnter, effects);
  const before = effects.writes.size;
  for (const path of paths) judgeChange(effects, path, kind);
  const count = effects.writes.size - before;
  if (removes && count > MOST_DELETED_UNASKED) {
    effects.highRisk(
      'files.delete-many',
      `Deletes ${count} files, with any uncommitted work in them. Name the files instead.`,
    );
  }
  if (!isGlob(pattern) && paths.length > 0) return;
  const isOutside = below(followLinks(globBase(pattern)), places.root) === undefined;
  if (paths.length === 0 || !isComplete || isOutside) judgeUnnamed(effects, pattern, kind, isComplete && !isOutside);
}

/**
 * For a write whose file names are unknown. It objects only if nothing in the folder may be written, and leaves the
 * rest to the disk check.
 */
function judgeUnnamed(effects: Effects, path: string, kind: WriteKind, matchesNothing = false): void {
  const pattern = replaceMarks(path, '*');
  const places = placesOf(effects.context);
  const base = followLinks(globBase(pattern), effects.links);
  const rest = pattern.slice(globBase(pattern).length).replace(/^\//, '');
  const inside = below(base, places.root);
  const isAnywhere = !isKnown(path.charAt(1));
  if (isToolCache(rest) && (inside !== undefined || isAnywhere)) return;

  const isOpen =
    isAnywhere ||
    (inside !== undefined &&
      !isGuarded(base, places) &&
      !isDisposable(effects, inside, 'remove') &&
      mayHoldScope(effects.context.scope, inside));
  const takesAnything = /^[*/.]*$/.test(rest);
  const isSweeping = isTempRoot(base)
    ? takesAnything
    : isOpen && (kind === 'remove-tree' || inside === '.' || (isAnywhere && takesAnything));
  if (kind.startsWith('remove') && isSweeping && !matchesNothing) {
    effects.highRisk('files.delete-unknown', 'Deletes files whose names are not known until it runs. Name them.');
  }
  const sample = rest.replaceAll('**/', '');
  if (!isOpen) judgeChange(effects, `${base}/${sample}`, kind, false);
  else if (inside === undefined || matchesNothing) effects.mayWrite = true;
  else noteLimit(effects, posix.join(inside, sample));
}
