import { accessSync, type BigIntStats, constants, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { ifReadable, isSandboxPlaceholder, statOf } from '../disk.ts';
import { LARGEST_KEPT_FILE } from '../file-version.ts';
import { decode, type Git, GitFailure, joinRecords, splitRecords } from '../git.ts';
import { foldCase, ignoresCase, spellerFor } from '../spelling.ts';
import { type Folder, ignoreArguments } from './folder.ts';
import { SMALL_FILE_BYTES, standInFor, standInRecord, UNTRACKED_BYTES } from './limits.ts';
import { notePermissionsAlong } from './permissions.ts';
import { EMPTY_TREE, type Progress, type Store } from './store.ts';

/** An index file of ours, for one scan of one folder. Paths are relative to the folder, and are bytes held as `latin1`. */
export interface PrivateIndex {
  /** The lines of a git command that takes `-z`. */
  list(command: string, ...args: string[]): Promise<string[]>;
  /** Stores the entries that differ from the disk, and names them. */
  takeInEdits(wasUncopied: ReadonlySet<string>): Promise<string[]>;
  /** Entries that differ from one of these new paths only in case, on a disk where they are the same file. */
  namesakes(paths: readonly string[]): Promise<string[]>;
  /** Entries that the ignore rules now cover. */
  ignored(): Promise<string[]>;
  entries(): Promise<{ path: string; isLink: boolean }[]>;
  /** Brings paths in line with the disk, and says which are symlinks and which are gone. */
  update(change: Update): Promise<{ links: string[]; gone: string[] }>;
  writeTree(): Promise<string>;
  /** The files that were found to be too large to copy. */
  uncopied: Set<string>;
  /** The files that this scan named by their content but did not copy. Most are tracked. */
  oversized: Set<string>;
  /** The files, as text, that were so new that git may not see a further change of their permissions. */
  justWritten: Set<string>;
}

interface Update {
  paths: readonly string[];
  dropped?: readonly string[];
  /** True of a file that git does not track and that has no copy yet. Only so much of these is copied. */
  isLoose(path: string): boolean;
}

const MOST_NAMED = 100;
/** Git splits a larger index, of some 10,000 files, into a base and the changes since. It then writes only those. */
const LARGEST_WHOLE_INDEX = 2 ** 19;
const FILES_BETWEEN_PAUSES = 250;
/** Git compares times in whole seconds. */
const GIT_TICK_MS = 1100;

export function openIndex(store: Store, folder: Folder, file: string, onProgress: Progress): PrivateIndex {
  const { dir, repository } = folder;
  const env = { GIT_WORK_TREE: repository?.top ?? dir, GIT_INDEX_FILE: file };
  const run: Git = (args, options) => store.git(args, { cwd: dir, env, ...options });
  const list = async (command: string, ...args: string[]): Promise<string[]> =>
    splitRecords(await run([command, '-z', ...args]), 'latin1');
  const base = Buffer.from(dir).toString('latin1');
  // Unlike every other command, `--index-info` takes paths from the repository's top.
  const prefix = Buffer.from(repository?.prefix ?? '').toString('latin1');

  const updated = new Set<string>();
  const uncopied = new Set<string>();
  const oversized = new Set<string>();
  const justWritten = new Set<string>();
  let tree: string | undefined;

  async function update({ paths, dropped = [], isLoose }: Update): ReturnType<PrivateIndex['update']> {
    const { gone, files, links } = await sortByKind(dir, paths, isLoose);
    const isDue = (path: string): boolean => !updated.has(path);
    const { hashed, packed, media, standIns } = chooseStorage(
      files.filter(([path]) => isDue(path)),
      isLoose,
    );
    const named = files.map(([path, stat]) => [decode(path), stat] as const);
    notePermissionsAlong(store, dir, named);
    for (const [path, { ctimeMs }] of named) if (Date.now() - Number(ctimeMs) < GIT_TICK_MS) justWritten.add(path);
    const add = ['update-index', '--add', '--remove', '--replace'];
    const batches: [string[], string[]][] = [
      [
        ['update-index', '--force-remove', '-z', '--stdin'],
        [...gone.filter(isDue), ...dropped],
      ],
      [[...add, '--info-only', '-z', '--stdin'], hashed],
      [[...add, '-z', '--stdin'], packed.concat(links.filter(isDue))],
      // Most such files are compressed already, and trying again would take most of the time.
      [['-c', 'core.compression=0', ...add, '-z', '--stdin'], media],
      [['update-index', '-z', '--index-info'], standIns.map(([path, stat]) => standInRecord(prefix + path, stat))],
    ];
    onProgress('file', hashed.length + packed.length + media.length);
    for (const [args, batch] of batches.filter(([, batch]) => batch.length > 0)) {
      tree = undefined;
      await run(args, { input: joinRecords(batch, 'latin1') });
    }
    for (const path of paths) updated.add(path);
    for (const [path] of standIns) uncopied.add(path);
    for (const path of hashed) oversized.add(path);
    return { links, gone };
  }

  async function writeTree(): Promise<string> {
    const prefix = repository?.prefix ? [`--prefix=${repository.prefix}`] : [];
    const split = (statOf(file)?.size ?? 0) > LARGEST_WHOLE_INDEX ? ['-c', 'core.splitIndex=true'] : [];
    try {
      tree ??= (await run([...split, 'write-tree', '--missing-ok', ...prefix])).toString().trim();
      return tree;
    } catch (error) {
      if (error instanceof GitFailure && (await list('ls-files')).length === 0) return EMPTY_TREE;
      throw error;
    }
  }

  /** Git reports every stand-in (the placeholder for an uncopied file) as changed, without reading the file. */
  async function takeInEdits(wasUncopied: ReadonlySet<string>): Promise<string[]> {
    const records = await list('diff-files', '--relative');
    const edited: string[] = [];
    for (let at = 0; at < records.length; at += 2) {
      const [blob, path = ''] = [records[at]?.split(' ')[2], records[at + 1]];
      const stat = statOf(Buffer.from(`${base}/${path}`, 'latin1'));
      if (stat && standInFor(stat) === blob) uncopied.add(path);
      else edited.push(path);
    }
    const isLoose = (path: string): boolean => wasUncopied.has(path);
    if (edited.length > 0) await update({ paths: edited, isLoose }).then(writeTree);
    return edited;
  }

  async function namesakes(paths: readonly string[]): Promise<string[]> {
    const names = paths.map(decode);
    if (!names.slice(0, MOST_NAMED).some((path) => ignoresCase(dir, path))) return [];
    // Git folds the case of ASCII letters only.
    const isNameable = names.length <= MOST_NAMED && names.every((path) => /^[ -~]*$/.test(path));
    const folded = new Set(names.map(foldCase));
    const entries = await list('ls-files', '--', ...(isNameable ? names.map((path) => `:(icase,literal)${path}`) : []));
    return entries.filter((path) => folded.has(foldCase(decode(path))));
  }

  return {
    list,
    takeInEdits,
    namesakes,
    uncopied,
    oversized,
    justWritten,
    ignored: () => list('ls-files', '--cached', '--ignored', ...ignoreArguments(folder)),
    async entries() {
      return (await list('ls-files', '--stage')).map((line) => ({
        path: line.slice(line.indexOf('\t') + 1),
        isLink: line.startsWith('120000'),
      }));
    },
    update,
    writeTree,
  };
}

type File = [path: string, stat: BigIntStats];

interface Storage {
  /** Paths of files too large to copy into a snapshot. Only their git hash is recorded. */
  hashed: string[];
  packed: string[];
  media: string[];
  standIns: File[];
}

function chooseStorage(files: File[], isLoose: Update['isLoose']): Storage {
  const storage: Storage = { hashed: [], packed: [], media: [], standIns: [] };
  const loose: File[] = [];
  for (const [path, stat] of files) {
    if (stat.size > SMALL_FILE_BYTES && isLoose(path)) loose.push([path, stat]);
    else storage[stat.size > LARGEST_KEPT_FILE ? 'hashed' : 'packed'].push(path);
  }
  let room = UNTRACKED_BYTES;
  for (const [path, stat] of loose.sort(([, a], [, b]) => Number(a.size - b.size))) {
    room -= Number(stat.size);
    if (room >= 0 && stat.size <= LARGEST_KEPT_FILE) storage.media.push(path);
    else storage.standIns.push([path, stat]);
  }
  return storage;
}

interface Kinds {
  gone: string[];
  links: string[];
  files: File[];
}

async function sortByKind(dir: string, paths: readonly string[], isLoose: Update['isLoose']): Promise<Kinds> {
  const sorted: Kinds = { gone: [], links: [], files: [] };
  const spell = spellerFor(dir);
  const base = Buffer.from(dir).toString('latin1');
  const realFolders = new Map<string, boolean>();

  function isRealFolder(folder: string): boolean {
    if (!realFolders.has(folder)) {
      const real = ifReadable(() => realpathSync.native(Buffer.from(folder, 'latin1')));
      realFolders.set(folder, real?.normalize().toLowerCase() === decode(folder).normalize().toLowerCase());
    }
    return realFolders.get(folder) === true;
  }

  function sort(path: string): unknown {
    const file = Buffer.from(`${base}/${path}`, 'latin1');
    const stat = isRealFolder(dirname(`${base}/${path}`)) ? statOf(file) : undefined;
    if (!stat || spell(decode(path)) !== decode(path)) return sorted.gone.push(path);
    if (stat.isSymbolicLink()) return sorted.links.push(path);
    const isFile = stat.isFile() && !(isSandboxPlaceholder(stat) && isLoose(path));
    const isReadable = isFile && ifReadable(() => accessSync(file, constants.R_OK) ?? true);
    return isReadable ? sorted.files.push([path, stat]) : sorted.gone.push(path);
  }

  for (const [count, path] of paths.entries()) {
    sort(path);
    if (count % FILES_BETWEEN_PAUSES === FILES_BETWEEN_PAUSES - 1) await setImmediate();
  }
  return sorted;
}
