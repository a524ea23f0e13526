import { cpSync, linkSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import { matchPaths } from '../../engine/paths.ts';
import { replaceFile } from '../../store/files.ts';
import { digest, ifPresent, readText, stampOf } from '../disk.ts';
import { GitFailure, git } from '../git.ts';
import { type Folder, ignoreArguments } from './folder.ts';
import {
  borrowBlobs,
  decode,
  expandRepositories,
  openIndex,
  type PrivateIndex,
  trackedFiles,
} from './private-index.ts';
import type { Store } from './store.ts';

export interface Scan {
  tree: string;
  /** The symlinks in the tree. */
  links: string[];
}

/** What the last scan, by any process, knew. It counts only beside the index file that it names. */
interface Memo extends Scan {
  index: string;
  /** While these stand, `rules` does. */
  ruleStamps: string;
  /** A digest of all that decides which files belong, other than the .gitignore files in the tree. */
  rules: string;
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
      if (attempt < ATTEMPTS) checkOut(shared, own);
      return await scan(store, folder, shared, own);
    } catch (error) {
      if (attempt === ATTEMPTS || !(error instanceof GitFailure)) throw error;
    } finally {
      rmSync(own, { force: true });
    }
  }
}

/** Git replaces an index and never writes into it, so a hard link is a private copy. */
function checkOut(shared: string, own: string): void {
  try {
    linkSync(shared, own);
  } catch {
    ifPresent(() => cpSync(shared, own, { preserveTimestamps: true }));
  }
}

async function scan(store: Store, folder: Folder, shared: string, own: string): Promise<Scan> {
  const index = openIndex(store, folder, own);
  const stamp = stampOf(own);
  const memo = readMemo(`${shared}.json`, stamp);
  const ruleFiles = folder.repository ? [folder.repository.index, ...folder.repository.excludeFiles] : [];
  const ruleStamps = [...ruleFiles.map(stampOf), ...folder.excluded].join();
  const [found, rules] = await Promise.all([
    index.dirty(),
    memo?.ruleStamps === ruleStamps ? memo.rules : digestRules(folder),
    stamp === '' && borrowBlobs(store, folder),
  ]);
  if (found.length > MOST_NEW_FILES) {
    throw new Refusal(
      `${folder.dir} has more than ${MOST_NEW_FILES} files to watch. Start in the project's own folder, or list what is generated in .gitignore.`,
    );
  }
  const dirty = await expandRepositories(folder.dir, found);
  const rulesHold = memo?.rules === rules && !dirty.some((path) => /(?:^|\/)\.gitignore$/.test(path));
  if (rulesHold && dirty.length === 0 && memo.ruleStamps === ruleStamps) return memo;

  const work = rulesHold ? { dirty, dropped: [], links: memo.links } : await reconcile(index, folder, dirty);
  const touched = new Set([...work.dirty, ...work.dropped]);
  const links = [...work.links.filter((link) => !touched.has(link)), ...(await index.update(work.dirty, work.dropped))];
  const tree = memo && touched.size === 0 ? memo.tree : await index.writeTree();
  const next: Memo = { tree, links, index: stampOf(own), ruleStamps, rules };
  ifPresent(() => renameSync(own, shared));
  replaceFile(`${shared}.json`, JSON.stringify(next));
  return next;
}

/** Decides afresh which files belong: all that the person's git tracks, and the rest unless it is ignored. */
async function reconcile(
  index: PrivateIndex,
  folder: Folder,
  dirty: string[],
): Promise<{ dirty: string[]; dropped: string[]; links: string[] }> {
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
  };
}

async function digestRules(folder: Folder): Promise<string> {
  const args = ignoreArguments(folder);
  if (!folder.repository) return digest(args.join());
  const forced = await git(['-c', 'core.fsmonitor=false', 'ls-files', '--cached', '--ignored', ...args], {
    cwd: folder.dir,
    accept: [128],
  });
  return digest([...args, ...folder.repository.excludeFiles.map(readText), forced].join());
}

function readMemo(path: string, index: string): Memo | undefined {
  try {
    const memo: Memo = JSON.parse(readText(path) ?? '');
    return memo.index === index ? memo : undefined;
  } catch {
    return undefined;
  }
}
