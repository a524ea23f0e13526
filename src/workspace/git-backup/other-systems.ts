import { existsSync, renameSync, rmSync, utimesSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../../engine/errors.ts';
import { makeDir, PRIVATE_DIR } from '../../store/files.ts';
import { digest, statOf } from '../disk.ts';
import { DiskCache } from '../disk-cache.ts';
import { DRAFT_NAME } from '../snapshot/folder.ts';
import { expireVersions, gitBackupsDir, mark, versionsOf } from './backup.ts';
import { foldersIn, forgetMirrors, mirror, restoreFolder } from './files.ts';

// Jujutsu, Mercurial and Subversion write to their folders even to show a status, and a rewind must not rewrite their
// history. So those folders are neither fenced nor in snapshots, but backed up as git's is. A backup is hard links to
// all of the files, and a new version of it begins when another folder has taken the place of the first.

export interface OtherBackup {
  /** Such as the project's `.jj`. */
  folder: string;
  dir: string;
}

/** For each system's folder, the parts of it that none of its commands removes. */
const LASTING_PARTS = new Map([
  ['.jj', ['repo', 'repo/store', 'repo/op_store', 'repo/op_heads', 'working_copy']],
  ['.hg', ['requires', 'store']],
  ['.svn', ['wc.db', 'pristine']],
]);
export const OTHER_SYSTEMS = [...LASTING_PARTS.keys()];

/** Marks a folder as backed up. */
const BACKUP_MARKER = '.steplamp-backed-up';
/** Mercurial would wait for a lock that came back. */
const LOCK = /^(?:store\/)?w?lock$/;
/** Every write takes a lock or starts a journal near the top, and Mercurial has a folder for each of the project's. */
const MOST_WATCHED = 40;
const NOTED_EVERY_MS = 60 * 60 * 1000;

const upToDate = new DiskCache<true>();

/** Hard links cannot cross disks, so a folder on another disk is backed up beside the project's runs. */
export function otherBackupOf(folder: string, stateDir: string, runsDir: string): OtherBackup {
  const [own, state] = [statOf(dirname(folder)), statOf(stateDir)];
  const isApart = own && state && own.dev !== state.dev;
  return { folder, dir: join(isApart ? join(runsDir, '.backups') : gitBackupsDir(stateDir), digest(folder)) };
}

/** Brings the backup up to date, and says whether it now matches the folder. */
export async function backUpOther(backup: OtherBackup): Promise<boolean> {
  const { folder, dir } = backup;
  if (upToDate.get(dir)) return true;
  if (partsIn(folder, folder).length === 0) return false;
  const since = Date.now();
  const isReplaced = !existsSync(join(folder, BACKUP_MARKER));
  // What is left of a damaged folder must not overwrite its backup.
  if (!isReplaced && isDamaged(backup)) return false;
  try {
    if (!(await update(backup, isReplaced))) return false;
  } catch (error) {
    // Inside the fence. The steplamp outside it has made a backup, and repairs from it.
    if (codeOf(error) === 'EROFS') return false;
    throw error;
  }
  upToDate.set(dir, true, [...nearestFolders(folder), join(dir, 'versions')], since);
  return true;
}

/** Whether a lasting part that the backup has is gone. */
export function isDamaged({ folder, dir }: OtherBackup): boolean {
  const latest = versionsOf({ dir }).at(-1);
  return latest !== undefined && partsIn(latest.dir, folder).some((part) => !existsSync(join(folder, part)));
}

/** Whether the folder has been deleted, damaged or replaced since `backUpOther`. */
export function wasOtherDestroyed(backup: OtherBackup): boolean {
  return !existsSync(join(backup.folder, BACKUP_MARKER)) || isDamaged(backup);
}

/** Replaces the folder with its backup, and says whether there was one. */
export function restoreOther({ folder, dir }: OtherBackup): boolean {
  const latest = versionsOf({ dir }).at(-1);
  if (!latest) return false;
  // Under another name first, so that a restore that is cut short does not pass for the whole folder.
  const draft = join(dirname(folder), DRAFT_NAME);
  rmSync(draft, { recursive: true, force: true });
  restoreFolder(latest.dir, draft);
  rmSync(folder, { recursive: true, force: true });
  renameSync(draft, folder);
  return true;
}

async function update({ folder, dir }: OtherBackup, isReplaced: boolean): Promise<boolean> {
  const [versions, latest] = [join(dir, 'versions'), versionsOf({ dir }).at(-1)];
  const target = latest && !isReplaced ? latest.dir : join(versions, `${(latest?.number ?? 0) + 1}`);
  for (const each of [dirname(dir), dir, versions, target]) makeDir(each, PRIVATE_DIR);
  if (!mark(folder, BACKUP_MARKER)) return false;
  // Where links could not be made, a file that is written in place differs from its copy.
  if (statOf(join(folder, BACKUP_MARKER))?.ino !== statOf(join(target, BACKUP_MARKER))?.ino) forgetMirrors();
  await mirror(folder, target, (path) => LOCK.test(path));
  // A backup whose list of versions has long been unchanged is dropped as unused.
  if (Date.now() - Number(statOf(versions)?.ctimeMs) > NOTED_EVERY_MS) utimesSync(versions, new Date(), new Date());
  expireVersions(dir);
  return true;
}

/** Those of the lasting parts of `folder` that are in `dir`. */
function partsIn(dir: string, folder: string): string[] {
  return (LASTING_PARTS.get(basename(folder)) ?? []).filter((part) => existsSync(join(dir, part)));
}

function nearestFolders(top: string): string[] {
  const folders = [top];
  for (const folder of folders) if (folders.length < MOST_WATCHED) folders.push(...foldersIn(folder));
  return folders.slice(0, MOST_WATCHED);
}
