import { existsSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ifPresent, PRIVATE_DIR, readText, replaceFile } from './files.ts';

export interface Project {
  root: string;
  /** `.steplamp/`, or wherever `STEPLAMP_HOME` puts it. */
  home: string;
  runsDir: string;
  /** The other project that a shared `STEPLAMP_HOME` was first used for. */
  otherRoot?: string;
}

const HOME_NAME = '.steplamp';
const ROOT_NOTE = '.root';

/** The nearest folder that has steplamp's state or is a repository; otherwise `cwd` itself. */
export function findProject(cwd: string, env: NodeJS.ProcessEnv = process.env): Project {
  const start = realpathSync.native(cwd);
  const homeOf = (dir: string): string => resolve(dir, env.STEPLAMP_HOME || HOME_NAME);
  const notedRoot = (dir: string): string | undefined =>
    env.STEPLAMP_HOME ? readText(join(homeOf(dir), 'runs', ROOT_NOTE)) : undefined;
  // Opening steplamp once in the home folder must not make it the project of every folder below.
  const userHome = env.HOME && ifPresent(() => realpathSync.native(env.HOME ?? ''));
  const root = foldersAbove(start).find((dir) => dir === notedRoot(dir) || (dir !== userHome && isRoot(dir))) ?? start;
  const [home, noted] = [homeOf(root), notedRoot(root)];
  const isShared = noted !== undefined && noted !== root && homeOf(noted) === home && existsSync(noted);
  return { root, home, runsDir: join(home, 'runs'), ...(isShared && { otherRoot: noted }) };
}

export function prepareRunsDir({ root, home, runsDir }: Project): void {
  const ignoreFile = join(runsDir, '.gitignore');
  if (existsSync(ignoreFile)) return;
  mkdirSync(home, { recursive: true });
  mkdirSync(runsDir, { recursive: true, mode: PRIVATE_DIR });
  // With the home elsewhere and no git, nothing else would mark the root for a later call from a subfolder.
  if (home !== join(root, HOME_NAME)) replaceFile(join(runsDir, ROOT_NOTE), root);
  replaceFile(ignoreFile, '*\n');
}

function foldersAbove(dir: string): string[] {
  return dirname(dir) === dir ? [dir] : [dir, ...foldersAbove(dirname(dir))];
}

function isRoot(dir: string): boolean {
  if (existsSync(join(dir, HOME_NAME))) return true;
  const git = statSync(join(dir, '.git'), { throwIfNoEntry: false });
  const isSubmodule = git?.isFile() && /\/modules\//.test(readText(join(dir, '.git')) ?? '');
  return git !== undefined && !isSubmodule;
}
