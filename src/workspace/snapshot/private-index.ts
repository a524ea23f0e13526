import { accessSync, constants, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { ifPresent, statOf } from '../disk.ts';
import { LARGEST_KEPT_FILE } from '../file-version.ts';
import { askGit, type Git, GitFailure, git, joinRecords, splitRecords } from '../git.ts';
import { type Folder, ignoreArguments, LITTER } from './folder.ts';
import { EMPTY_TREE, type Store } from './store.ts';

/** An index file of ours for one folder. Paths are relative to the folder, and are bytes held as `latin1`. */
export interface PrivateIndex {
  /** Paths that differ from the disk. An unknown nested repository ends in `/`. */
  dirty(): Promise<string[]>;
  /** Entries that the ignore rules now cover. */
  ignored(): Promise<string[]>;
  entries(): Promise<{ path: string; isLink: boolean }[]>;
  /** Brings paths in line with the disk, and returns those that are symlinks. */
  update(paths: readonly string[], dropped: readonly string[]): Promise<string[]>;
  writeTree(): Promise<string>;
}

const FILES_BETWEEN_PAUSES = 250;

export function openIndex(store: Store, folder: Folder, file: string): PrivateIndex {
  const { dir, repository } = folder;
  const env = { GIT_WORK_TREE: repository?.top ?? dir, GIT_INDEX_FILE: file };
  const run: Git = (args, options) => store.git(args, { cwd: dir, env, ...options });
  const list = async (...args: string[]): Promise<string[]> => splitRecords(await run([...args, '-z']), 'latin1');

  return {
    async dirty() {
      const lists = await Promise.all([
        list('ls-files', '--others', ...ignoreArguments(folder)),
        list('diff-files', '--name-only', '--relative'),
      ]);
      return lists.flat();
    },
    ignored: () => list('ls-files', '--cached', '--ignored', ...ignoreArguments(folder)),
    async entries() {
      return (await list('ls-files', '--stage')).map((line) => ({
        path: line.slice(line.indexOf('\t') + 1),
        isLink: line.startsWith('120000'),
      }));
    },
    async update(paths, dropped) {
      const { gone, large, files, links } = await sortByKind(dir, paths);
      const batches: [string[], string[]][] = [
        [['--force-remove'], [...gone, ...dropped]],
        [['--add', '--remove', '--replace', '--info-only'], large],
        [['--add', '--remove', '--replace'], files.concat(links)],
      ];
      for (const [flags, batch] of batches.filter(([, batch]) => batch.length > 0)) {
        await run(['update-index', ...flags, '-z', '--stdin'], { input: joinRecords(batch, 'latin1') });
      }
      return links;
    },
    async writeTree() {
      const prefix = repository?.prefix ? [`--prefix=${repository.prefix}`] : [];
      try {
        return (await run(['write-tree', '--missing-ok', ...prefix])).toString().trim();
      } catch (error) {
        if (error instanceof GitFailure && (await list('ls-files')).length === 0) return EMPTY_TREE;
        throw error;
      }
    },
  };
}

/** What the person's repository tracks in `dir`, with all the files of its submodules. */
export async function trackedFiles(dir: string, alsoUntracked = false): Promise<string[]> {
  const others = ['--others', '--exclude-standard', ...LITTER.map((pattern) => `--exclude=${pattern}`)];
  const args = ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '--stage', ...(alsoUntracked ? others : [])];
  const lines = splitRecords(await git(args, { cwd: dir, accept: [128] }), 'latin1');
  const paths = lines.map((line) => line.replace(/^\d{6} \w+ \d\t/, '') + (line.startsWith('160000 ') ? '/' : ''));
  return expandRepositories(dir, paths);
}

/** Replaces each nested repository with its files, so that a change inside one has a name. */
export async function expandRepositories(dir: string, paths: readonly string[]): Promise<string[]> {
  let files = paths.filter((path) => !path.endsWith('/'));
  for (const nested of paths.filter((path) => path.endsWith('/'))) {
    const nestedDir = join(dir, decode(nested));
    if (!statOf(join(nestedDir, '.git'))) continue;
    files = files.concat((await trackedFiles(nestedDir, true)).map((path) => nested + path));
  }
  return files;
}

/** Copies the blobs that git has already compressed, which is far quicker than storing each file anew. */
export async function borrowBlobs(store: Store, { dir, repository }: Folder): Promise<void> {
  if (!repository) return;
  const staged = (await askGit(['-c', 'core.fsmonitor=false', 'ls-files', '--stage'], { cwd: dir })) ?? '';
  const ids = staged.match(/(?<=^1[02]\d{4} )\w{40}(?= )/gm);
  if (!ids) return;
  await store.git(['pack-objects', '--quiet', '--window=0', join(store.dir, 'objects/pack/pack')], {
    env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(repository.objects) },
    input: `${ids.join('\n')}\n`,
    // A partial clone lacks some blobs. The files are then stored from the disk.
    accept: [128],
  });
}

export function decode(path: string): string {
  return Buffer.from(path, 'latin1').toString();
}

type Kind = 'gone' | 'large' | 'files' | 'links';

async function sortByKind(dir: string, paths: readonly string[]): Promise<Record<Kind, string[]>> {
  const sorted: Record<Kind, string[]> = { gone: [], large: [], files: [], links: [] };
  const base = Buffer.from(dir).toString('latin1');
  const realFolders = new Map<string, boolean>();

  function isRealFolder(folder: string): boolean {
    if (!realFolders.has(folder)) {
      const real = ifPresent(() => realpathSync.native(Buffer.from(folder, 'latin1')));
      realFolders.set(folder, real?.normalize().toLowerCase() === decode(folder).normalize().toLowerCase());
    }
    return realFolders.get(folder) === true;
  }

  function kindOf(path: string): Kind {
    const file = Buffer.from(path, 'latin1');
    const stat = isRealFolder(dirname(path)) ? statOf(file) : undefined;
    if (stat?.isSymbolicLink()) return 'links';
    if (!stat?.isFile() || !ifPresent(() => accessSync(file, constants.R_OK) ?? true)) return 'gone';
    return stat.size > LARGEST_KEPT_FILE ? 'large' : 'files';
  }

  for (const [count, path] of paths.entries()) {
    sorted[kindOf(`${base}/${path}`)].push(path);
    if (count % FILES_BETWEEN_PAUSES === FILES_BETWEEN_PAUSES - 1) await setImmediate();
  }
  return sorted;
}
