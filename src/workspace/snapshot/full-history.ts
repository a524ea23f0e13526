import { posix } from 'node:path';
import type { Change, TreeId } from '../../engine/evidence.ts';
import { isWithin } from '../../engine/paths.ts';
import { statOf } from '../disk.ts';
import { isSameVersion } from '../file-version.ts';
import type { LineCounts } from './compare.ts';
import { EMPTY_MARKER } from './empty-folders.ts';
import { coveredBy, type History, openHistory, type Versions } from './history.ts';
import { UNCOPIED_MARKER } from './ignored-choice.ts';
import { holdsSecrets } from './ignored-kinds.ts';
import { defaultReadRights } from './permissions.ts';
import { isOpening, isRightsMarker, type RightsChange, rightsChangesIn, rightsIn } from './rights-markers.ts';
import type { Store } from './store.ts';

export interface DiskChange extends Change {
  /** Git ignores the file. */
  isIgnored?: true;
  /** It stands for a whole folder that was too large to copy. */
  isFolder?: true;
}

/** `History`, with the copies of ignored files too. Its diffs mask their secrets. */
export interface FullHistory extends Pick<History, 'diff' | 'read' | 'listFiles' | 'hadFolders'> {
  changes(from: TreeId, to: TreeId): Promise<DiskChange[]>;
  /** The folders that are empty in only one of the two. Their paths end in `/`. No other method lists them. */
  emptyFolderChanges(from: TreeId, to: TreeId): Promise<Change[]>;
  /** With `paths`, only those. */
  stats(from: TreeId, to: TreeId, paths?: readonly string[]): Promise<(DiskChange & LineCounts)[]>;
  versions(from: TreeId, to: TreeId, paths: readonly string[]): Promise<(Versions & DiskChange)[]>;
  /** The rights of group and others to the files and folders that were ever private. */
  rightsAt(tree: TreeId): Promise<Map<string, number>>;
  rightsChanges(from: TreeId, to: TreeId): Promise<Map<string, RightsChange>>;
}

type Described = LineCounts & { patch: string; change: DiskChange };

