import { posix } from 'node:path';
import type { JudgeContext, Ruling } from '../ruling.ts';
import { entryAt } from './disk.ts';

/**
 * Remembers the git-ignored files that a call made, so that later calls may change them whatever the scope.
 * Call it only once the call has run: a file that a denied call named may be the person's by then.
 */
export function recordMadeFiles({ root, madeFiles }: JudgeContext, { newIgnoredFiles }: Ruling): void {
  for (const path of newIgnoredFiles) {
    const identity = identityOf(root, path);
    if (identity) madeFiles?.add(identity);
  }
}

export function isMadeFile({ root, madeFiles }: JudgeContext, path: string): boolean {
  return madeFiles?.has(identityOf(root, path) ?? '') ?? false;
}

/** Identifies a file, so that another file created later under the same name does not match. */
function identityOf(root: string, path: string): string | undefined {
  const entry = entryAt(posix.resolve(root, path));
  return entry && `${entry.ino} ${entry.birthtimeMs} ${path}`;
}
