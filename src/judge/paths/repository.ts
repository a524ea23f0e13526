import { posix } from 'node:path';
import { entryAt, readText } from './disk.ts';

// Facts about a git repository, read from its files because starting git would take longer than a whole verdict.

/** The folder that holds HEAD. In a linked worktree or a submodule, `.git` is a file that names it. */
function gitDirOf(root: string): string {
  const named = /^gitdir: (.+)/.exec(readText(`${root}/.git`) ?? '')?.[1];
  return posix.resolve(root, named ?? '.git');
}

/** The folder that all of a repository's worktrees share, with its branches and `info/exclude`. */
export function commonDirOf(root: string): string {
  const gitDir = gitDirOf(root);
  return posix.resolve(gitDir, readText(`${gitDir}/commondir`)?.trim() ?? '.');
}

/** The repository's main checkout if `root` is a linked worktree, and otherwise `root`. */
export function mainCheckoutOf(root: string): string {
  const common = commonDirOf(root);
  return posix.basename(common) === '.git' ? posix.dirname(common) : root;
}

export function currentBranch(root: string): string | undefined {
  return /^ref: refs\/heads\/(.+)/.exec(readText(`${gitDirOf(root)}/HEAD`) ?? '')?.[1];
}

/**
 * Undefined where the branches cannot be read from files, as with no repository, a reftable or very many packed
 * refs.
 */
export function hasBranch(root: string, name: string): boolean | undefined {
  const dir = commonDirOf(root);
  if (entryAt(`${dir}/refs/heads/${name}`)?.isFile()) return true;
  if (entryAt(`${dir}/reftable`) || !entryAt(dir)) return undefined;
  return entryAt(`${dir}/packed-refs`) ? readText(`${dir}/packed-refs`)?.includes(` refs/heads/${name}\n`) : false;
}

/** Where a push to this remote goes. */
export function remoteUrl(root: string, name: string): string | undefined {
  const sections = readText(`${commonDirOf(root)}/config`)?.split(/^(?=\[)/m) ?? [];
  const section = sections.filter((text) => text.startsWith(`[remote "${name}"]`)).join('');
  const urls = [...section.matchAll(/^\s*(?:push)?url\s*=\s*(.+)/gim)].map(([, url]) => url);
  // A remote with several URLs gives a description that matches none of them.
  return urls.length > 1 ? `${name} (${urls.join(', ')})` : urls[0];
}
