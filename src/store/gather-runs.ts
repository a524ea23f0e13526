import { spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, existsSync, lstatSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { codeOf } from '../engine/errors.ts';
import { checkoutAt, worktreeTopOf } from './checkout.ts';
import { claim, pause } from './claim.ts';
import { ifPresent, makeDir, namesIn, PRIVATE_DIR, PRIVATE_FILE, readText } from './files.ts';
import { FORGOTTEN_FILE, HOME_NAME, linkRuns, type Project, projectJournalName, snapshotsDir } from './project.ts';
import { noteWorktree } from './run-worktree.ts';

const CANNOT_WRITE = ['EROFS', 'EACCES', 'EPERM'];

/**
 * Moves any runs in a working tree's `.steplamp/runs` into the git folder, and restores the link if `git clean` deleted
 * it. Runs are found there if steplamp 0.1 wrote them, if the folder became a repository later, or if they were copied
 * in.
 */
export function gatherRuns(project: Project): Project {
  const { checkout, root, mainRoot, runsDir, runsLink } = project;
  if (!checkout || !runsLink) return project;
  const isFirst = !existsSync(runsDir);
  const places: [string | undefined, string][] = [[checkout.worktree, runsLink]];
  if (isFirst) {
    places.unshift([undefined, join(mainRoot, HOME_NAME, 'runs')]);
    for (const name of namesIn(join(checkout.commonDir, 'worktrees'))) {
      const top = worktreeTopOf(checkout.commonDir, name);
      if (top && checkoutAt(top)?.commonDir === checkout.commonDir)
        places.push([name, join(top, relative(checkout.top, root), HOME_NAME, 'runs')]);
    }
  }
  try {
    for (const [worktree, dir] of places) gatherFrom(dir, worktree, project);
  } catch (error) {
    if (!CANNOT_WRITE.includes(codeOf(error) ?? '')) throw error;
    // Runs that cannot be moved can still be read where they are.
    if (!existsSync(runsDir)) return { ...project, dataDir: dirname(runsLink), runsDir: runsLink, runsLink: undefined };
  }
  if (!isFirst) linkRuns(project);
  return project;
}

function gatherFrom(dir: string, worktree: string | undefined, project: Project): void {
  const { dataDir, runsDir } = project;
  const realOf = (path: string): string | undefined => ifPresent(() => realpathSync.native(path));
  for (let real = realOf(dir); real && real !== realOf(runsDir); real = realOf(dir)) {
    makeDir(dataDir);
    const turn = claim(join(dataDir, '.gathering'));
    if (!turn.held) {
      pause();
      continue;
    }
    try {
      if (realOf(dir) === real) transferRuns(dir, real, worktree, project);
      return;
    } finally {
      turn.release();
    }
  }
}

/** Each step is a rename, so a transfer that is killed is finished by the next. */
function transferRuns(dir: string, real: string, worktree: string | undefined, project: Project): void {
  const { runsDir } = project;
  // A link that the person made, or files that git tracks, are copied and left in place.
  const keepsOriginal = lstatSync(dir).isSymbolicLink() || isTracked(dir);
  if (!keepsOriginal && worktree === undefined && !existsSync(runsDir)) move(dir, runsDir);
  makeDir(runsDir, PRIVATE_DIR);
  const transfer = keepsOriginal ? copy : move;
  for (const name of namesIn(real)) {
    const from = join(real, name);
    const isRun = !name.startsWith('.') && existsSync(join(from, 'journal.jsonl'));
    const to = join(runsDir, name === projectJournalName() ? projectJournalName(worktree) : name);
    if (name.startsWith('.trees')) merge(from, snapshotsDir(project), transfer);
    else if (name === FORGOTTEN_FILE) addLines(from, to);
    else if (keepsOriginal ? !existsSync(to) : isRun || !name.startsWith('.')) {
      const free = unusedName(to);
      const note = isRun && worktree !== undefined && { name: worktree, root: dirname(dirname(dir)) };
      if (note && !keepsOriginal) noteWorktree(from, note);
      transfer(from, free);
      if (note && keepsOriginal) noteWorktree(free, note);
    }
  }
  if (keepsOriginal) return;
  rmSync(dir, { recursive: true, force: true });
  linkRuns({ runsDir, runsLink: dir });
}

function isTracked(dir: string): boolean {
  const listing = spawnSync('git', ['-c', 'core.fsmonitor=false', 'ls-files', '.'], { cwd: dir, encoding: 'utf8' });
  return Boolean(listing.stdout);
}

/** Snapshots are named by their content, so a file that is in both stores is the same file. */
function merge(from: string, to: string, transfer: typeof move): void {
  if (!existsSync(to)) transfer(from, to);
  else for (const name of namesIn(from)) merge(join(from, name), join(to, name), transfer);
}

function addLines(from: string, to: string): void {
  const lines = readText(from) ?? '';
  if (!readText(to)?.includes(lines)) appendFileSync(to, lines, { mode: PRIVATE_FILE, flush: true });
}

function unusedName(path: string): string {
  let name = path;
  for (let count = 2; existsSync(name); count++) name = `${path}-${count}`;
  return name;
}

function move(from: string, to: string): void {
  try {
    renameSync(from, to);
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    copy(from, to);
    rmSync(from, { recursive: true });
  }
}

/** The copy appears whole or not at all. */
function copy(from: string, to: string): void {
  const draft = join(dirname(to), `.copy-${process.pid}`);
  cpSync(from, draft, { recursive: true, preserveTimestamps: true });
  renameSync(draft, to);
}
