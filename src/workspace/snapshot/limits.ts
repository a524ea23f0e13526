import { createHash } from 'node:crypto';
import type { BigIntStats } from 'node:fs';

export interface Size {
  files: number;
  bytes: number;
}

const MB = 2 ** 20;

/** What one snapshot copies of ignored data. An ignored folder is copied whole or not at all, smallest first. */
export const IGNORED_DATA: Size = { files: 10_000, bytes: 128 * MB };
/** The same for what a tool is known to make. The rest of that is left uncopied, and open. */
export const IGNORED_OUTPUT: Size = { files: 1000, bytes: 8 * MB };
/** The same for what only looks like a tool's output, such as `tmp/` or a log. Further bytes go to spares. */
export const IGNORED_UNSURE: Size = { files: 10_000, bytes: 32 * MB };
/** A larger file of that kind always gets a spare, since git would compress it again after every write. */
export const LARGEST_UNSURE_FILE = 8 * MB;
/** What one snapshot keeps as spares, and what all of them together may take. */
export const SPARES_BYTES = 1024 * MB;
export const ALL_SPARES_BYTES = 4 * SPARES_BYTES;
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
