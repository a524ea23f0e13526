import { posix } from 'node:path';
import { isWithin, mayOverlap } from '../../engine/paths.ts';
import type { Scope } from '../../engine/scope.ts';
import type { Effects } from '../effects.ts';
import { isKnown, replaceMarks } from '../marks.ts';
import { entryAt, followLinks } from './disk.ts';
import { expandGlob, globBase, isGlob } from './glob.ts';
import { isIgnored, isLitter } from './ignored.ts';
import { below, isControlFile, isDevice, isScratch, isTempRoot, type Places, placesOf, shown } from './places.ts';
import { isSecretFile } from './reads.ts';

/**
 * `file` is one literal path and `content` may be a pattern. `entry` replaces, moves or deletes a name without
 * following it. `folder` makes one, and `into` puts files of unknown names in one.
 */
export type WriteKind = 'file' | 'content' | 'entry' | 'remove' | 'remove-tree' | 'folder' | 'into';

const WIDEN = 'mcp__steplamp__widen_scope';
const MOST_DELETED_UNASKED = 5;
const LONGEST_PATH = 4096;
const USUAL_OUTPUT = /(?:^|\/)(?:build|dist|out|target|coverage|tmp|\.cache|\.next|\.nuxt|\.gradle)(?:\/\*)?$/;

/** Notes a change to an absolute path, and objects to it where the path is guarded, out of scope or over the limit. */
export function noteWrite(effects: Effects, path: string, kind: WriteKind): void {
  if (path.length > LONGEST_PATH) return;
  if (kind === 'file' || (isKnown(path) && !isGlob(path))) judgePath(effects, path, kind);
  else if (isKnown(path)) judgePattern(effects, path, kind);
  else judgeUnnamed(effects, replaceMarks(path, '*'), kind);
}

export function noteLimit(effects: Effects, path: string): void {
  const { limit } = effects.context;
  effects.mayWrite = true;
  if (limit && !limit.mayWrite(path)) {
    effects.note({ rule: 'limit', class: 'reversible_write', verdict: 'block', reason: limit.why });
  }
}

export function isScratchPath(effects: Effects, path: string): boolean {
  const places = placesOf(effects.context);
  const real = followLinks(path, effects.links);
  return isKnown(path) && below(real, places.root) === undefined && isScratch(real, places);
}

function judgePattern(effects: Effects, pattern: string, kind: WriteKind): void {
  const { root } = placesOf(effects.context);
  const removes = kind.startsWith('remove');
  const mayEnter = (folder: string): boolean => {
    const inside = below(followLinks(folder), root);
    const name = posix.basename(folder);
    if (inside === undefined || name === '.git' || (name.startsWith('.') && !removes)) return false;
    return !isLitter(inside) && !isIgnored(root, inside, true);
  };
  const { paths, isComplete } = expandGlob(pattern, mayEnter);
  const before = effects.writes.size;
  for (const path of paths) judgePath(effects, path, kind);
  if (removes && effects.writes.size - before > MOST_DELETED_UNASKED) {
    effects.highRisk(
      'files.delete-many',
      `Deletes ${effects.writes.size - before} files, with any uncommitted work in them.`,
    );
  }
  const isOutside = below(followLinks(globBase(pattern)), root) === undefined;
  if (paths.length === 0 || !isComplete || isOutside) judgeUnnamed(effects, pattern, kind, paths.length === 0);
}

