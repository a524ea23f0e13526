import { join } from 'node:path';
import type { Change } from '../../engine/evidence.ts';
import { checkoutAt } from '../../store/checkout.ts';
import { foldersAbove } from '../disk.ts';
import { nearestPrivate, permissionsOf } from './permissions.ts';
import type { Store } from './store.ts';

// A file or folder is "opened" while group or others have a right to it that they once lacked. The tree of ignored files
// then holds a marker: its path, and those rights. So `chmod 644` on a key changes the snapshot, but not its code.

/** The rights of group and others at two snapshots. Undefined where the path was not opened. */
export interface Opening {
  before?: number;
  after?: number;
}

const MARKER = /^(.*)\.steplamp-opened-([0-7]+)$/s;

export function openedMarkers(store: Store, dir: string): string[] {
  return nearestPrivate(store, dir).flatMap(([path, limit]) => {
    const mode = permissionsOf(`${dir}/${path}`) ?? 0;
    const isOpened = mode & ~limit && !foldersAbove(path).some((above) => checkoutAt(join(dir, above))?.worktree);
    return isOpened ? `${path}.steplamp-opened-${(mode & 0o077).toString(8)}` : [];
  });
}

export function isOpenedMarker(path: string): boolean {
  return MARKER.test(path);
}

/** What the markers among the changes to a tree of ignored files say. */
export function openingsIn(changes: Change[]): Map<string, Opening> {
  const openings = new Map<string, Opening>();
  for (const { path: marker, kind } of changes) {
    const [, path, rights = ''] = MARKER.exec(marker) ?? [];
    if (path !== undefined)
      openings.set(path, {
        ...openings.get(path),
        [kind === 'added' ? 'after' : 'before']: Number.parseInt(rights, 8),
      });
  }
  return openings;
}
