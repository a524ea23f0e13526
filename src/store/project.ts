import { appendFileSync, existsSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { type Checkout, checkoutAt, foldersUpFrom, mainTopOf } from './checkout.ts';
import { ifPresent, makeDir, namesIn, PRIVATE_DIR, readText, replaceFile } from './files.ts';

export interface Project {
  /** The project's folder in this checkout. */
  root: string;
  /** The same folder in the repository's main checkout. */
  mainRoot: string;
  /** Holds the settings: `.steplamp/`, or wherever `STEPLAMP_HOME` puts it. A worktree with none uses the main checkout's. */
  home: string;
  /** Holds what steplamp writes. In a repository it is in the git folder, which `git clean` spares and worktrees share. */
  dataDir: string;
  runsDir: string;
  /** `.steplamp/runs` in this checkout, where that is only a link to `runsDir`. */
  runsLink?: string;
  checkout?: Checkout;
  /** Set if `STEPLAMP_HOME` already holds the runs of a different project: that project's root. */
  otherRoot?: string;
}

export const HOME_NAME = '.steplamp';
/** In the runs' folder, so that it moves with the journals and says nothing of another repository. */
export const FORGOTTEN_FILE = '.forgotten';
const ROOT_NOTE = '.root';

/** The nearest folder that has steplamp's state or is a repository; otherwise `cwd` itself. */
export function findProject(cwd: string, env: NodeJS.ProcessEnv = process.env): Project {
  const start = realpathSync.native(cwd);
  // Opening steplamp once in the home folder must not make it the project of every folder below.
  const userHome = env.HOME && ifPresent(() => realpathSync.native(env.HOME ?? ''));
  const folders = foldersUpFrom(start);
  const checkouts = folders.flatMap((dir) => (dir === userHome && dir !== start ? [] : (checkoutAt(dir) ?? [])));
  const checkoutOf = (dir: string): Checkout | undefined => checkouts.find(({ top }) => top.length <= dir.length);
  const isNoted = (dir: string): boolean => !!env.STEPLAMP_HOME && notedRoot(resolve(dir, env.STEPLAMP_HOME)) === dir;
  const root = folders.find((dir) => isNoted(dir) || (dir !== userHome && isRoot(dir, checkoutOf(dir)))) ?? start;
  return projectAt(root, checkoutOf(root), env);
}

/** The project whose root is `root`, which need not exist any more. */
export function projectAt(root: string, checkout: Checkout | undefined, env: NodeJS.ProcessEnv): Project {
  const mainRoot = checkout?.worktree ? join(mainTopOf(checkout.commonDir), relative(checkout.top, root)) : root;
  if (env.STEPLAMP_HOME) return withChosenHome({ root, mainRoot, checkout }, env.STEPLAMP_HOME);
  const [own, main] = [join(root, HOME_NAME), join(mainRoot, HOME_NAME)];
  const home = own !== main && !hasSettings(own) && hasSettings(main) ? main : own;
  if (!checkout) return { root, mainRoot, home, dataDir: home, runsDir: join(home, 'runs') };
  const dataDir = dataDirOf(root, checkout);
  return { root, mainRoot, home, dataDir, runsDir: join(dataDir, 'runs'), runsLink: join(own, 'runs'), checkout };
}

/** The journal of one checkout's state that belongs to no run. The main checkout's also records the halt. */
export function projectJournalName(worktree?: string): string {
  return worktree === undefined ? 'project.jsonl' : `project.${worktree}.jsonl`;
}

/** Snapshots hold `.env` unmasked. Subversion reads no ignore file, but by default adds no name that ends in a tilde. */
export function snapshotsDir({ root, runsDir, checkout }: Project): string {
  const [usual, hidden] = [join(runsDir, '.trees'), join(runsDir, '.trees~')];
  if (existsSync(usual)) return usual;
  const isInSubversion = !checkout && foldersUpFrom(root).some((dir) => existsSync(join(dir, '.svn')));
  return isInSubversion || existsSync(hidden) ? hidden : usual;
}

/** Call before writing anything. */
export function prepareRunsDir(project: Project): void {
  const { mainRoot, dataDir, runsDir, runsLink } = project;
  const ignoreFile = join(runsDir, '.gitignore');
  if (!existsSync(ignoreFile)) {
    makeDir(runsDir, PRIVATE_DIR);
    // With `STEPLAMP_HOME` set and no git, only this note lets a later command in a subfolder find the project's root.
    if (!runsLink && dataDir !== join(mainRoot, HOME_NAME)) replaceFile(join(runsDir, ROOT_NOTE), mainRoot);
    replaceFile(ignoreFile, '*\n');
  }
  // Mercurial reads no ignore file here, but leaves alone a folder that looks like a repository.
  if (!project.checkout) makeDir(join(runsDir, '.hg'));
  linkRuns(project);
}

/** Makes `.steplamp/runs` a link to the real folder, for people to browse. steplamp itself never uses the link. */
export function linkRuns({ runsDir, runsLink }: Pick<Project, 'runsDir' | 'runsLink'>): void {
  if (!runsLink || existsSync(runsLink)) return;
  const home = dirname(runsLink);
  if (!existsSync(dirname(home))) return;
  try {
    makeDir(home);
    const rules = readText(join(home, '.gitignore'));
    if (!/^\/?runs\r?$/m.test(rules ?? ''))
      appendFileSync(join(home, '.gitignore'), rules === undefined ? '/.gitignore\n/runs\n' : '\n/runs\n', {
        mode: 0o644,
      });
    rmSync(runsLink, { force: true });
    symlinkSync(relative(realpathSync.native(home), runsDir), runsLink);
  } catch {
    // Ignored: some file systems have no symlinks, and another steplamp may have just made this one.
  }
}

/** `STEPLAMP_HOME` says where everything is, and a repository's worktrees share it. */
function withChosenHome(place: Pick<Project, 'root' | 'mainRoot' | 'checkout'>, chosen: string): Project {
  const { root, checkout } = place;
  // A worktree that was the first to use the folder counts as its main checkout.
  const isFirst = notedRoot(resolve(root, chosen)) === root;
  const mainRoot = isFirst ? root : place.mainRoot;
  const home = resolve(mainRoot, chosen);
  const noted = notedRoot(home);
  const isShared = noted !== undefined && noted !== mainRoot && resolve(noted, chosen) === home && existsSync(noted);
  return {
    root,
    mainRoot,
    home,
    dataDir: home,
    runsDir: join(home, 'runs'),
    checkout: checkout && isFirst ? { ...checkout, worktree: undefined } : checkout,
    ...(isShared && { otherRoot: noted }),
  };
}

function dataDirOf(root: string, { top, commonDir }: Checkout): string {
  return join(commonDir, 'steplamp', root === top ? '' : `projects/${encodeURIComponent(relative(top, root))}`);
}

function notedRoot(home: string): string | undefined {
  return readText(join(home, 'runs', ROOT_NOTE));
}

function hasSettings(home: string): boolean {
  return namesIn(home).some((name) => name !== 'runs' && !name.startsWith('.'));
}

function isRoot(dir: string, checkout: Checkout | undefined): boolean {
  if (existsSync(join(dir, HOME_NAME))) return true;
  if (existsSync(join(dir, '.git')) && !(checkout?.top === dir && checkout.isSubmodule)) return true;
  // `git clean` may have deleted `.steplamp/`, but the project's data in the git folder still marks it.
  return checkout !== undefined && existsSync(dataDirOf(dir, checkout));
}
