import type { TreeId } from './evidence.ts';

/**
 * Separates the three parts of a tree id: the files that git would commit, a digest of ignored source and settings, and
 * the copies of all ignored files. Ids written by older versions have only the first part.
 */
export const IGNORED_MARK = '~';

/**
 * The part of a tree id that a proof or a review is about: every file that git would commit, and ignored source and
 * settings. It leaves out ignored data, such as a database that each test run rewrites.
 */
export function codeOfTree(tree: TreeId): string {
  const [committable = '', settings] = tree.split(IGNORED_MARK);
  return settings ? `${committable}${IGNORED_MARK}${settings}` : committable;
}

/** Use this, not `===`, to ask whether evidence about one tree still holds for another. */
export function isSameCode(first: TreeId | undefined, second: TreeId | undefined): boolean {
  if (first === undefined || second === undefined) return false;
  const knowIgnored = first.includes(IGNORED_MARK) && second.includes(IGNORED_MARK);
  return knowIgnored
    ? codeOfTree(first) === codeOfTree(second)
    : first.split(IGNORED_MARK)[0] === second.split(IGNORED_MARK)[0];
}
