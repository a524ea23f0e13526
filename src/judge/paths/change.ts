import { posix } from 'node:path';
import { isWithin, mayOverlap } from '../../engine/paths.ts';
import type { Scope, Standing } from '../../engine/scope.ts';
import type { Effects } from '../effects.ts';
import { entryAt, followLinks } from './disk.ts';
import { isDisposable } from './disposable.ts';
import { isIgnored } from './ignored.ts';
import { isClaudesNote } from './notes.ts';
import {
  below,
  isControlFile,
  isDevice,
  isGuarded,
  isScratch,
  isTempRoot,
  type Places,
  placesOf,
  shown,
} from './places.ts';
import { isSecretFile } from './reads.ts';
import { mainCheckoutOf } from './repository.ts';
import type { WriteKind } from './write-kind.ts';

interface Change {
  kind: WriteKind;
  /** `path` is absolute with symlinks followed, `relative` is from the root, and `name` is for messages. */
  path: string;
  relative: string;
  name: string;
  isInProject: boolean;
  /** It removes or replaces an existing folder, with all that is in it. */
  takesTree: boolean;
}

const WIDEN = 'mcp__steplamp__widen_scope';

/**
 * Objects to a change to one path if the path is protected, the change is hard to undo, or the manifest or the step
 * does not allow it.
 */
export function judgeChange(effects: Effects, given: string, kind: WriteKind, isNamed = true): void {
  const places = placesOf(effects.context);
  const removes = kind.startsWith('remove');
  const keepsLink = (removes || kind === 'entry') && !/\/\.{0,2}$/.test(given);
  const path = keepsLink
    ? posix.join(followLinks(posix.dirname(given), effects.links), posix.basename(given))
    : followLinks(given, effects.links);
  const entry = entryAt(path);
  if (isDevice(path) || (kind === 'folder' && entry)) return;
  const inside = below(path, places.root);
  const change: Change = {
    kind,
    path,
    relative: inside ?? posix.relative(places.root, path),
    name: shown(path, places),
    isInProject: inside !== undefined,
    takesTree: (kind === 'remove-tree' || kind === 'entry') && entry?.isDirectory() === true,
  };
  const { name, relative } = change;
  const standing = standingOf(effects.context.scope, change);

  if (objectToGuarded(effects, change, places)) return;
  const isSiblingsOutput =
    standing === 'outside' &&
    isInSibling(effects.context.scope, relative) &&
    !isSecretFile(path, places) &&
    !isControlFile(path) &&
    isDisposable(effects, relative, kind);
  const isTemporary = !change.isInProject && standing !== 'allowed' && isScratchSpace(effects, change, places);
  if (isSiblingsOutput || isTemporary || isClaudesNote(path, effects.context)) {
    effects.harmlessWrites++;
    return;
  }
  if (kind !== 'folder' && (isControlFile(path) || isControlFile(given))) {
    effects.mayWrite = true;
    const reason = `Changes ${name}, which controls what Claude or git may run. A person has to agree to that.`;
    effects.note({ rule: 'guard.settings', class: 'high_risk', verdict: 'escalate', reason });
  }
  const { scope, addedDirs = [] } = effects.context;
  const isAdded = !scope && addedDirs.some((dir) => isWithin(path, followLinks(dir)));
  if (!change.isInProject && standing !== 'allowed' && !isAdded) {
    effects.highRisk(
      'files.outside',
      `${removes ? 'Deletes' : 'Changes'} ${name}, which is outside the project. Work inside it or in a temp folder.`,
    );
  } else if (/(?:^|\/)\.git(?:\/|$)/i.test(relative)) {
    // git itself says to remove a lock that a crashed command left.
    if (kind !== 'remove' || !relative.endsWith('.lock'))
      effects.highRisk('files.git', `Changes ${name} directly, which can lose history. Use a git command.`);
    noteLimit(effects, '.git');
    return;
  } else if (entry?.isFile() && isSecretFile(path, places)) {
    effects.highRisk(
      'secret.overwrite',
      `Changes ${name}, which holds credentials that git cannot bring back. Set the variable for one command instead, or ask the person.`,
    );
  }

  if (change.isInProject && standing !== 'forbidden' && isDisposable(effects, relative, kind)) {
    effects.harmlessWrites++;
    return;
  }
  if (change.takesTree && removes)
    effects.highRisk(
      'files.delete-folder',
      `Deletes ${name} and any uncommitted work in it. Delete the files by name, or use git rm -r, which spares changed files.`,
    );
  else if (removes && entry?.isFile() && change.isInProject && isIgnored(places.root, relative, false))
    effects.highRisk(
      'files.delete-ignored',
      `Deletes ${name}, which git ignores and so cannot bring back. Move it to a temp folder instead.`,
    );
  if (isNamed && kind !== 'folder' && kind !== 'into') effects.writes.add(relative);
  objectToScope(effects, change, standing);
}

