import { existsSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { TreeId } from '../engine/evidence.ts';
import { isWithin } from '../engine/paths.ts';
import { digest, realPathOf } from './disk.ts';
import { decode } from './git.ts';
import { type Head, readHead } from './repository.ts';
import { type Folder, openFolder } from './snapshot/folder.ts';
import { type FullHistory, openFullHistory } from './snapshot/full-history.ts';
import { type History, openHistory } from './snapshot/history.ts';
import { type IgnoredScan, scanIgnored } from './snapshot/ignored-scan.ts';
import { IgnoredWalker } from './snapshot/ignored-walk.ts';
import { recordLinked } from './snapshot/links.ts';
import { type PermissionLimit, readPermissionLimit } from './snapshot/permissions.ts';
import { scanFolder } from './snapshot/scan.ts';
import { EMPTY_TREE, openStore, type Progress } from './snapshot/store.ts';
import { uncommitted } from './snapshot/tracked.ts';
import { openTreeFiles, type TreeFiles } from './snapshot/tree-files.ts';
import { formatTreeId } from './snapshot/tree-id.ts';
import { whileNoted } from './snapshot/users.ts';

export interface WorkspaceOptions {
  root: string;
  /** Where snapshots are kept. Any number of processes may share it. */
  storeDir: string;
  /** Other repositories to cover, relative to the root or absolute. */
  siblings?: string[];
  /** Absolute paths to leave out. */
  exclude?: string[];
  /** Wraps the taking of each snapshot, to refuse it or to show how it is going. */
  aroundSnapshot?(take: (onProgress: Progress) => Promise<TreeId>): Promise<TreeId>;
}

/** The methods of `History` and `TreeFiles` see only the files that git would commit. */
export interface Workspace extends History, TreeFiles {
  root: string;
  withIgnored: FullHistory;
  /** Records, byte for byte, every file that git tracks or would offer to track, and ignored data. */
  snapshot(): Promise<TreeId>;
  /** The files and folders that the latest snapshot found too large to copy and that no commit holds, as absolute paths. */
  uncopied(): Promise<string[]>;
  permissionLimit(): PermissionLimit;
  head(): Promise<Head>;
  /** Whether a path from the root is in the project or in a sibling. */
  covers(path: string): boolean;
}

interface FolderScan {
  tree: string;
  ignored: Pick<IgnoredScan, 'tree' | 'digest'>;
  /** These two are absolute. */
  links: string[];
  uncopied: string[];
  /** Asked afresh each time, since a commit changes the answer without changing a file. */
  uncommitted?(): Promise<string[]>;
}

const NO_FOLDER: FolderScan = { tree: EMPTY_TREE, ignored: { tree: EMPTY_TREE, digest: '' }, links: [], uncopied: [] };

export function openWorkspace(options: WorkspaceOptions): Workspace {
  const { root: given, storeDir, siblings = [], exclude = [], aroundSnapshot = (take) => take(() => {}) } = options;
  const root = realPathOf(given) ?? resolve(given);
  const store = openStore(resolve(storeDir));
  const siblingNames = siblings.map((path) => relative(resolve(given), resolve(given, path)) || '.');
  const names = [...new Set(['.', ...siblingNames.sort()])];
  // Ours may not exist yet, so it is found by way of the root as well as by its own links.
  const ours = [storeDir, ...exclude].map((path) => realPathOf(path) ?? resolve(root, relative(given, path)));
  const folders = new Map<string, { folder: Folder; walker: IgnoredWalker }>();
  let latest: { id: TreeId; scans: FolderScan[] } | undefined;

  async function scan(dir: string, onProgress: Progress): Promise<FolderScan> {
    if (dir !== root && !existsSync(dir)) return NO_FOLDER;
    let opened = folders.get(dir);
    if (!opened || (!opened.folder.repository && existsSync(join(dir, '.git')))) {
      const folder = await openFolder(dir, ours);
      opened = { folder, walker: new IgnoredWalker(folder) };
    }
    folders.set(dir, opened);
    const { folder, walker } = opened;
    const { tree, links, uncopied = [], oversized = [], ...rest } = await scanFolder(store, folder, onProgress);
    const entries = await walker.walk(rest.ignored);
    const ignored = await scanIgnored(store, folder, entries, rest.empty, onProgress);
    return {
      tree,
      ignored,
      links: links.map((link) => join(dir, decode(link))),
      uncopied: [...uncopied.map(decode), ...ignored.uncopied].map((path) => join(dir, path)),
      uncommitted: async () => (await uncommitted(dir, oversized)).map((path) => join(dir, decode(path))),
    };
  }

  async function takeSnapshot(onProgress: Progress): Promise<TreeId> {
    const dirs = names.map((name) => realPathOf(join(root, name)) ?? join(root, name));
    const scans = await Promise.all(dirs.map((dir) => scan(dir, onProgress)));
    const byName = (treeOf: (scan: FolderScan) => string): Map<string, string> =>
      new Map(scans.map((each, at) => [names[at] ?? '', treeOf(each)]));
    const links = scans.flatMap((each) => each.links);
    const digests = scans.map(({ ignored }) => ignored.digest).join('');
    const id = formatTreeId({
      folders: byName(({ tree }) => tree),
      linked: recordLinked(store, root, links, [...dirs, ...ours]),
      ignored: { folders: byName(({ ignored }) => ignored.tree), digest: digests && digest(digests).slice(0, 12) },
    });
    latest = { id, scans };
    return id;
  }

  const history = openHistory(store, root);
  const snapshot = oneAtATime(() =>
    aroundSnapshot((onProgress) => whileNoted(store, () => takeSnapshot(onProgress), latest?.id)),
  );
  return {
    ...history,
    ...openTreeFiles(store, root),
    root,
    withIgnored: openFullHistory(store, root, history),
    snapshot,
    async uncopied() {
      if (!latest) await snapshot();
      const scans = latest?.scans ?? [];
      const edited = await Promise.all(scans.map((each) => each.uncommitted?.() ?? []));
      return [...scans.flatMap(({ uncopied }) => uncopied), ...edited.flat()];
    },
    permissionLimit: () => readPermissionLimit(store),
    head: () => readHead(root),
    covers: (path) => names.some((name) => isWithin(relative(join(root, name), resolve(root, path)), '.')),
  };
}

/** Callers that arrive during a run share the next one, so none gets a result older than its call. */
function oneAtATime<Value>(task: () => Promise<Value>): () => Promise<Value> {
  let running: Promise<unknown> = Promise.resolve();
  let waiting: Promise<Value> | undefined;
  return () => {
    if (!waiting) {
      waiting = running.then(() => {
        waiting = undefined;
        return task();
      });
      running = waiting.catch(() => {});
    }
    return waiting;
  };
}
