import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { TreeId } from '../../engine/evidence.ts';
import { isWithin } from '../../engine/paths.ts';
import { withTempDir } from '../disk.ts';
import type { FileVersion } from '../file-version.ts';
import { joinRecords, splitRecords } from '../git.ts';
import { type Entry, indexRecord, listEntries } from '../tree-entry.ts';
import { fromRoot } from './compare.ts';
import type { Store } from './store.ts';
import { formatTreeId, parseTreeId } from './tree-id.ts';

export interface TreeEdit {
  /** New versions of files. Undefined removes one. */
  files: ReadonlyMap<string, FileVersion | undefined>;
  /** Paths to take as they are in another snapshot. */
  copy: { from: TreeId; paths: readonly string[] };
}

/** Reads and writes single files of a snapshot. Paths are from the project's root. */
export interface TreeFiles {
  /** A file that the snapshot lacks is left out. */
  readFiles(tree: TreeId, paths: readonly string[]): Promise<Map<string, FileVersion>>;
  /**
   * The project's own files whose bytes or mode differ between a snapshot and a tree of the repository whose objects are
   * in `objects`. Undefined if the two cannot be compared, as when the repository uses SHA-256.
   */
  differingFrom(tree: TreeId, other: { objects: string; tree: string }): Promise<string[] | undefined>;
  /** Stores a snapshot that differs from `tree` in some of the project's own files. The disk is not touched. */
  editTree(tree: TreeId, edit: TreeEdit): Promise<TreeId>;
}

const NO_OBJECT = '0'.repeat(40);

export function openTreeFiles(store: Store, root: string): TreeFiles {
  const ownTree = (id: TreeId): string => parseTreeId(id).folders.get('.') ?? '';

  async function keep(files: TreeEdit['files'], dir: string): Promise<Map<string, Entry>> {
    const present = [...files].flatMap(([path, version]) => (version ? { path, ...version } : []));
    for (const [at, { content = '' }] of present.entries()) writeFileSync(join(dir, `${at}`), content);
    const input = present.map((_, at) => `${join(dir, `${at}`)}\n`).join('');
    const blobs = (await store.git(['hash-object', '-w', '--no-filters', '--stdin-paths'], { input })).toString();
    const ids = blobs.split('\n');
    return new Map(present.map(({ path, mode }, at) => [path, { mode, blob: ids[at] ?? '' }]));
  }

  return {
    async readFiles(id, paths) {
      const files = new Map<string, FileVersion>();
      for (const [name, tree] of parseTreeId(id).folders) {
        const inside = paths.map((path) => relative(join(root, name), join(root, path)));
        const entries = await listEntries(
          store.git,
          tree,
          inside.filter((path) => isWithin(path, '.')),
        );
        const blobs = await store.readBlobs([...entries.values()].map(({ blob }) => blob));
        for (const [path, { mode, blob }] of entries)
          files.set(fromRoot(root, name, path), { mode, content: blobs.get(blob) });
      }
      return files;
    },

    async differingFrom(id, { objects, tree }) {
      const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) };
      const args = ['diff-tree', '-r', '-z', '--name-only', '--no-renames', tree, ownTree(id), '--'];
      return store.git(args, { env }).then(splitRecords, () => undefined);
    },

    editTree: (id, { files, copy }) =>
      withTempDir(async (dir) => {
        const entries = new Map([
          ...(await listEntries(store.git, ownTree(copy.from), copy.paths)),
          ...(await keep(files, dir)),
        ]);
        const records = [
          ...[...copy.paths, ...files.keys()].map((path) => `0 ${NO_OBJECT}\t${path}`),
          ...[...entries].map(([path, entry]) => indexRecord(path, entry)),
        ];
        const env = { GIT_INDEX_FILE: join(dir, 'index') };
        await store.git(['read-tree', ownTree(id)], { env });
        await store.git(['update-index', '-z', '--index-info'], { env, input: joinRecords(records) });
        const tree = (await store.git(['write-tree', '--missing-ok'], { env })).toString().trim();
        const trees = parseTreeId(id);
        return formatTreeId({ ...trees, folders: new Map(trees.folders).set('.', tree) });
      }),
  };
}
