import { digest, foldersAbove, foldersAboveAll } from '../disk.ts';
import { type Git, joinRecords, splitRecords } from '../git.ts';
import { EMPTY_MARKER } from './empty-folders.ts';
import type { Folder } from './folder.ts';
import { choose, MARKER_STAT, STAND_IN, stampFor } from './ignored-choice.ts';
import { isGenerated, isRebuilt, isSourceOrSettings } from './ignored-kinds.ts';
import type { IgnoredEntry } from './ignored-walk.ts';
import { standInFor, standInRecord } from './limits.ts';
import { notePermissions, notePermissionsAlong } from './permissions.ts';
import { isRightsMarker, rightsMarkers } from './rights-markers.ts';
import { type IndexCopy, type MemoBase, withIndexCopy } from './shared-index.ts';
import { keepSpares } from './spares.ts';
import { EMPTY_TREE, type Progress, type Store } from './store.ts';

export interface IgnoredScan {
  tree: string;
  /** Of the source and settings among them. Empty if there are none. */
  digest: string;
  /** What is too large to copy and may not be reproducible: files, and whole folders. */
  uncopied: string[];
}

interface Memo extends MemoBase {
  digest: string;
  /** How each entry of the index looked on disk. */
  stamps: Record<string, string>;
}

/** Stores a folder's ignored files as a git tree of their own, with its empty folders: those in `entries`, and `empty`. */
export function scanIgnored(
  store: Store,
  folder: Folder,
  entries: IgnoredEntry[],
  empty: string[],
  onProgress: Progress,
): Promise<IgnoredScan> {
  return withIndexCopy(store, `${folder.dir}\0ignored`, async (copy: IndexCopy<Memo>) => {
    const known = new Map(Object.entries(copy.memo?.stamps ?? {}));
    const { copied, standIns, spared, uncopied } = choose(folder.dir, entries, known);
    uncopied.push(...(await keepSpares(store, folder.dir, spared)));
    notePermissionsAlong(store, folder.dir, [...copied, ...spared]);
    const emptyMarkers = [...empty, ...entries.flatMap((entry) => entry.empty ?? [])]
      // Git names an empty folder in a cache only once the cache's files are known, so two scans would differ.
      .filter((path) => !foldersAbove(path).some((above) => isRebuilt(folder.dir, above, true)))
      .map((path) => `${path}/${EMPTY_MARKER}`);
    notePermissions(
      store,
      folder.dir,
      foldersAboveAll(emptyMarkers).map((path) => [path]),
    );
    for (const marker of [...emptyMarkers, ...rightsMarkers(store, folder.dir)]) standIns.set(marker, MARKER_STAT);
    const stamps = new Map([
      ...[...copied].map(([path, stat]) => [path, stampFor(stat)] as const),
      ...[...standIns].map(([path, stat]) => [path, STAND_IN + standInFor(stat)] as const),
    ]);
    const isDue = (path: string): boolean => !stamps.get(path) || stamps.get(path) !== known.get(path);
    const gone = [...known.keys()].filter((path) => !stamps.has(path));
    const due = [...stamps.keys()].filter(isDue);
    if (stamps.size === 0 && known.size === 0) return { tree: EMPTY_TREE, digest: '', uncopied };
    if (copy.memo && gone.length + due.length === 0) return { ...copy.memo, uncopied };

    const env = { GIT_WORK_TREE: folder.dir, GIT_INDEX_FILE: copy.file };
    const run: Git = (args, options) => store.git(args, { cwd: folder.dir, env, ...options });
    const feed = async (args: string[], records: string[]): Promise<unknown> =>
      records.length > 0 && run(['update-index', '-z', ...args], { input: joinRecords(records) });
    if (!copy.memo) await run(['read-tree', '--empty']);
    const fresh = due.filter((path) => copied.has(path));
    onProgress('ignored file', fresh.length);
    // Git would trust its own record of a file's times, which is coarser than ours.
    await feed(['--force-remove', '--stdin'], [...gone, ...fresh.filter((path) => known.has(path))]);
    await feed(['--add', '--remove', '--replace', '--stdin'], fresh);
    await feed(
      ['--index-info'],
      [...standIns].flatMap(([path, stat]) => (isDue(path) ? standInRecord(path, stat) : [])),
    );
    const touchesCode = !copy.memo || [...gone, ...due].some(isSourceOrSettings);
    const [tree, codeDigest] = await Promise.all([
      run(['write-tree', '--missing-ok']),
      touchesCode ? digestCode(run, folder.dir) : copy.memo?.digest,
    ]);
    const scan = { tree: tree.toString().trim(), digest: codeDigest ?? '' };
    await copy.share({ ...scan, dir: folder.dir, stamps: Object.fromEntries(stamps) });
    return { ...scan, uncopied };
  });
}

async function digestCode(run: Git, dir: string): Promise<string> {
  const lines = splitRecords(await run(['ls-files', '-z', '--stage'])).filter((line) => {
    const path = line.slice(line.indexOf('\t') + 1);
    return isSourceOrSettings(path) && !isRightsMarker(path) && !isGenerated(dir, path);
  });
  return lines.length > 0 ? digest(lines.join('\0')).slice(0, 12) : '';
}
