import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { makeDir, namesIn, PRIVATE_DIR } from '../../store/files.ts';
import { digest, stampOf, statOf } from '../disk.ts';
import { DiskCache } from '../disk-cache.ts';
import { breathe, copyFile, filesUnder, foldersIn, forgetMirrors, linkFile, mirror, restoreFolder } from './files.ts';

// Git's folder cannot be fenced off, since committing needs every right that destroying it does. So it is backed up:
//   objects/    hard links to git's objects, which never change. They take space only once git has let go of them.
//   versions/   copies of the rest (refs, stashes, settings, hooks, the index), one for each time that the refs differed.
//   runs/       hard links to steplamp's own folder in it, where no fence protects that.

export interface GitBackup {
  /** The git folder that all of a repository's worktrees share. */
  gitDir: string;
  dir: string;
}

export interface Version {
  number: number;
  dir: string;
  savedAt: number;
}

/** As long as git itself keeps a commit that nothing names. */
const KEPT_MS = 14 * 24 * 60 * 60 * 1000;
const MOST_VERSIONS = 100;
/** Git replaces a larger file, such as the index, and never writes into it, so a link will do. */
const LARGEST_COPIED = 256 * 1024;

const RUNS = 'steplamp';
const INSIDE = 'steplamp-backup';
/** No git command removes these, so their absence shows that the folder was deleted, even if it has been made anew. */
const MARKERS = { git: 'objects/info/steplamp', runs: `${RUNS}/.backed-up` };

/** Also `lfs/objects` and each submodule's, but not a branch of that name. */
const IN_OBJECTS = /^(?:(?!(?:refs|logs)\/)[^/]+\/)*objects(?:\/|$)/;
const NOT_KEPT =
  /\.lock$|^steplamp(?:-backup)?$|(?:^|\/)(?:logs\/refs\/remotes|lfs\/tmp|gc\.pid|objects\/(?:.*\/)?(?:\.?tmp[_-].*|packs|commit-graphs?|multi-pack-index.*))$/;
/** These folders are kept empty: what is in them is rebuilt when needed. */
const RUNS_NOT_KEPT = /\.tmp$|(?:^|\/)\.trees~?\/(?:scratch|users|folders)\/./;

const upToDate = new DiskCache<true>();

export function gitBackupsDir(stateDir: string): string {
  return join(stateDir, 'git-backups');
}

/** Hard links cannot cross disks, so a repository on another disk holds its own backup, which the fence closes. */
export function gitBackupOf(gitDir: string, stateDir: string): GitBackup {
  const [own, state] = [statOf(gitDir), statOf(stateDir)];
  const isApart = own && state && own.dev !== state.dev;
  return { gitDir, dir: isApart ? join(gitDir, INSIDE) : join(gitBackupsDir(stateDir), digest(gitDir)) };
}

/** Oldest first. */
export function versionsOf({ dir }: Pick<GitBackup, 'dir'>): Version[] {
  return namesIn(join(dir, 'versions'))
    .map((name) => join(dir, 'versions', name))
    .map((path) => ({ number: numberOf(path), dir: path, savedAt: Number(statOf(path)?.mtimeMs) }))
    .sort((first, second) => first.number - second.number);
}

/** Brings the backup up to date. While the refs stay as they are, that takes a few `stat` calls. */
export async function backUp(backup: GitBackup, { withRuns }: { withRuns: boolean }): Promise<void> {
  const { gitDir, dir } = backup;
  if (!upToDate.get(dir)) {
    const since = Date.now();
    // What is left of a destroyed folder must not become the latest version.
    if (!isRepository(gitDir) || !mark(gitDir, MARKERS.git)) return;
    const [refs, versions] = [refPaths(gitDir), join(dir, 'versions')];
    const stamp = digest(refs.map(stampOf).join());
    const last = Math.max(0, ...namesIn(versions).map(numberOf));
    if (!existsSync(join(versions, `${last}-${stamp}`))) {
      await addVersion(backup, `${last + 1}-${stamp}`);
      forgetMirrors();
      expireVersions(dir);
      await expireObjects(backup);
    }
    upToDate.set(dir, true, [...refs, ...refs.map(dirname), join(gitDir, MARKERS.git), versions], since);
  }
  if (withRuns && dirname(dir) !== gitDir && mark(gitDir, MARKERS.runs))
    await mirror(join(gitDir, RUNS), join(dir, 'runs'), (path) => RUNS_NOT_KEPT.test(path));
}

/** Whether the folder has been deleted, emptied or replaced since `backUp`. */
export function wasDestroyed({ gitDir }: GitBackup): boolean {
  return !isRepository(gitDir) || !existsSync(join(gitDir, MARKERS.git));
}

export function isRepository(gitDir: string): boolean {
  return ['HEAD', 'config', 'objects', 'refs'].every((name) => existsSync(join(gitDir, name)));
}

export function restoreObjects({ gitDir, dir }: GitBackup): void {
  for (const path of filesUnder(join(dir, 'objects'))) linkFile(join(dir, 'objects', path), join(gitDir, path));
}

/** Puts back what has been deleted, and leaves the refs that are still there. */
export function restoreMissing(backup: GitBackup, version: Version): void {
  const { gitDir } = backup;
  if (existsSync(join(gitDir, 'refs'))) restoreObjectsAndRuns(backup);
  else restoreVersion(backup, version);
  for (const name of ['config', 'HEAD'])
    if (!existsSync(join(gitDir, name))) copyFile(join(version.dir, name), join(gitDir, name));
}

