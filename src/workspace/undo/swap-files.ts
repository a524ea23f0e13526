import { randomUUID } from 'node:crypto';
import { chmodSync, mkdirSync, renameSync, rmdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { foldersAbove, statOf } from '../disk.ts';
import type { FileVersion } from '../file-version.ts';
import type { State } from './reverse.ts';

/** Puts every file in its new state, or none. All writing comes first, and the rest is renames, which can be taken back. */
export function swapFiles(root: string, targets: ReadonlyMap<string, State>): void {
  const spares: string[] = [];
  const takeBack: (() => void)[] = [];

  /** An unused name on the same disk as `path`, in a folder that will stay where it is. */
  function spareBeside(path: string): string {
    const moving = foldersAbove(path).find((folder) => targets.has(folder) || !statOf(join(root, folder))) ?? path;
    const spare = join(root, dirname(moving), `.steplamp-${randomUUID()}`);
    spares.push(spare);
    return spare;
  }

  function move(from: string, to: string): void {
    renameSync(from, to);
    takeBack.push(() => renameSync(to, from));
  }

  try {
    const drafts = new Map<string, string>();
    for (const [path, state] of targets) {
      if (state) drafts.set(path, writeDraft(spareBeside(path), state, join(root, path)));
    }
    for (const path of targets.keys()) {
      const goesWithFolder = foldersAbove(path).some((folder) => targets.has(folder));
      if (!goesWithFolder && statOf(join(root, path))) move(join(root, path), spareBeside(path));
    }
    for (const [path, draft] of drafts) {
      const made = mkdirSync(dirname(join(root, path)), { recursive: true });
      if (made) takeBack.push(() => rmSync(made, { recursive: true }));
      move(draft, join(root, path));
    }
  } catch (error) {
    // If this throws too, the spares stay: they hold the only copies.
    for (const step of takeBack.reverse()) step();
    removeAll(spares);
    throw error;
  }
  removeAll(spares);
  for (const [path, state] of targets) if (!state) removeEmptyFolders(root, path);
}

function writeDraft(draft: string, { mode, content = Buffer.alloc(0) }: FileVersion, replaced: string): string {
  if (mode === 'link') {
    symlinkSync(content, draft);
    return draft;
  }
  const old = statOf(replaced);
  const isExecutable = mode === 'executable';
  writeFileSync(draft, content, { mode: isExecutable ? 0o777 : 0o666 });
  if (old?.isFile()) {
    const bits = Number(old.mode & 0o777n);
    const switched = isExecutable ? bits | ((bits & 0o444) >> 2) : bits & 0o666;
    chmodSync(draft, Boolean(bits & 0o100) === isExecutable ? bits : switched);
  }
  return draft;
}

function removeAll(paths: string[]): void {
  for (const path of paths) if (statOf(path)) rmSync(path, { recursive: true });
}

function removeEmptyFolders(root: string, path: string): void {
  try {
    for (const folder of foldersAbove(path).reverse()) rmdirSync(join(root, folder));
  } catch {
    // The first folder that holds something ends it.
  }
}
