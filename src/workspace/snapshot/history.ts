import { basename, join, relative } from 'node:path';
import type { Change, TreeId } from '../../engine/evidence.ts';
import { isWithin } from '../../engine/paths.ts';
import { checkoutAt } from '../../store/checkout.ts';
import { foldersAbove, statOf } from '../disk.ts';
import { type FileVersion, isSameVersion, readVersion } from '../file-version.ts';
import { splitRecords } from '../git.ts';
import {
  countLines,
  type Difference,
  type Entry,
  foldersOf,
  fromRoot,
  type LineCounts,
  listDifferences,
  type Part,
  pairTrees,
  type TreePair,
  writePatch,
} from './compare.ts';
import { ignoredInTree } from './ignore-rules.ts';
import { linkedChanges } from './links.ts';
import { keepSpare, spareFinder } from './spares.ts';
import type { Store } from './store.ts';
import { parseTreeId } from './tree-id.ts';

export type ChangeStat = Change & LineCounts;

export interface Versions extends Change {
  before: FileVersion | undefined;
  after: FileVersion | undefined;
}

/** Questions about snapshots. Paths are from the project's root. */
export interface History {
  /** Sorted by path. A rename is a deletion and an addition. A write through a symlink names the file that it reached. */
  changes(from: TreeId, to: TreeId): Promise<Change[]>;
  stats(from: TreeId, to: TreeId): Promise<ChangeStat[]>;
  /** For each new file that has the name and content of a deleted one, the path of that. */
  moves(from: TreeId, to: TreeId): Promise<Map<string, string>>;
  /** A unified diff of everything, or of the given files and folders. */
  diff(from: TreeId, to: TreeId, paths?: readonly string[]): Promise<string>;
  /** Both sides of each changed file among `paths`. Files behind symlinks that leave the project have none. */
  versions(from: TreeId, to: TreeId, paths: readonly string[]): Promise<Versions[]>;
  read(tree: TreeId, path: string): Promise<Buffer | undefined>;
  listFiles(tree: TreeId): Promise<string[]>;
  /** For each folder, whether the snapshot that is given for it has a file in it. One that it does not cover is left out. */
  hadFolders(folders: ReadonlyMap<string, TreeId>): Promise<Map<string, boolean>>;
  /** Those of `paths` that were git-ignored at the time, and so may have existed unseen. */
  ignoredAt(tree: TreeId, paths: readonly string[]): Promise<string[]>;
  /** Copies a large file as it is on disk now, if there is room. `tree` says which folders are covered. */
  keepSpare(tree: TreeId, path: string): Promise<FileVersion | undefined>;
}

const REMEMBERED_COMPARISONS = 64;