/** Makes the refs, settings and index those of `version`. */
export function restoreVersion(backup: GitBackup, version: Version): void {
  const { gitDir } = backup;
  restoreObjectsAndRuns(backup);
  // HEAD goes first and comes back last, so that a restore that is cut short is seen as unfinished.
  for (const name of ['HEAD', 'refs', 'logs', 'packed-refs', 'reftable', 'index'])
    rmSync(join(gitDir, name), { recursive: true, force: true });
  const paths = filesUnder(version.dir).filter((path) => path !== 'HEAD');
  for (const path of [...paths, 'HEAD']) {
    // Git takes a folder with no `refs` for something else, and all of a submodule's may be packed.
    if (path === 'config' || path.endsWith('/config')) mkdirSync(join(gitDir, path, '../refs'), { recursive: true });
    copyFile(join(version.dir, path), join(gitDir, path));
  }
}

export function removeBackup({ dir }: Pick<GitBackup, 'dir'>): void {
  rmSync(dir, { recursive: true, force: true });
}

function restoreObjectsAndRuns(backup: GitBackup): void {
  restoreObjects(backup);
  restoreRuns(backup);
}

/** Puts steplamp's own folder back if it has been deleted since `backUp`, and says whether it did. */
export function restoreRuns({ gitDir, dir }: GitBackup): boolean {
  const isLost = existsSync(join(dir, 'runs')) && !existsSync(join(gitDir, MARKERS.runs));
  if (isLost) restoreFolder(join(dir, 'runs'), join(gitDir, RUNS));
  return isLost;
}

async function addVersion({ gitDir, dir }: GitBackup, name: string): Promise<void> {
  for (const folder of [dirname(dir), dir]) makeDir(folder, PRIVATE_DIR);
  const draft = join(dir, 'drafts', randomUUID());
  for (const folder of [join(draft, 'refs'), join(dir, 'versions')]) mkdirSync(folder, { recursive: true });
  try {
    // Refs before objects, so that a commit made meanwhile is not named without being kept.
    for (const path of filesUnder(gitDir, (each) => NOT_KEPT.test(each) || IN_OBJECTS.test(each))) {
      const isLarge = (statOf(join(gitDir, path))?.size ?? 0) > LARGEST_COPIED;
      (isLarge ? linkFile : copyFile)(join(gitDir, path), join(draft, path));
      await breathe();
    }
    const kept = new Set(filesUnder(join(dir, 'objects')));
    for (const path of filesUnder(gitDir, (each) => NOT_KEPT.test(each) || kept.has(each))) {
      if (IN_OBJECTS.test(path)) linkFile(join(gitDir, path), join(dir, 'objects', path));
      await breathe();
    }
    // Another steplamp may have saved the same version.
    if (!existsSync(join(dir, 'versions', name))) renameSync(draft, join(dir, 'versions', name));
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** Drops old versions, and the backups beside this one that are long out of use. */
export function expireVersions(dir: string): void {
  const versions = versionsOf({ dir });
  // A version is needed for as long after the next one replaced it.
  for (const [at, version] of versions.entries())
    if (at < versions.length - MOST_VERSIONS || Date.now() - (versions[at + 1]?.savedAt ?? Infinity) > KEPT_MS)
      remove(version.dir);
  const others = basename(dir) === INSIDE ? [] : namesIn(dirname(dir)).map((name) => join(dirname(dir), name));
  for (const other of others) if (isOld(join(other, 'versions'))) remove(other);
}

/** Drops the drafts of killed processes, and objects that left git's folder long ago. */
async function expireObjects({ gitDir, dir }: GitBackup): Promise<void> {
  for (const name of namesIn(join(dir, 'drafts')))
    if (isOld(join(dir, 'drafts', name))) remove(join(dir, 'drafts', name));
  const present = new Set(filesUnder(gitDir, (each) => NOT_KEPT.test(each)));
  for (const path of filesUnder(join(dir, 'objects'), (each) => present.has(each))) {
    if (isOld(join(dir, 'objects', path))) remove(join(dir, 'objects', path));
    await breathe();
  }
}

/** Removing a file's other link sets this time. */
function isOld(path: string): boolean {
  return Date.now() - Number(statOf(path)?.ctimeMs) > KEPT_MS;
}

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true });
}

/** One of these changes with every commit, stash, branch, tag, checkout or setting. Git writes a ref by a rename. */
function refPaths(gitDir: string): string[] {
  const withFolders = (path: string): string[] => [path, ...foldersIn(path).flatMap(withFolders)];
  const checkouts = [gitDir, ...['worktrees', 'modules'].flatMap((name) => foldersIn(join(gitDir, name)))];
  return [
    ...['config', 'packed-refs', 'hooks', 'reftable', 'refs', 'logs/refs/stash'].map((name) => join(gitDir, name)),
    // Jujutsu's folder is of no use without the commits that it keeps here.
    ...['refs/heads', 'refs/tags', 'refs/jj'].flatMap((name) => withFolders(join(gitDir, name))),
    ...checkouts.flatMap((each) => [join(each, 'HEAD'), join(each, 'logs/HEAD')]),
  ];
}

/** False where the folder cannot be written, and so cannot be destroyed either. */
export function mark(folder: string, marker: string): boolean {
  const path = join(folder, marker);
  if (existsSync(path)) return true;
  try {
    makeDir(dirname(path));
    writeFileSync(path, 'steplamp has a backup of this folder. See: steplamp restore-git\n');
    return true;
  } catch {
    return false;
  }
}

function numberOf(version: string): number {
  return Number.parseInt(version.slice(version.lastIndexOf('/') + 1), 10);
}
