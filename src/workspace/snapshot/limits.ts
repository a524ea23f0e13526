import { createHash } from 'node:crypto';
import type { BigIntStats } from 'node:fs';

export interface Size {
  files: number;
  bytes: number;
}

const MB = 2 ** 20;

/** What one snapshot copies of ignored data. An ignored folder is copied whole or not at all, smallest first. */
export const IGNORED_DATA: Size = { files: 10_000, bytes: 128 * MB };
/** The same for ignored files that look like build output but may not be, such as `lib/`. */
export const IGNORED_OUTPUT: Size = { files: 1000, bytes: 8 * MB };
/** What one snapshot copies of new files that git does not track, smallest first, not counting small files. */
export const UNTRACKED_BYTES = 128 * MB;
export const SMALL_FILE_BYTES = 64 * 1024;

/** Stands in a tree for a file that was not copied. No object has this id, and it changes when the file is written. */
export function standInFor({ size, mtimeNs }: Pick<BigIntStats, 'size' | 'mtimeNs'>): string {
  return createHash('sha1').update(`not copied ${size} ${mtimeNs}`).digest('hex');
}

/** A record for `git update-index --index-info`. */
export function standInRecord(path: string, stat: Pick<BigIntStats, 'size' | 'mtimeNs'>): string {
  return `100644 ${standInFor(stat)}\t${path}`;
}