/** Only the folder is known, so object only if nothing in it could be written. The disk check sees the rest. */
function judgeUnnamed(effects: Effects, pattern: string, kind: WriteKind, matchesNothing = false): void {
  const places = placesOf(effects.context);
  const base = followLinks(globBase(pattern), effects.links);
  const rest = pattern.slice(globBase(pattern).length).replace(/^\//, '');
  const inside = below(base, places.root);
  const isAnything = /^[*/.]*$/.test(rest);
  const isNowhere = base === '/' && rest.startsWith('*');
  if (isLitter(rest) && (inside !== undefined || isNowhere)) return;
  const isOpen = isNowhere || (inside !== undefined && mayHoldScope(effects.context.scope, inside));
  const isOrdinary = inside === undefined || !isDisposable(places, inside, 'remove');
  if (kind === 'remove-tree' && !matchesNothing && (isOpen ? isOrdinary : isTempRoot(base) && isAnything)) {
    const reason = `Deletes folders whose names are not known until it runs. Name them.`;
    effects.highRisk('files.delete-unknown', reason);
  }
  const couldPassLimit = isNowhere || inside === undefined || !effects.context.limit || matchesNothing;
  if (isOpen && isOrdinary && couldPassLimit && !isGuarded(base, places)) effects.mayWrite = true;
  else judgePath(effects, `${base}/${rest.replaceAll('**/', '')}`, kind, false);
}

function judgePath(effects: Effects, path: string, kind: WriteKind, isNamed = true): void {
  const places = placesOf(effects.context);
  const removes = kind.startsWith('remove');
  const real =
    (removes || kind === 'entry') && !/\/\.{0,2}$/.test(path)
      ? posix.join(followLinks(posix.dirname(path), effects.links), posix.basename(path))
      : followLinks(path, effects.links);
  const entry = entryAt(real);
  if (isDevice(real) || (kind === 'folder' && entry)) return;
  const name = shown(real, places);
  const takesTree = (kind === 'remove-tree' || kind === 'entry') && entry?.isDirectory() === true;
  if (objectToGuarded(effects, real, takesTree)) return;
  if (kind !== 'folder' && (isControlFile(real) || isControlFile(path))) {
    const reason = `Changes ${name}, which controls what Claude or git may run. A person has to agree to that.`;
    effects.note({ rule: 'guard.settings', class: 'high_risk', verdict: 'escalate', reason });
  }

  const inside = below(real, places.root);
  const relative = inside ?? posix.relative(places.root, real);
  const { scope } = effects.context;
  const standing = scope?.standingOf(relative);
  if (inside === undefined && standing !== 'allowed') {
    if (!isSibling(scope, relative) && isScratch(real, places) && !(takesTree && holdsMore(real, places))) {
      effects.harmlessWrites++;
      return;
    }
    effects.highRisk('files.outside', `${removes ? 'Deletes' : 'Changes'} ${name}, which is outside the project.`);
  } else if (/(?:^|\/)\.git(?:\/|$)/i.test(relative)) {
    effects.highRisk('files.git', `Changes ${name} directly, which can lose history. Use a git command.`);
    noteLimit(effects, '.git');
    return;
  } else if (entry?.isFile() && isSecretFile(real, places)) {
    effects.highRisk('secret.overwrite', `Changes ${name}, which holds credentials that git cannot bring back.`);
  }

  if (inside !== undefined && standing !== 'forbidden' && isDisposable(places, inside, kind)) {
    effects.harmlessWrites++;
    return;
  }
  if (takesTree && removes) effects.highRisk('files.delete-folder', `Deletes ${name} and any uncommitted work in it.`);
  if (isNamed && kind !== 'folder' && kind !== 'into') effects.writes.add(relative);
  if (kind === 'folder' && inside !== undefined && standing !== 'forbidden' && mayHoldScope(scope, inside)) {
    effects.mayWrite = true;
    return;
  }
  noteLimit(effects, relative);
  const reached = takesTree ? scope?.forbidden.find((banned) => isWithin(banned, relative)) : undefined;
  if (standing && (standing !== 'allowed' || reached)) {
    const where = standing === 'outside' ? 'outside allowed_paths' : 'in forbidden_paths';
    const reason = `${standing === 'allowed' ? reached : name} is ${where}. Keep to the approved scope, or ask for this path with ${WIDEN}.`;
    effects.note({
      rule: `scope.${standing === 'outside' ? 'outside' : 'forbidden'}`,
      class: 'reversible_write',
      verdict: 'block',
      reason,
    });
  }
}

function objectToGuarded(effects: Effects, path: string, takesTree: boolean): boolean {
  const places = placesOf(effects.context);
  const holdsState = takesTree && places.protectedDirs.some((dir) => below(dir, path) !== undefined && entryAt(dir));
  if (!holdsState && !isGuarded(path, places)) return false;
  const reason = `${shown(path, places)} holds steplamp's state, which only steplamp and a person may change. Use the mcp__steplamp__ tools.`;
  effects.mayWrite = true;
  effects.note({ rule: 'guard.state', class: 'high_risk', verdict: 'block', reason });
  return true;
}

/** Compared without case, because macOS would treat `.STEPLAMP` as the same folder. */
function isGuarded(path: string, { protectedDirs }: Places): boolean {
  return protectedDirs.some((dir) => isWithin(path.toLowerCase(), dir.toLowerCase()));
}

function holdsMore(folder: string, { root, home }: Places): boolean {
  return isTempRoot(folder) || isWithin(root, folder) || isWithin(home, folder);
}

function isSibling(scope: Scope | undefined, path: string): boolean {
  const repoOf = (entry: string): string | undefined => /^(?:\.\.\/)+[^/]+/.exec(entry)?.[0];
  return [...(scope?.allowed ?? []), ...(scope?.forbidden ?? [])].some((entry) => repoOf(entry) === repoOf(path));
}

function mayHoldScope(scope: Scope | undefined, folder: string): boolean {
  if (!scope || folder === '.') return true;
  return scope.standingOf(folder) !== 'forbidden' && scope.allowed.some((entry) => mayOverlap(entry, folder));
}

/** An edited dependency is no build output: it would change what tests prove, unseen by the disk check. */
function isDisposable({ root }: Places, path: string, kind: WriteKind): boolean {
  if (path === '.') return false;
  const edits = kind === 'file' || kind === 'content';
  if (edits && /(?:^|\/)(?:node_modules|site-packages)\/[^.]/.test(path)) return false;
  if (isLitter(path) || isIgnored(root, path, !edits)) return true;
  return kind === 'remove-tree' && USUAL_OUTPUT.test(path) && !entryAt(`${root}/${path}`);
}
