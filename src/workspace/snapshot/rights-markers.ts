import { join } from 'node:path';
import type { Change } from '../../engine/evidence.ts';
import { checkoutAt } from '../../store/checkout.ts';
import { foldersAbove, foldersAboveAll, statOf } from '../disk.ts';
import { isPrivate, nearestPrivate, permissionsOf } from './permissions.ts';
import type { Store } from './store.ts';

// For a file or folder that was ever private, the tree of ignored files holds a marker: its path, and the rights that
// group and others have now. So `chmod 644` on a key changes the snapshot, but not its code.

/** The rights of group and others at two snapshots. Undefined where the path was absent, or not yet known as private. */
export interface RightsChange {
  before?: number;
  after?: number;
}

const MARKER = /^(.*)\.steplamp-rights-([0-7]+)$/s;

export function rightsMarkers(store: Store, dir: string): string[] {
  const paths = nearestPrivate(store, dir);
  // A marker under a symlink would push the link itself out of the tree.
  const isOwnFolder = (folder: string): boolean =>
    !!statOf(folder)?.isDirectory() && !(statOf(join(folder, '.git')) && checkoutAt(folder)?.worktree);
  const own = new Set(foldersAboveAll(paths).filter((folder) => isOwnFolder(join(dir, folder))));
  return paths.flatMap((path) => {
    const mode = foldersAbove(path).every((above) => own.has(above)) ? permissionsOf(`${dir}/${path}`) : undefined;
    return mode === undefined ? [] : `${path}.steplamp-rights-${(mode & 0o077).toString(8)}`;
  });
}

export function isRightsMarker(path: string): boolean {
  return MARKER.test(path);
}

/** What the markers among the files of a tree say. */
export function rightsIn(files: string[]): Map<string, number> {
  const markers = files.flatMap((file) => [MARKER.exec(file)].filter((match) => match !== null));
  return new Map(markers.map(([, path = '', rights = '']) => [path, Number.parseInt(rights, 8)]));
}

/** What the markers among the changes to a tree say. */
export function rightsChangesIn(changes: Change[]): Map<string, RightsChange> {
  const marked = (wanted: Change['kind']): Map<string, number> =>
    rightsIn(changes.flatMap(({ path, kind }) => (kind === wanted ? path : [])));
  const [before, after] = [marked('deleted'), marked('added')];
  const paths = [...before.keys(), ...after.keys()];
  return new Map(paths.map((path) => [path, { before: before.get(path), after: after.get(path) }]));
}

/** True if the path was private at the first snapshot, and group or others have gained a right to it since. */
export function isOpening({ before, after }: RightsChange = {}): boolean {
  return before !== undefined && after !== undefined && isPrivate(before) && (after & ~before) !== 0;
}