export function openHistory(store: Store, root: string, part: Part = 'committable'): History {
  const remembered = new Map<string, Difference[]>();

  async function differencesOf(pair: TreePair): Promise<Difference[]> {
    const key = `${pair.trees}${pair.name}`;
    const differences = remembered.get(key) ?? (await listDifferences(store, pair));
    if (remembered.size >= REMEMBERED_COMPARISONS) remembered.clear();
    remembered.set(key, differences);
    return withoutWorktrees(root, differences);
  }

  async function overPairs<Item>(from: TreeId, to: TreeId, each: (pair: TreePair) => Promise<Item[]>): Promise<Item[]> {
    return from === to ? [] : (await Promise.all(pairTrees(root, from, to, part).map(each))).flat();
  }

  async function withContent(differences: Difference[]): Promise<Versions[]> {
    const blobs = await store.readBlobs(differences.flatMap(blobsOf));
    const findSpare = spareFinder(store);
    function load(path: string, entry?: Entry): FileVersion | undefined {
      if (!entry) return undefined;
      const content = blobs.get(entry.blob);
      return (content ? undefined : findSpare(entry.blob, path)) ?? { mode: entry.mode, content };
    }
    return differences.map(({ path, inFolder, kind, before, after }) => ({
      path,
      kind,
      before: load(inFolder, before),
      after: load(inFolder, after),
    }));
  }

  /** A file that a new ignore rule took out of the snapshots was not deleted, and is still held to its old content. */
  async function changesOf(pair: TreePair): Promise<Difference[]> {
    const differences = await differencesOf(pair);
    const present = differences.filter(({ path, kind }) => kind === 'deleted' && statOf(join(root, path)));
    if (present.length === 0 || part === 'ignored') return differences;
    const paths = present.map(({ inFolder }) => inFolder);
    const hidden = new Set((await ignoredInTree(store, pair.trees[1], paths)).map(pair.fromRoot));
    const versions = await withContent(present.filter(({ path }) => hidden.has(path)));
    const same = versions.filter(({ path, before }) => isSameVersion(before, readVersion(join(root, path))));
    const untouched = new Set(same.map(({ path }) => path));
    return differences
      .filter(({ path }) => !untouched.has(path))
      .map((difference) => (hidden.has(difference.path) ? { ...difference, kind: 'modified' } : difference));
  }

  /** The changed paths, from the pair's folder, whose lines git can compare. */
  async function comparable(pair: TreePair, wanted?: readonly string[]): Promise<string[]> {
    const isWanted = wanted ? coveredBy(wanted) : () => true;
    const changed = (await changesOf(pair)).filter(
      ({ path, kind, after }) => isWanted(path) && (after || kind === 'deleted'),
    );
    const missing = await store.missingBlobs(changed.flatMap(blobsOf));
    return changed.filter((change) => !blobsOf(change).some((id) => missing.has(id))).map(({ inFolder }) => inFolder);
  }

  async function changes(from: TreeId, to: TreeId): Promise<Change[]> {
    if (from === to) return [];
    const linked = part === 'ignored' ? [] : linkedChanges(store, parseTreeId(from).linked, parseTreeId(to).linked);
    const all = [...linked, ...(await overPairs(from, to, changesOf))];
    const byPath = new Map(all.map(({ path, kind }) => [path, { path, kind }]));
    return [...byPath.values()].sort((first, second) => (first.path < second.path ? -1 : 1));
  }

  function locate(id: TreeId, path: string): { name: string; tree: string; inFolder: string } | undefined {
    return [...foldersOf(id, part)]
      .map(([name, tree]) => ({ name, tree, inFolder: relative(join(root, name), join(root, path)) }))
      .findLast(({ inFolder }) => isWithin(inFolder, '.'));
  }

  return {
    changes,
    async stats(from, to) {
      const counts = new Map(
        await overPairs(from, to, async (pair) => countLines(store, pair, await comparable(pair))),
      );
      return (await changes(from, to)).map((change) => ({
        ...change,
        added: 0,
        removed: 0,
        ...counts.get(change.path),
      }));
    },
    async moves(from, to) {
      const differences = await overPairs(from, to, differencesOf);
      const keyOf = ({ path, before, after }: Difference): string => `${(before ?? after)?.blob}${basename(path)}`;
      const deleted = new Map(differences.flatMap((each) => (each.after ? [] : [[keyOf(each), each.path] as const])));
      return new Map(
        differences.flatMap((each) => {
          const origin = each.before ? undefined : deleted.get(keyOf(each));
          return origin ? [[each.path, origin] as const] : [];
        }),
      );
    },
    async diff(from, to, paths) {
      return (
        await overPairs(from, to, async (pair) => [await writePatch(store, pair, await comparable(pair, paths))])
      ).join('');
    },
    async versions(from, to, paths) {
      const wanted = new Set(paths);
      if (wanted.size === 0) return [];
      return withContent((await overPairs(from, to, differencesOf)).filter(({ path }) => wanted.delete(path)));
    },
    async read(id, path) {
      const place = locate(id, path);
      if (!place) return undefined;
      const listing = await store.git(['--literal-pathspecs', 'ls-tree', place.tree, '--', place.inFolder || '.']);
      const blob = place.inFolder && /^\d+ blob (\w+)/.exec(listing.toString())?.[1];
      return blob ? (await store.readBlobs([blob])).get(blob) : undefined;
    },
    async listFiles(id) {
      const lists = [...foldersOf(id, part)].map(async ([name, tree]) =>
        splitRecords(await store.git(['ls-tree', '-r', '-z', '--name-only', tree])).map((path) =>
          fromRoot(root, name, path),
        ),
      );
      return [...new Set((await Promise.all(lists)).flat())];
    },
    async hadFolders(folders) {
      const asked = [...folders].flatMap(([folder, id]) => {
        const place = locate(id, folder);
        return place?.inFolder && !/[\n\r]/.test(folder) ? { folder, name: `${place.tree}:${place.inFolder}` } : [];
      });
      if (asked.length === 0) return new Map();
      const input = asked.map(({ name }) => `${name}\n`).join('');
      const types = (await store.git(['cat-file', '--batch-check=%(objecttype)', '--buffer'], { input }))
        .toString()
        .split('\n');
      return new Map(asked.map(({ folder }, at) => [folder, types[at] === 'tree']));
    },
    async keepSpare(id, path) {
      const place = locate(id, path);
      return place && keepSpare(store, join(root, place.name), place.inFolder);
    },
    async ignoredAt(id, paths) {
      const places = paths.map((path) => locate(id, path));
      const lists = [...parseTreeId(id).folders].map(async ([name, tree]) => {
        const inside = places.flatMap((place) => (place?.name === name ? [place.inFolder] : []));
        return inside.length === 0
          ? []
          : (await ignoredInTree(store, tree, inside)).map((path) => fromRoot(root, name, path));
      });
      return (await Promise.all(lists)).flat();
    },
  };
}

/** A snapshot may hold files from a folder that has since become another worktree of the repository. */
function withoutWorktrees(root: string, differences: Difference[]): Difference[] {
  const folders = new Set(differences.flatMap(({ inFolder, path }) => (path === inFolder ? foldersAbove(path) : [])));
  const worktrees = [...folders].filter(
    (folder) => statOf(join(root, folder, '.git')) && checkoutAt(join(root, folder))?.worktree,
  );
  return differences.filter(({ path }) => !worktrees.some((folder) => isWithin(path, folder)));
}

function blobsOf({ before, after }: Difference): string[] {
  return [before, after].flatMap((entry) => entry?.blob ?? []);
}

export function coveredBy(entries: readonly string[]): (path: string) => boolean {
  const wanted = new Set(entries.map((entry) => entry.replace(/\/$/, '')));
  return (path) => ['.', path, ...foldersAbove(path)].some((entry) => wanted.has(entry));
}