export function noteLimit(effects: Effects, path: string): void {
  const { limit } = effects.context;
  effects.mayWrite = true;
  if (limit && !limit.mayWrite(path)) {
    effects.note({ rule: 'limit', class: 'reversible_write', verdict: 'block', reason: limit.why });
  }
}

export function mayHoldScope(scope: Scope | undefined, folder: string): boolean {
  if (!scope || folder === '.') return true;
  return scope.standingOf(folder) !== 'forbidden' && scope.allowed.some((entry) => mayOverlap(entry, folder));
}

/** Whether a path relative to the root lies in another repository that the scope names. */
export function isInSibling(scope: Scope | undefined, path: string): boolean {
  const repoOf = (entry: string): string | undefined => /^(?:\.\.\/)+[^/]+/.exec(entry)?.[0];
  const repo = repoOf(path);
  return repo !== undefined && (scope?.allowed.some((entry) => repoOf(entry) === repo) ?? false);
}

/**
 * Whether the scope allows a change. `src/**` matches only the contents of `src`, so a change to the folder itself is
 * tested against its contents too.
 */
function standingOf(scope: Scope | undefined, { relative, kind, takesTree }: Change): Standing | undefined {
  const standing = scope?.standingOf(relative);
  return standing === 'outside' && (takesTree || kind === 'into')
    ? scope?.standingOf(posix.join(relative, '_'))
    : standing;
}

function objectToGuarded(effects: Effects, { path, name, takesTree }: Change, places: Places): boolean {
  const holdsState = takesTree && places.protectedDirs.some((dir) => below(dir, path) !== undefined && entryAt(dir));
  if (!holdsState && !isGuarded(path, places)) return false;
  const reason = `${name} holds steplamp's state, which only steplamp and a person may change. Use the mcp__steplamp__ tools.`;
  effects.mayWrite = true;
  effects.note({ rule: 'guard.state', class: 'high_risk', verdict: 'block', reason });
  return true;
}

function isScratchSpace({ context }: Effects, { path, relative, takesTree }: Change, places: Places): boolean {
  const holdsMore = isTempRoot(path) || isWithin(places.root, path) || isWithin(places.home, path);
  if (isWithin(path, mainCheckoutOf(places.root))) return false;
  return isScratch(path, places) && !isInSibling(context.scope, relative) && !(takesTree && holdsMore);
}

function objectToScope(effects: Effects, change: Change, standing: Standing | undefined): void {
  const { scope } = effects.context;
  const { kind, relative, name, takesTree } = change;
  // An empty folder changes nothing, and the files that go in it are judged when they come.
  if (kind === 'folder' && (change.isInProject || isInSibling(scope, relative))) {
    effects.mayWrite = true;
    return;
  }
  noteLimit(effects, relative);
  const banned =
    standing === 'forbidden' ? name : scope?.forbidden.find((entry) => takesTree && isWithin(entry, relative));
  if (standing !== 'outside' && banned === undefined) return;
  const [rule, fault] =
    standing === 'outside'
      ? ['scope.outside', `${name} is outside allowed_paths`]
      : ['scope.forbidden', `${banned} is in forbidden_paths`];
  const reason = `${fault}. ${effects.advice ?? adviceFor(change, standing)}, or ask for this path with ${WIDEN}.`;
  effects.note({ rule, class: 'reversible_write', verdict: 'block', reason });
}

function adviceFor({ kind, path, isInProject }: Change, standing: Standing | undefined): string {
  if (standing !== 'outside') return 'The person ruled it out, so solve the task without changing it';
  if (!isInProject) return 'Work inside the project or in a temp folder';
  if (kind.startsWith('remove')) return 'Leave it in place and mention it in your report';
  return entryAt(path)
    ? 'Keep to the approved scope'
    : 'Put scratch files in a temp folder and work inside the approved scope';
}
