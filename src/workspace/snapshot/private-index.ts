import { accessSync, constants, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { ifReadable, statOf } from '../disk.ts';
import { LARGEST_KEPT_FILE } from '../file-version.ts';
import { decode, type Git, GitFailure, joinRecords, splitRecords } from '../git.ts';
import { type Folder, ignoreArguments } from './folder.ts';
import { EMPTY_TREE, type Store } from './store.ts';

/** An index file of ours, for one scan of one folder. Paths are relative to the folder, and are bytes held as `latin1`. */
export interface PrivateIndex {
  /** Paths that differed from the disk. An unknown nested repository ends in `/`. */
  dirty(): Promise<string[]>;
  /** Entries that the ignore rules now cover. */
  ignored(): Promise<string[]>;
  entries(): Promise<{ path: string; isLink: boolean }[]>;
  /** Brings paths in line with the disk, and says which are symlinks and which are gone. */
  update(paths: readonly string[], dropped: readonly string[]): Promise<{ links: string[]; gone: string[] }>;
  writeTree(): Promise<string>;
}

const FILES_BETWEEN_PAUSES = 250;

export function openIndex(store: Store, folder: Folder, file: string): PrivateIndex {
  const { dir, repository } = folder;
  const env = { GIT_WORK_TREE: repository?.top ?? dir, GIT_INDEX_FILE: file };
  const run: Git = (args, options) => store.git(args, { cwd: dir, env, ...options });
  const list = async (...args: string[]): Promise<string[]> => splitRecords(await run([...args, '-z']), 'latin1');

  const updated = new Set<string>();
  let tree: string | undefined;

  async function update(paths: readonly string[], dropped: readonly string[]): ReturnType<PrivateIndex['update']> {
    const { gone, large, files, links } = await sortByKind(dir, paths);
    const isDue = (path: string): boolean => !updated.has(path);
    const batches: [string[], string[]][] = [
      [['--force-remove'], [...gone.filter(isDue), ...dropped]],
      [['--add', '--remove', '--replace', '--info-only'], large.filter(isDue)],
      [['--add', '--remove', '--replace'], files.concat(links).filter(isDue)],
    ];
    for (const [flags, batch] of batches.filter(([, batch]) => batch.length > 0)) {
      tree = undefined;
      await run(['update-index', ...flags, '-z', '--stdin'], { input: joinRecords(batch, 'latin1') });
    }
    for (const path of paths) updated.add(path);
    return { links, gone };
  }

  async function writeTree(): Promise<string> {
    const prefix = repository?.prefix ? [`--prefix=${repository.prefix}`] : [];
    try {
      tree ??= (await run(['write-tree', '--missing-ok', ...prefix])).toString().trim();
      return tree;
    } catch (error) {
      if (error instanceof GitFailure && (await list('ls-files')).length === 0) return EMPTY_TREE;
      throw error;
    }
  }

  /** The search for new files takes longer and seldom finds any, so edits are stored while it runs. */
  async function takeInEdits(): Promise<string[]> {
    const edited = await list('diff-files', '--name-only', '--relative');
    if (edited.length > 0) await update(edited, []).then(writeTree);
    return edited;
  }

  return {
    dirty: async () =>
      (await Promise.all([list('ls-files', '--others', ...ignoreArguments(folder)), takeInEdits()])).flat(),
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

type Kind = 'gone' | 'large' | 'files' | 'links';

async function sortByKind(dir: string, paths: readonly string[]): Promise<Record<Kind, string[]>> {
  const sorted: Record<Kind, string[]> = { gone: [], large: [], files: [], links: [] };
  const base = Buffer.from(dir).toString('latin1');
  const realFolders = new Map<string, boolean>();

  function isRealFolder(folder: string): boolean {
    if (!realFolders.has(folder)) {
      const real = ifReadable(() => realpathSync.native(Buffer.from(folder, 'latin1')));
      realFolders.set(folder, real?.normalize().toLowerCase() === decode(folder).normalize().toLowerCase());
    }
    return realFolders.get(folder) === true;
  }

  function kindOf(path: string): Kind {
    const file = Buffer.from(path, 'latin1');
    const stat = isRealFolder(dirname(path)) ? statOf(file) : undefined;
    if (stat?.isSymbolicLink()) return 'links';
    if (!stat?.isFile() || !ifReadable(() => accessSync(file, constants.R_OK) ?? true)) return 'gone';
    return stat.size > LARGEST_KEPT_FILE ? 'large' : 'files';
  }

  for (const [count, path] of paths.entries()) {
    sorted[kindOf(`${base}/${path}`)].push(path);
    if (count % FILES_BETWEEN_PAUSES === FILES_BETWEEN_PAUSES - 1) await setImmediate();
  }
  return sorted;
}
