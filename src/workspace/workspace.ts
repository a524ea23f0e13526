import { existsSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { TreeId } from '../engine/evidence.ts';
import { isWithin } from '../engine/paths.ts';
import { realPathOf } from './disk.ts';
import { decode } from './git.ts';
import { type Head, readHead } from './repository.ts';
import { type Folder, openFolder } from './snapshot/folder.ts';
import { type History, openHistory } from './snapshot/history.ts';
import { recordLinked } from './snapshot/links.ts';
import { type Scan, scanFolder } from './snapshot/scan.ts';
import { EMPTY_TREE, openStore } from './snapshot/store.ts';
import { openTreeFiles, type TreeFiles } from './snapshot/tree-files.ts';
import { formatTreeId } from './snapshot/tree-id.ts';

export interface WorkspaceOptions {
  root: string;
  /** Where snapshots are kept. Any number of processes may share it. */
  storeDir: string;
  /** Other repositories to cover, relative to the root or absolute. */
  siblings?: string[];
  /** Absolute paths to leave out. */
  exclude?: string[];
}

export interface Workspace extends History, TreeFiles {
  root: string;
  /** Records every file that git tracks or would offer to track, byte for byte. */
  snapshot(): Promise<TreeId>;
  head(): Promise<Head>;
  /** Whether a path from the root is in the project or in a sibling. */
  covers(path: string): boolean;
}

export function openWorkspace({ root: given, storeDir, siblings = [], exclude = [] }: WorkspaceOptions): Workspace {
  const root = realPathOf(given) ?? resolve(given);
  const store = openStore(resolve(storeDir));
  const siblingNames = siblings.map((path) => relative(resolve(given), resolve(given, path)) || '.');
  const names = [...new Set(['.', ...siblingNames.sort()])];
  // Ours may not exist yet, so it is found by way of the root as well as by its own links.
  const ours = [storeDir, ...exclude].map((path) => realPathOf(path) ?? resolve(root, relative(given, path)));
  const folders = new Map<string, Folder>();

  async function scan(dir: string): Promise<Scan> {
    if (dir !== root && !existsSync(dir)) return { tree: EMPTY_TREE, links: [] };
    let folder = folders.get(dir);
    if (!folder || (!folder.repository && existsSync(join(dir, '.git')))) folder = await openFolder(dir, ours);
    folders.set(dir, folder);
    const { tree, links } = await scanFolder(store, folder);
    return { tree, links: links.map((link) => join(dir, decode(link))) };
  }

  async function takeSnapshot(): Promise<TreeId> {
    const dirs = names.map((name) => realPathOf(join(root, name)) ?? join(root, name));
    const scans = await Promise.all(dirs.map(scan));
    const links = scans.flatMap((result) => result.links);
    return formatTreeId({
      folders: new Map(scans.map(({ tree }, at) => [names[at] ?? '', tree])),
      linked: recordLinked(store, root, links, [...dirs, ...ours]),
    });
  }

  return {
    ...openHistory(store, root),
    ...openTreeFiles(store, root),
    root,
    snapshot: oneAtATime(takeSnapshot),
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
