import { accessSync, type BigIntStats, constants } from 'node:fs';
import { join } from 'node:path';
import { digest, foldersAbove, ifReadable, statOf } from '../disk.ts';
import { LARGEST_KEPT_FILE } from '../file-version.ts';
import { type Git, joinRecords, splitRecords } from '../git.ts';
import { spellerFor } from '../spelling.ts';
import type { Folder } from './folder.ts';
import { isGenerated, isLog, isSourceOrSettings, mayBeIrreplaceable } from './ignored-kinds.ts';
import type { IgnoredEntry } from './ignored-walk.ts';
import { IGNORED_DATA, IGNORED_OUTPUT, standInFor, standInRecord } from './limits.ts';
import { notePermissions } from './permissions.ts';
import { type IndexCopy, type MemoBase, withIndexCopy } from './shared-index.ts';
import { EMPTY_TREE, type Progress, type Store } from './store.ts';

export interface IgnoredScan {
  tree: string;
  /** Of the source and settings among them. Empty if there are none. */
  digest: string;
  /** Data that is too large to copy: files, and whole folders. */
  uncopied: string[];
}

interface Memo extends MemoBase {
  digest: string;
  /** How each entry of the index looked on disk. */
  stamps: Record<string, string>;
}

/** In a tree of ignored files, this name marks a folder whose files were not all copied. */
export const UNCOPIED_MARKER = '.steplamp-uncopied';

const STAND_IN = 'stand-in ';
const MARKER_STAT = { size: 0n, mtimeNs: 0n };
const COARSE_CLOCK_MS = 2100;
const FINE_CLOCK_MS = 25;

/** Stores a folder's ignored files as a git tree of their own. */
export function scanIgnored(
  store: Store,
  folder: Folder,
  entries: IgnoredEntry[],
  onProgress: Progress,
): Promise<IgnoredScan> {
  return withIndexCopy(store, `${folder.dir}\0ignored`, async (copy: IndexCopy<Memo>) => {
    const known = new Map(Object.entries(copy.memo?.stamps ?? {}));
    const { copied, standIns, uncopied } = choose(folder.dir, entries, known);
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
    notePermissions(
      store,
      folder.dir,
      [...copied].filter(([path]) => isDue(path)),
    );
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

interface Choice {
  copied: Map<string, BigIntStats>;
  standIns: Map<string, Pick<BigIntStats, 'size' | 'mtimeNs'>>;
  uncopied: string[];
}

/** A file that has been copied goes on being copied, or a folder that outgrew the limit would look deleted. */
function choose(dir: string, entries: IgnoredEntry[], known: Map<string, string>): Choice {
  const choice: Choice = { copied: new Map(), standIns: new Map(), uncopied: [] };
  const wasCopied = (path: string): boolean => known.get(path)?.startsWith(STAND_IN) === false;
  const left = { data: { ...IGNORED_DATA }, output: { ...IGNORED_OUTPUT }, logs: { ...IGNORED_OUTPUT } };
  const isLiveLog = (path: string): boolean => isLog(path) && isGenerated(dir, path);
  const skippedFolders = new Set<string>();

  function take(path: string, stat: BigIntStats, fits: boolean): boolean {
    const isReadable = (): boolean =>
      known.get(path) === stampFor(stat) ||
      stat.isSymbolicLink() ||
      ifReadable(() => accessSync(join(dir, path), constants.R_OK) ?? true) === true;
    // A growing log would be copied again by every snapshot.
    const isTooLarge = stat.size > LARGEST_KEPT_FILE || (stat.size > IGNORED_OUTPUT.bytes && isLiveLog(path));
    const isKept = (fits || wasCopied(path)) && !isTooLarge && isReadable();
    // An unchanged file that was not copied before is not copied now, or it would look modified.
    const isCopied = isKept && (wasCopied(path) || known.get(path) !== STAND_IN + standInFor(stat));
    (isCopied ? choice.copied : choice.standIns).set(path, stat);
    return isCopied;
  }

  for (const { path, isFolder, isGenerated, files, bytes } of entries) {
    const outputKind = mayBeIrreplaceable(path) ? 'logs' : 'output';
    const room = left[isGenerated ? outputKind : 'data'];
    const fits = files !== undefined && files.size <= room.files && bytes <= room.bytes;
    if (fits) Object.assign(room, { files: room.files - files.size, bytes: room.bytes - bytes });
    if (isFolder && !fits) {
      skippedFolders.add(path);
      choice.standIns.set(`${path}/${UNCOPIED_MARKER}`, MARKER_STAT);
      if (!isGenerated) choice.uncopied.push(path);
    } else
      for (const [file, stat] of files ?? [])
        if (!take(file, stat, fits) && !isGenerated && !isLiveLog(file)) choice.uncopied.push(file);
  }
  const spell = spellerFor(dir);
  for (const path of skippedFolders.size > 0 ? known.keys() : []) {
    if (!foldersAbove(path).some((above) => skippedFolders.has(above))) continue;
    const stat = statOf(join(dir, path));
    if ((stat?.isFile() || stat?.isSymbolicLink()) && spell(path) === path) take(path, stat, false);
  }
  return choice;
}

/** Empty for a file so new that a further write could leave its times as they are. */
function stampFor({ ino, size, mode, mtimeNs, ctimeNs, ctimeMs }: BigIntStats): string {
  const tick = ctimeNs % 1_000_000n === 0n ? COARSE_CLOCK_MS : FINE_CLOCK_MS;
  return Math.abs(Date.now() - Number(ctimeMs)) < tick ? '' : `${ino}:${size}:${mode}:${mtimeNs}:${ctimeNs}`;
}

async function digestCode(run: Git, dir: string): Promise<string> {
  const lines = splitRecords(await run(['ls-files', '-z', '--stage'])).filter((line) => {
    const path = line.slice(line.indexOf('\t') + 1);
    return isSourceOrSettings(path) && !isGenerated(dir, path);
  });
  return lines.length > 0 ? digest(lines.join('\0')).slice(0, 12) : '';
}