export function openFullHistory(store: Store, root: string, committable: History): FullHistory {
  const copies = openHistory(store, root, 'ignored');

  /** A folder that was too large to copy counts as one file. A file that first appears in it may not be new. */
  async function ignoredChanges(from: TreeId, to: TreeId): Promise<DiskChange[]> {
    const all = (await copies.changes(from, to)).filter(({ path }) => !isRightsMarker(path) && !isEmptyMarker(path));
    const isMarker = ({ path }: Change): boolean => posix.basename(path) === UNCOPIED_MARKER;
    const shrunk = all
      .filter((each) => isMarker(each) && each.kind === 'deleted')
      .map(({ path }) => posix.dirname(path));
    const wasUnseen = ({ path, kind }: Change): boolean =>
      kind === 'added' && shrunk.some((dir) => isWithin(path, dir));
    return [
      ...all.filter((change) => !isMarker(change) && !wasUnseen(change)),
      ...shrunk.map(
        (path): DiskChange => ({ path, kind: statOf(posix.join(root, path)) ? 'modified' : 'deleted', isFolder: true }),
      ),
    ].map((change) => ({ ...change, isIgnored: true }));
  }

  async function versions(from: TreeId, to: TreeId, paths: readonly string[]): ReturnType<FullHistory['versions']> {
    const wanted = new Set(paths);
    const ignored = (await ignoredChanges(from, to)).filter(({ path }) => wanted.has(path));
    const [plain, copied] = await Promise.all([
      committable.versions(from, to, paths),
      copies.versions(from, to, pathsOf(ignored)),
    ]);
    const sides = new Map(copied.map((each) => [each.path, each]));
    const byPath = new Map<string, Versions & DiskChange>(plain.map((each) => [each.path, each]));
    for (const change of ignored) {
      const wholeFolder: Pick<Versions, 'before' | 'after'> = {
        before: { mode: 'file', content: undefined },
        after: undefined,
      };
      const { before, after } = sides.get(change.path) ?? wholeFolder;
      // A changed ignore rule moves a file from one part of the snapshot to the other.
      const other = byPath.get(change.path);
      byPath.set(change.path, {
        path: change.path,
        kind: other ? 'modified' : change.kind,
        before: before ?? other?.before,
        after: after ?? other?.after,
        ...(!other?.after && { isIgnored: true }),
      });
    }
    return [...byPath.values()];
  }

  async function rightsChanges(from: TreeId, to: TreeId): Promise<Map<string, RightsChange>> {
    return rightsChangesIn(await copies.changes(from, to));
  }

  /** Opening a private file to others is a change, if it has no other. Closing one loses nothing. */
  async function onlyOpened(from: TreeId, to: TreeId, changed: Change[]): Promise<[DiskChange, rights: number][]> {
    const named = new Set(pathsOf(changed));
    const opened = [...(await rightsChanges(from, to))].filter(([path, each]) => isOpening(each) && !named.has(path));
    if (opened.length === 0) return [];
    const asked = opened.map(([path]) => (statOf(posix.join(root, path))?.isDirectory() ? `${path}/_` : path));
    const ignored = new Set((await committable.ignoredAt(to, asked)).map((path) => asked.indexOf(path)));
    const usual = await defaultReadRights();
    return opened.flatMap(([path, { before = 0, after = 0 }], at): [DiskChange, number][] => {
      if (ignored.has(at)) return [[{ path, kind: 'mode', isIgnored: true }, after]];
      // With a umask of 077 all source is private, and any git or editor with another umask opens what it writes.
      return usual & ~before || holdsSecrets(root, path) ? [[{ path, kind: 'mode' }, after]] : [];
    });
  }

  async function changes(from: TreeId, to: TreeId): Promise<DiskChange[]> {
    const changed = await contentChanges(from, to);
    const opened = (await onlyOpened(from, to, changed)).map(([change]) => change);
    return opened.length === 0 ? changed : [...changed, ...opened].sort(inPathOrder);
  }

  async function contentChanges(from: TreeId, to: TreeId): Promise<DiskChange[]> {
    const [plain, ignored] = await Promise.all([committable.changes(from, to), ignoredChanges(from, to)]);
    if (ignored.length === 0) return plain;
    const named = new Set(pathsOf(plain));
    const added = pathsOf(ignored.filter(({ path, kind }) => kind === 'added' && !named.has(path)));
    const newlyIgnored = new Set(pathsOf(await committable.versions(from, to, added)));
    const moved = new Map((await versions(from, to, [...newlyIgnored])).map((each) => [each.path, each]));
    const own = ignored.flatMap((change): DiskChange[] => {
      const sides = moved.get(change.path);
      if (sides) return isSameVersion(sides.before, sides.after) ? [] : [{ ...change, kind: 'modified' }];
      return named.has(change.path) ? [] : [change];
    });
    return [...plain, ...own].sort(inPathOrder);
  }

  /** The changes that git's own diff does not show. */
  async function describeOthers(from: TreeId, to: TreeId, paths?: readonly string[]): Promise<Described[]> {
    const isWanted = paths ? coveredBy(paths) : () => true;
    const changed = await contentChanges(from, to);
    const wanted = changed.filter(({ path, isIgnored }) => isIgnored && isWanted(path));
    const opened = (await onlyOpened(from, to, changed)).filter(([{ path }]) => isWanted(path));
    if (wanted.length + opened.length === 0) return [];
    const { describeCopy, describeOpening } = await import('./masked-patch.ts');
    return [
      ...(await versions(from, to, pathsOf(wanted))).map(
        (each): Described => ({
          ...describeCopy(root, each),
          change: { path: each.path, kind: each.kind, isIgnored: true },
        }),
      ),
      ...opened.map(([change, rights]) => ({
        added: 0,
        removed: 0,
        patch: describeOpening(change.path, rights),
        change,
      })),
    ];
  }

  return {
    changes,
    versions,
    async emptyFolderChanges(from, to) {
      return (await copies.changes(from, to)).flatMap(({ path, kind }) =>
        isEmptyMarker(path) ? { path: path.slice(0, -EMPTY_MARKER.length), kind } : [],
      );
    },
    async hadFolders(folders) {
      const [plain, copied] = await Promise.all([committable.hadFolders(folders), copies.hadFolders(folders)]);
      return new Map([...plain].map(([folder, had]) => [folder, had || copied.get(folder) === true]));
    },
    rightsAt: async (tree) => rightsIn(await copies.listFiles(tree)),
    rightsChanges,
    async stats(from, to, paths) {
      const wanted = paths && new Set(paths);
      const [plain, others] = await Promise.all([committable.stats(from, to), describeOthers(from, to, paths)]);
      return [
        ...plain.filter(({ path }) => wanted?.has(path) ?? true),
        ...others.map(({ change, added, removed }) => ({ ...change, added, removed })),
      ].sort(inPathOrder);
    },
    async diff(from, to, paths) {
      const [plain, others] = await Promise.all([committable.diff(from, to, paths), describeOthers(from, to, paths)]);
      return plain + others.map(({ patch }) => patch).join('');
    },
    read: async (tree, path) => (await committable.read(tree, path)) ?? copies.read(tree, path),
    listFiles: async (tree) => [
      ...(await committable.listFiles(tree)),
      ...(await copies.listFiles(tree)).filter(
        (path) => posix.basename(path) !== UNCOPIED_MARKER && !isRightsMarker(path) && !isEmptyMarker(path),
      ),
    ],
  };
}

function isEmptyMarker(path: string): boolean {
  return path.endsWith(`/${EMPTY_MARKER}`);
}

function pathsOf(changes: readonly Change[]): string[] {
  return changes.map(({ path }) => path);
}

function inPathOrder(first: Change, second: Change): number {
  return first.path < second.path ? -1 : 1;
}
