import { cp, link, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import { matchPaths } from '../../engine/paths.ts';
import { digest, readProjectText, stampOf, statOf } from '../disk.ts';
import { decode, GitFailure } from '../git.ts';
import { type Folder, ignoreArguments } from './folder.ts';
import { openIndex, type PrivateIndex } from './private-index.ts';
import type { Store } from './store.ts';
import { borrowBlobs, expandRepositories, listTracked, trackedFiles } from './tracked.ts';

export interface Scan {
  tree: string;
  /** The symlinks in the tree. */
  links: string[];
}

/** What decides which files belong, other than the .gitignore files in the tree. */
interface Rules {
  rulesDigest: string;
  /** Files that git tracks although they are ignored. */
  forced: string[];
}

/** What the last scan, by any process, knew. It counts only beside the index file that it names. */
interface Memo extends Scan, Rules {
  index: string;
  /** While these stand, the rules do. */
  ruleStamps: string;
  /** Forced files that are not on disk. Being ignored, they would come back unnoticed. */
  absent: string[];
}

interface Work extends Pick<Memo, 'links' | 'forced' | 'absent'> {
  dirty: string[];
  dropped: string[];
}

const MOST_NEW_FILES = 300_000;
const ATTEMPTS = 4;

/** Stores a folder's content as a git tree. */
export async function scanFolder(store: Store, folder: Folder): Promise<Scan> {
  const shared = join(store.dir, 'folders', digest(`${folder.dir}\0${folder.repository?.prefix ?? ''}`));
  for (let attempt = 1; ; attempt++) {
    store.prepare();
    const own = store.scratchPath();
    try {
      // A file that shrinks or vanishes while git reads it fails one attempt. A damaged index would fail all.
      if (attempt < ATTEMPTS) await checkOut(shared, own);
      return await scan(store, folder, shared, own);
    } catch (error) {
      if (attempt === ATTEMPTS || !(error instanceof GitFailure)) throw error;
    } finally {
      await rm(own, { force: true });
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

async function scan(store: Store, folder: Folder, shared: string, own: string): Promise<Scan> {
  const index = openIndex(store, folder, own);
  const stamp = stampOf(own);
  const memo = readMemo(`${shared}.json`, stamp);
  const ruleFiles = folder.repository ? [folder.repository.index, ...folder.repository.excludeFiles] : [];
  const ruleStamps = [...ruleFiles.map(stampOf), ...folder.excluded].join();
  const [dirty, rules] = await Promise.all([
    findDirty(index, folder, memo?.absent ?? []),
    memo?.ruleStamps === ruleStamps ? memo : readRules(folder),
    stamp === '' && borrowBlobs(store, folder),
  ]);
  const rulesHold = memo?.rulesDigest === rules.rulesDigest && !dirty.some((path) => /(?:^|\/)\.gitignore$/.test(path));
  if (rulesHold && dirty.length === 0 && memo.ruleStamps === ruleStamps) return memo;

  const work = rulesHold ? { ...memo, dirty, dropped: [] } : await reconcile(index, folder, dirty, rules);
  const touched = new Set([...work.dirty, ...work.dropped]);
  const isUntouched = (path: string): boolean => !touched.has(path);
  const { links, gone } = await index.update(work.dirty, work.dropped);
  const forced = new Set(work.forced);
  const next: Memo = {
    tree: memo && touched.size === 0 ? memo.tree : await index.writeTree(),
    links: [...work.links.filter(isUntouched), ...links],
    absent: [...work.absent.filter(isUntouched), ...gone.filter((path) => forced.has(path))],
    forced: work.forced,
    rulesDigest: rules.rulesDigest,
    ruleStamps,
    index: stampOf(own),
  };
  if (next.index) await rename(own, shared);
  // Not in one synchronous step: a rename can wait for the whole index to reach the disk, and typing must not.
  const draft = store.scratchPath();
  await writeFile(draft, JSON.stringify(next));
  await rename(draft, `${shared}.json`);
  return next;
}

async function findDirty(index: PrivateIndex, { dir }: Folder, absent: string[]): Promise<string[]> {
  const found = await index.dirty();
  if (found.length > MOST_NEW_FILES) {
    throw new Refusal(
      `${dir} has more than ${MOST_NEW_FILES} files to watch. Start in the project's own folder, or list what is generated in .gitignore.`,
    );
  }
  const returned = absent.filter((path) => statOf(join(dir, decode(path))));
  return [...(await expandRepositories(dir, found)), ...returned];
}

/** Decides afresh which files belong: all that the person's git tracks, and the rest unless it is ignored. */
async function reconcile(index: PrivateIndex, folder: Folder, dirty: string[], { forced }: Rules): Promise<Work> {
  const [entries, ignored, listed] = await Promise.all([
    index.entries(),
    index.ignored(),
    folder.repository ? trackedFiles(folder.dir) : [],
  ]);
  const isOurs = matchPaths(folder.excluded);
  const tracked = new Set(listed.filter((path) => !isOurs(decode(path))));
  const known = new Set(entries.map(({ path }) => path));
  const dropped = new Set(ignored.filter((path) => !tracked.has(path)));
  const wanted = new Set([...dirty, ...[...tracked].filter((path) => !known.has(path))]);
  return {
    dirty: [...wanted].filter((path) => !dropped.has(path)).sort(),
    dropped: [...dropped],
    links: entries.filter(({ isLink }) => isLink).map(({ path }) => path),
    forced: [...new Set([...forced, ...ignored])].filter((path) => tracked.has(path)),
    absent: [],
  };
}

async function readRules(folder: Folder): Promise<Rules> {
  const args = ignoreArguments(folder);
  const forced = folder.repository ? await listTracked(folder.dir, ['--cached', '--ignored', ...args]) : [];
  const texts = folder.repository?.excludeFiles.map(readProjectText) ?? [];
  return { rulesDigest: digest([args, texts, forced].join()), forced };
}

function readMemo(path: string, index: string): Memo | undefined {
  try {
    const memo: Memo = JSON.parse(readProjectText(path) ?? '');
    return memo.index === index ? memo : undefined;
  } catch {
    return undefined;
  }
}
