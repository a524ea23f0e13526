import {
  chmodSync,
  constants,
  copyFileSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { foldersAbove, statOf } from '../disk.ts';
import { type FileVersion, isSameVersion, type LargeContent } from '../file-version.ts';
import { DRAFT_NAME } from '../snapshot/folder.ts';
import { holdsSecrets } from '../snapshot/ignored-kinds.ts';
import type { PermissionLimit } from '../snapshot/permissions.ts';
import { spellerFor } from '../spelling.ts';
import type { Workspace } from '../workspace.ts';
import { obstacleAbove, readState, type State } from './reverse.ts';
import { type RightsSwap, writeRights } from './rights.ts';

/** For each path, the file as it was found and as it is wanted. A path whose rights alone change has neither, nor has a folder. */
export type Swaps = Map<string, { found: State; wanted: State; rights?: RightsSwap; folder?: FolderSwap }>;

/** Whether a folder exists. One that is both found and wanted is to stay although its files go. */
interface FolderSwap {
  found: boolean;
  wanted: boolean;
}

/**
 * Brings each file from `found` to `wanted`, one whole file at a time. A file that is in neither state has been edited
 * since, and is left alone. So a call that was cut short can be repeated, or taken back with `reversed`.
 */
export function writeFiles(workspace: Workspace, all: Swaps): void {
  const { root } = workspace;
  const swaps = withContent(all);
  const limitOf = workspace.permissionLimit();
  const spell = spellerFor(root);
  const due = [...swaps].filter(([path, { found }]) => isSameVersion(readState(root, path, spell), found));
  for (const path of swaps.keys())
    if (!obstacleAbove(root, path)) rmSync(join(root, dirname(path), DRAFT_NAME), { force: true });
  // Removals come first: a file may stand where a folder has to go, or under the same name in another case.
  for (const [path, { found, wanted }] of due) if (found && !wanted) rmSync(join(root, path));
  const kept = new Set([...all].flatMap(([path, { folder }]) => (folder?.wanted ? path : [])));
  for (const [path, { found, wanted, folder }] of all)
    if (folder ? !folder.wanted : found && !wanted) removeEmptyFolders(root, path, kept);
  const folders = new Set(due.flatMap(([path, { wanted }]) => (wanted ? foldersAbove(path) : [])));
  respell(root, folders);
  for (const [path, { wanted }] of due) if (wanted) writeFile(root, path, wanted, limitOf);
  for (const path of kept) if (!obstacleAbove(root, path)) makeFoldersAbove(root, path, limitOf);
  for (const [path, { rights }] of all) if (rights) writeRights(root, path, rights.wanted);
}

/** Leaves out folders, and the paths whose rights alone change. */
export function withContent(swaps: Swaps): Swaps {
  return new Map([...swaps].filter(([, { found, wanted }]) => found || wanted));
}

export function reversed(swaps: Swaps): Swaps {
  return new Map(
    [...swaps].map(([path, { found, wanted, rights, folder }]) => [
      path,
      {
        found: wanted,
        wanted: found,
        rights: rights && { found: rights.wanted, wanted: rights.found },
        folder: folder && { found: folder.wanted, wanted: folder.found },
      },
    ]),
  );
}

/** Gives a folder its old name back, where only the case was changed and the disk ignores that. */
function respell(root: string, folders: Set<string>): void {
  const spell = spellerFor(root);
  for (const folder of [...folders].sort()) {
    const actual = join(dirname(folder), basename(spell(folder)));
    if (actual !== folder) renameSync(join(root, actual), join(root, folder));
  }
}

function writeFile(root: string, path: string, version: FileVersion, limitOf: PermissionLimit): void {
  const file = join(root, path);
  const obstacle = obstacleAbove(root, path);
  if (obstacle) throw new Error(`${obstacle} is in the way of ${path}`);
  if (statOf(file)?.isDirectory()) removeEmptyTree(file);
  makeFoldersAbove(root, path, limitOf);
  mkdirSync(dirname(file), { recursive: true });
  const draft = join(dirname(file), DRAFT_NAME);
  try {
    writeDraft(draft, version, file, holdsSecrets(root, path), limitOf(file));
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

function makeFoldersAbove(root: string, path: string, limitOf: PermissionLimit): void {
  for (const folder of foldersAbove(path).map((above) => join(root, above)))
    mkdirSync(folder, { recursive: true, mode: limitOf(folder) });
}

/** A snapshot knows only whether a file can be run, so the rest of its permissions come from the file that it replaces, within `limit`. */
function writeDraft(
  draft: string,
  { mode, content = Buffer.alloc(0), large }: FileVersion,
  replaced: string,
  isSecret: boolean,
  limit: number,
): void {
  if (mode === 'link') {
    symlinkSync(content, draft);
    return;
  }
  const old = statOf(replaced);
  const isExecutable = mode === 'executable';
  writeFileSync(draft, content, { mode: (isExecutable ? 0o777 : 0o666) & (isSecret || old?.isFile() ? 0o700 : limit) });
  if (large) fillFromSpare(draft, large);
  if (old?.isFile()) {
    const bits = Number(old.mode & 0o777n);
    const switched = isExecutable ? bits | ((bits & 0o444) >> 2) : bits & 0o666;
    chmodSync(draft, (Boolean(bits & 0o100) === isExecutable ? bits : switched) & limit);
  }
}

/** A copy takes the spare's permissions, so the draft's are put back. */
function fillFromSpare(draft: string, { file, size }: LargeContent): void {
  const { mode } = statSync(draft);
  copyFileSync(file, draft, constants.COPYFILE_FICLONE);
  chmodSync(draft, mode);
  truncateSync(draft, size);
}

/** Fails if it holds any file. */
function removeEmptyTree(dir: string): void {
  for (const child of readdirSync(dir, { withFileTypes: true }))
    if (child.isDirectory()) removeEmptyTree(join(dir, child.name));
  rmdirSync(dir);
}

function removeEmptyFolders(root: string, path: string, kept: Set<string>): void {
  if (obstacleAbove(root, path)) return;
  try {
    for (const folder of foldersAbove(path).reverse()) {
      if (kept.has(`${folder}/`)) return;
      if (statOf(join(root, folder))) rmdirSync(join(root, folder));
    }
  } catch {
    // The first folder that holds something ends it.
  }
}
