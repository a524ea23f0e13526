import type { TreeId } from './evidence.ts';

/** In a tree id, what follows this mark names the copies of git-ignored files. */
export const IGNORED_MARK = '~';

/**
 * The part of a tree id that a proof or a review is about: every file that git would commit, and ignored source and
 * settings. It leaves out ignored data, such as a database that each test run rewrites.
 */
export function codeOfTree(tree: TreeId): TreeId {
  return tree.split(IGNORED_MARK, 1)[0] ?? tree;
}

/** Use this, not `===`, to ask whether evidence about one tree still holds for another. */
export function isSameCode(first: TreeId | undefined, second: TreeId | undefined): boolean {
  return first !== undefined && second !== undefined && codeOfTree(first) === codeOfTree(second);
}
