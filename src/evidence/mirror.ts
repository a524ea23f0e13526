import {
  type BigIntStats,
  chmodSync,
  constants,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { Refusal } from '../engine/errors.ts';
import { ifReadable, realPathOf, statOf } from '../workspace/disk.ts';

// Dependencies are really copied, since a test could write through a link of either kind. The copy is kept, so only
// the first run pays for that.

export interface Mirror {
  /** Each folder is copied to this path plus its own, so relative paths between folders still hold. */
  base: string;
  folders: string[];
  /** For each file, how it and its copy looked when it was copied. */
  stamps: Map<string, string>;
  /** Points any mention of the project's own path at the copy. */
  redirect(content: Buffer): Buffer;
  /** Whether installed dependencies are known to be up to date. */
  trustsDependencies: boolean;
  signal?: AbortSignal | undefined;
}

interface Place {
  isDependency: boolean;
  /** Cargo keeps its builds in the copy, and sees a change only in a file that is newer than they are. */
  isCrate: boolean;
  /** Bytes, shared by everything under one top-level folder. */
  budget: { left: number } | undefined;
}

export const NEVER_COPIED = new Set(['.git', '.hg', '.jj', '.steplamp', '.gradle', '.tox', '.nox', '.pytest_cache']);
/** Folders that the copy builds for itself, and the files beside which they are. */
const BUILD_OUTPUT = new Map([
  ['target', ['Cargo.toml', 'pom.xml']],
  ['build', ['build.gradle', 'build.gradle.kts']],
]);
const MOST_DEPENDENCY_BYTES = 4 * 2 ** 30;
/** Past this a folder is data, and the rest of it is left out. A test that needs it then fails the control run. */
const MOST_FOLDER_BYTES = 256 * 2 ** 20;
const LARGEST_REDIRECTED_FILE = 256 * 1024;
const BLOCK_BYTES = 4096;
const YIELD_EVERY_MS = 5;

/** Makes the copy equal to the originals again, touching only what differs. */
export async function syncMirror({
  base,
  folders: given,
  stamps,
  redirect,
  trustsDependencies,
  signal,
}: Mirror): Promise<void> {
  const folders = new Map(given.map((folder) => [folder, folder.endsWith('/node_modules')]));
  const isMirrored = (path: string): boolean => [...folders.keys()].some((folder) => isInside(path, folder));
  const dependencies = { left: MOST_DEPENDENCY_BYTES };
  let yieldedAt = performance.now();

  async function syncFolder(folder: string, outer: Place): Promise<void> {
    const names = ifReadable(() => readdirSync(folder).sort()) ?? [];
    const place = {
      ...outer,
      isDependency: outer.isDependency || folder.endsWith('/node_modules') || names.includes('pyvenv.cfg'),
      isCrate: outer.isCrate || names.includes('Cargo.toml'),
    };
    if (!statOf(base + folder)?.isDirectory()) {
      rmSync(base + folder, { force: true });
      mkdirSync(base + folder, { recursive: true });
    } else if (place.isDependency && trustsDependencies) return;

    const kept = new Set(names.includes('Cargo.toml') ? ['target'] : []);
    for (const name of names.filter((each) => isWanted(folder, each, names, place))) {
      if (performance.now() - yieldedAt > YIELD_EVERY_MS) {
        await setImmediate();
        signal?.throwIfAborted();
        yieldedAt = performance.now();
      }
      const budget = place.isDependency ? dependencies : (place.budget ?? { left: MOST_FOLDER_BYTES });
      if (budget.left > 0 && (await syncEntry(join(folder, name), { ...place, budget }))) kept.add(name);
      if (dependencies.left <= 0)
        throw new Refusal(`its dependencies take more than ${MOST_DEPENDENCY_BYTES / 2 ** 30} GB`);
    }
    for (const name of readdirSync(base + folder))
      if (!kept.has(name)) rmSync(join(base + folder, name), { recursive: true, force: true });
  }

  /** False for what the copy does without. */
  async function syncEntry(path: string, place: Place & { budget: { left: number } }): Promise<boolean> {
    const stat = statOf(path);
    if (!stat || isInside(base, path)) return false;
    if (stat.isSymbolicLink()) return syncLink(path, place);
    if (stat.isDirectory()) return syncFolder(path, place).then(() => true);
    place.budget.left -= Math.max(Number(stat.size), BLOCK_BYTES);
    return stat.isFile() && place.budget.left > 0 && syncFile(path, stat, place);
  }

  async function syncFile(path: string, stat: BigIntStats, { isCrate }: Place): Promise<boolean> {
    const copy = base + path;
    const stamp = (): string => `${stat.ino} ${stat.ctimeNs} ${statOf(copy)?.ctimeNs}`;
    if (stamps.get(path) === stamp()) return true;
    rmSync(copy, { recursive: true, force: true });
    if (stat.size > LARGEST_REDIRECTED_FILE) await copyFile(path, copy, constants.COPYFILE_FICLONE);
    else {
      const content = ifReadable(() => readFileSync(path));
      if (!content) return false;
      writeFileSync(copy, redirect(content));
      chmodSync(copy, Number(stat.mode));
    }
    if (!isCrate) utimesSync(copy, stat.atime, Number(stat.mtimeNs / 1000n) / 1e6);
    stamps.set(path, stamp());
    return true;
  }

  async function syncLink(path: string, place: Place): Promise<boolean> {
    const named = resolve(dirname(path), readlinkSync(path));
    const real = isMirrored(named) ? named : realPathOf(path);
    if (real === undefined) return false;
    let target = relative(dirname(path), real) || '.';
    if (!isMirrored(real)) {
      const stat = statSync(real, { bigint: true });
      if (stat.isDirectory()) {
        if (given.some((folder) => isInside(folder, real))) return false;
        folders.set(real, place.isDependency || path.endsWith('/node_modules'));
      } else if (stat.isFile() && !(stat.mode & 0o100n)) return syncFile(path, stat, place);
      // A program, such as the Python of a virtual environment, finds its own files from where it really is.
      else target = named;
    }
    if (!statOf(base + path)?.isSymbolicLink() || readlinkSync(base + path) !== target) {
      rmSync(base + path, { recursive: true, force: true });
      symlinkSync(target, base + path);
    }
    return true;
  }

  // Links add to the folders as we go.
  for (const [folder, isDependency] of folders)
    await syncFolder(folder, { isDependency, isCrate: false, budget: undefined });
}

function isWanted(folder: string, name: string, beside: string[], { isDependency }: Place): boolean {
  if (NEVER_COPIED.has(name) || /\/(?:\.claude\/worktrees|node_modules\/\.cache)$/.test(`${folder}/${name}`))
    return false;
  return isDependency || (name !== '__pycache__' && !BUILD_OUTPUT.get(name)?.some((file) => beside.includes(file)));
}

function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}
