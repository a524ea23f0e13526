import { posix } from 'node:path';
import { entryAt, readText } from './disk.ts';

// Facts about a git repository, read from its files because starting git would take longer than a whole verdict.

/** The folder that holds HEAD. In a linked worktree or a submodule, `.git` is a file that names it. */
export function gitDirOf(root: string): string {
  const named = /^gitdir: (.+)/.exec(readText(`${root}/.git`) ?? '')?.[1];
  return posix.resolve(root, named ?? '.git');
}

/** The folder that all of a repository's worktrees share, with its branches and `info/exclude`. */
export function commonDirOf(root: string): string {
  const gitDir = gitDirOf(root);
  return posix.resolve(gitDir, readText(`${gitDir}/commondir`)?.trim() ?? '.');
}

export function currentBranch(root: string): string | undefined {
  return /^ref: refs\/heads\/(.+)/.exec(readText(`${gitDirOf(root)}/HEAD`) ?? '')?.[1];
}

/** Undefined where the branches cannot be read from files, as with a reftable or a huge list of packed refs. */
export function hasBranch(root: string, name: string): boolean | undefined {
  const dir = commonDirOf(root);
  if (entryAt(`${dir}/refs/heads/${name}`)?.isFile()) return true;
  if (entryAt(`${dir}/reftable`)) return undefined;
  return entryAt(`${dir}/packed-refs`) ? readText(`${dir}/packed-refs`)?.includes(` refs/heads/${name}\n`) : false;
}
