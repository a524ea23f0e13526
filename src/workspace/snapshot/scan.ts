import { join } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import { matchPaths } from '../../engine/paths.ts';
import { digest, readProjectText, stampOf, statOf } from '../disk.ts';
import { decode } from '../git.ts';
import { findEmptyFolders } from './empty-folders.ts';
import { type Folder, ignoreArguments } from './folder.ts';
import { noteFolderPermissions } from './folder-permissions.ts';
import { findOthers, listIgnored, listNew, listUnknown } from './others.ts';
import { notePermissions } from './permissions.ts';
import { openIndex, type PrivateIndex } from './private-index.ts';
import { type IndexCopy, type MemoBase, withIndexCopy } from './shared-index.ts';
import type { Progress, Store } from './store.ts';
import { borrowBlobs, expandRepositories, listTracked, trackedFiles } from './tracked.ts';

export interface Scan {
  tree: string;
  /** The symlinks in the tree. */
  links: string[];
  /** Untracked files in the tree that were too large to copy. */
  uncopied?: string[];
  /** Other files in the tree that were too large to copy. Git may have their content. */
  oversized?: string[];
  /** The ignored files and folders, which are not in the tree. */
  ignored: string[];
  /** The empty folders that are not among or in those. */
  empty: string[];
}

/** What decides which files belong, other than the .gitignore files in the tree. */
interface Rules {
  rulesDigest: string;
  /** Files that git tracks although they are ignored. */
  forced: string[];
}

/** What the last scan, by any process, knew. */
interface Memo extends MemoBase, Omit<Scan, 'ignored' | 'empty'>, Rules {
  /** While these are unchanged, the rules need not be read again. */
  ruleStamps: string;
  /** Forced files that are not on disk. Being ignored, they would come back unnoticed. */
  absent: string[];
  /** The latest of the index's `justWritten`. */
  justWritten?: string[];
}

interface Work extends Pick<Memo, 'links' | 'forced' | 'absent'> {
  dirty: string[];
  dropped: string[];
  /** All that git tracks, where that had to be listed anyway. */
  tracked?: Set<string>;
}

const MOST_NEW_FILES = 300_000;
const MOST_JUST_WRITTEN = 100;

/** Stores the files of a folder that git would commit, as a git tree. */
export function scanFolder(store: Store, folder: Folder, onProgress: Progress): Promise<Scan> {
  return withIndexCopy(store, `${folder.dir}\0${folder.repository?.prefix ?? ''}`, (copy: IndexCopy<Memo>) =>
    scan(store, folder, copy, onProgress),
  );
}

async function scan(store: Store, folder: Folder, copy: IndexCopy<Memo>, onProgress: Progress): Promise<Scan> {
  const { memo } = copy;
  const index = openIndex(store, folder, copy.file, onProgress);
  const ruleFiles = folder.repository ? [folder.repository.index, ...folder.repository.excludeFiles] : [];
  const ruleStamps = [...ruleFiles.map(stampOf), ...folder.excluded].join();
  // The search for new files takes longer and seldom finds any, so edits are stored while it runs.
  const [others, edited, rules] = await Promise.all([
    memo
      ? findOthers(store, folder, index)
      : listNew(folder, index).then((fresh) => ({ fresh, ignored: [], unknown: [] })),
    index.takeInEdits(new Set(memo?.uncopied)),
    memo?.ruleStamps === ruleStamps ? memo : readRules(folder),
    !statOf(copy.file) && borrowBlobs(store, folder),
    memo && noteFolderPermissions(store, folder, memo.tree),
  ]);
  notePermissions(store, folder.dir, memo?.justWritten?.map((path) => [path]) ?? []);
  // Git does not look into a folder that stands where the index had a file.
  const becameFolder = edited.some((path) => statOf(join(folder.dir, decode(path)))?.isDirectory());
  const added = await expand(becameFolder ? await listNew(folder, index) : others.fresh, folder, memo?.absent ?? []);
  const dirty = [...added, ...edited, ...(await index.namesakes(added))];
  // Without these notes, the sizes and permissions of the files already in the index are unknown.
  if (!memo?.oversized) for (const { path } of await index.entries()) if (!index.uncopied.has(path)) dirty.push(path);
  const rulesHold =
    memo?.oversized !== undefined &&
    memo.rulesDigest === rules.rulesDigest &&
    !dirty.some((path) => /(?:^|\/)\.gitignore$/.test(path));
  if (rulesHold && dirty.length === 0 && memo.ruleStamps === ruleStamps)
    return { ...memo, ignored: others.ignored, empty: findEmptyFolders(folder, { ...others, gone: [] }) };

  const work: Work = rulesHold ? { ...memo, dirty, dropped: [] } : await reconcile(index, folder, dirty, rules);
  const touched = new Set([...work.dirty, ...work.dropped]);
  const isUntouched = (path: string): boolean => !touched.has(path);
  const [forced, isNew] = [new Set(work.forced), new Set(added)];
  const isLoose = (path: string): boolean => isNew.has(path) && !forced.has(path) && !work.tracked?.has(path);
  const { links, gone } = await index.update({ paths: work.dirty, dropped: work.dropped, isLoose });
  // The list of ignored files leaves out those in the index, which some have just joined or left.
  const isListStale = !rulesHold || becameFolder || added.some((path) => forced.has(path));
  const [tree, ignored, unknown] = await Promise.all([
    memo && touched.size === 0 ? memo.tree : index.writeTree(),
    isListStale ? listIgnored(folder, index) : others.ignored,
    memo ? others.unknown : listUnknown(folder, index),
  ]);
  for (const path of [...gone, ...work.dropped]) index.uncopied.delete(path);
  const next: Memo = {
    dir: folder.dir,
    tree,
    links: [...work.links.filter(isUntouched), ...links],
    uncopied: [...index.uncopied],
    oversized: [...new Set([...(memo?.oversized ?? []).filter(isUntouched), ...index.oversized])],
    absent: [...work.absent.filter(isUntouched), ...gone.filter((path) => forced.has(path))],
    justWritten: [...new Set([...(memo?.justWritten ?? []), ...index.justWritten])].slice(-MOST_JUST_WRITTEN),
    forced: work.forced,
    rulesDigest: rules.rulesDigest,
    ruleStamps,
  };
  await copy.share(next);
  return { ...next, ignored, empty: findEmptyFolders(folder, { unknown, ignored, gone: gone.map(decode) }) };
}

/** The new files: those found, with the files of nested repositories, and tracked ignored files that are back. */
async function expand(found: string[], { dir }: Folder, absent: string[]): Promise<string[]> {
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
    tracked,
  };
}

async function readRules(folder: Folder): Promise<Rules> {
  const args = ignoreArguments(folder);
  const forced = folder.repository ? await listTracked(folder.dir, ['--cached', '--ignored', ...args]) : [];
  const texts = folder.repository?.excludeFiles.map(readProjectText) ?? [];
  return { rulesDigest: digest([args, texts, forced].join()), forced };
}
