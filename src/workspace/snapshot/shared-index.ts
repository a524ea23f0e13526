import { cp, link, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { digest, readProjectText, stampOf, statOf } from '../disk.ts';
import { GitFailure } from '../git.ts';
import type { Store } from './store.ts';

/** One scan's own copy of an index that all processes share, and of the notes that the last scan left with it. */
export interface IndexCopy<Memo> {
  file: string;
  /** Undefined if there is none, or if it was written for another index. */
  memo: Memo | undefined;
  /** Makes this copy the shared index. */
  share(memo: Memo): Promise<void>;
}

/** What pruning reads from a memo. */
export interface MemoBase {
  tree: string;
  dir: string;
}

const ATTEMPTS = 4;

export async function withIndexCopy<Memo extends MemoBase, Result>(
  store: Store,
  key: string,
  scan: (copy: IndexCopy<Memo>) => Promise<Result>,
): Promise<Result> {
  const shared = join(store.dir, 'folders', digest(key));
  for (let attempt = 1; ; attempt++) {
    store.prepare();
    const file = store.scratchPath();
    try {
      // A file that shrinks or vanishes while git reads it fails one attempt. A damaged index would fail all.
      if (attempt < ATTEMPTS) await checkOut(shared, file);
      const share = (memo: Memo): Promise<void> => checkIn(store, file, shared, memo);
      return await scan({ file, memo: readMemo<Memo>(`${shared}.json`, stampOf(file)), share });
    } catch (error) {
      if (attempt === ATTEMPTS || !(error instanceof GitFailure)) throw error;
    } finally {
      await rm(file, { force: true });
    }
  }
}

/** Git replaces an index and never writes into it, so a hard link is a private copy. */
async function checkOut(shared: string, own: string): Promise<void> {
  try {
    await link(shared, own);
  } catch {
    if (statOf(shared)) await cp(shared, own, { preserveTimestamps: true });
  }
}

async function checkIn(store: Store, own: string, shared: string, memo: object): Promise<void> {
  const index = stampOf(own);
  if (index) await rename(own, shared);
  // Not in one synchronous step: a rename can wait for the whole index to reach the disk, and typing must not.
  const draft = store.scratchPath();
  await writeFile(draft, JSON.stringify({ ...memo, index }));
  await rename(draft, `${shared}.json`);
}

/** With `index`, only if the memo was written beside the index file that has that stamp. */
export function readMemo<Memo extends MemoBase>(path: string, index?: string): Memo | undefined {
  try {
    const memo: Memo & { index: string } = JSON.parse(readProjectText(path) ?? '');
    return index === undefined || memo.index === index ? memo : undefined;
  } catch {
    return undefined;
  }
}
