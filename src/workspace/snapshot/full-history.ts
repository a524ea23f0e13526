import { posix } from 'node:path';
import type { Change, TreeId } from '../../engine/evidence.ts';
import { isWithin } from '../../engine/paths.ts';
import { statOf } from '../disk.ts';
import { isSameVersion } from '../file-version.ts';
import type { LineCounts } from './compare.ts';
import { coveredBy, type History, openHistory, type Versions } from './history.ts';
import { UNCOPIED_MARKER } from './ignored-choice.ts';
import type { Store } from './store.ts';

export interface DiskChange extends Change {
  /** Git ignores the file. */
  isIgnored?: true;
  /** It stands for a whole folder that was too large to copy. */
  isFolder?: true;
}

/** `History`, with the copies of ignored files too. Its diffs mask their secrets. */
export interface FullHistory extends Pick<History, 'diff' | 'read' | 'listFiles'> {
  changes(from: TreeId, to: TreeId): Promise<DiskChange[]>;
  /** With `paths`, only those. */
  stats(from: TreeId, to: TreeId, paths?: readonly string[]): Promise<(DiskChange & LineCounts)[]>;
  versions(from: TreeId, to: TreeId, paths: readonly string[]): Promise<(Versions & DiskChange)[]>;
}

type Described = LineCounts & { patch: string; change: Change };

export function openFullHistory(store: Store, root: string, committable: History): FullHistory {
  const copies = openHistory(store, root, 'ignored');

  /** A folder that was too large to copy counts as one file. A file that first appears in it may not be new. */
  async function ignoredChanges(from: TreeId, to: TreeId): Promise<DiskChange[]> {
    const all = await copies.changes(from, to);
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

  async function changes(from: TreeId, to: TreeId): Promise<DiskChange[]> {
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
    return [...plain, ...own].sort((first, second) => (first.path < second.path ? -1 : 1));
  }

  async function describeIgnored(from: TreeId, to: TreeId, paths?: readonly string[]): Promise<Described[]> {
    const isWanted = paths ? coveredBy(paths) : () => true;
    const wanted = (await changes(from, to)).filter(({ path, isIgnored }) => isIgnored && isWanted(path));
    if (wanted.length === 0) return [];
    const { describeCopy } = await import('./masked-patch.ts');
    return (await versions(from, to, pathsOf(wanted))).map((each) => ({ ...describeCopy(root, each), change: each }));
  }

  return {
    changes,
    versions,
    async stats(from, to, paths) {
      const wanted = paths && new Set(paths);
      const [plain, ignored] = await Promise.all([committable.stats(from, to), describeIgnored(from, to, paths)]);
      return [
        ...plain.filter(({ path }) => wanted?.has(path) ?? true),
        ...ignored.map(({ change: { path, kind }, added, removed }) => ({
          path,
          kind,
          isIgnored: true as const,
          added,
          removed,
        })),
      ].sort((first, second) => (first.path < second.path ? -1 : 1));
    },
    async diff(from, to, paths) {
      const [plain, ignored] = await Promise.all([committable.diff(from, to, paths), describeIgnored(from, to, paths)]);
      return plain + ignored.map(({ patch }) => patch).join('');
    },
    read: async (tree, path) => (await committable.read(tree, path)) ?? copies.read(tree, path),
    listFiles: async (tree) => [
      ...(await committable.listFiles(tree)),
      ...(await copies.listFiles(tree)).filter((path) => posix.basename(path) !== UNCOPIED_MARKER),
    ],
  };
}

function pathsOf(changes: readonly Change[]): string[] {
  return changes.map(({ path }) => path);
}
