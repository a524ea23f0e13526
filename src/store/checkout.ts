import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { ifPresent, readText } from './files.ts';

// These read git's files directly: every verb needs them, and starting git would slow down the fast verbs.

/** One working tree of a git repository. Paths are absolute. */
export interface Checkout {
  top: string;
  /** The git folder that all of the repository's worktrees share. */
  commonDir: string;
  /** Git's name for a linked worktree. The main checkout has none. */
  worktree?: string;
  isSubmodule: boolean;
}

/** The checkout whose top folder is `top`, if it is one. */
export function checkoutAt(top: string): Checkout | undefined {
  const dotGit = join(top, '.git');
  const stat = ifPresent(() => statSync(dotGit));
  const named = stat?.isFile() ? /^gitdir: *(.*\S)/.exec(readText(dotGit) ?? '')?.[1] : stat && dotGit;
  const gitDir = named && ifPresent(() => realpathSync.native(resolve(top, named)));
  if (!gitDir || !existsSync(join(gitDir, 'HEAD'))) return undefined;
  const common = readText(join(gitDir, 'commondir'))?.trim();
  if (common) return { top, commonDir: resolve(gitDir, common), worktree: basename(gitDir), isSubmodule: false };
  const isSubmodule = foldersUpFrom(gitDir).some(
    (dir) => basename(dir) === 'modules' && existsSync(join(dirname(dir), 'HEAD')),
  );
  return { top, commonDir: gitDir, isSubmodule };
}

/** The top folder of a repository's main checkout. A bare repository has none, and gives its own folder. */
export function mainTopOf(commonDir: string): string {
  if (basename(commonDir) === '.git') return dirname(commonDir);
  return resolve(commonDir, /^\s*worktree *= *(.*\S)/m.exec(readText(join(commonDir, 'config')) ?? '')?.[1] ?? '.');
}

/** Where git last saw a linked worktree. It may have been moved or deleted since. */
export function worktreeTopOf(commonDir: string, worktree: string): string | undefined {
  const gitDir = join(commonDir, 'worktrees', basename(worktree));
  const dotGit = readText(join(gitDir, 'gitdir'))?.trim();
  return dotGit ? dirname(resolve(gitDir, dotGit)) : undefined;
}

/** `dir`, its parent, and so on. */
export function foldersUpFrom(dir: string): string[] {
  return dirname(dir) === dir ? [dir] : [dir, ...foldersUpFrom(dirname(dir))];
}
