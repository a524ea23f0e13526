import { join, relative } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import type { Change, TreeId } from '../../engine/evidence.ts';
import { learnSecretsInPatch } from '../../judge/known-secrets.ts';
import { GitFailure, splitRecords } from '../git.ts';
import { type Entry, entryOf } from '../tree-entry.ts';
import type { Store } from './store.ts';
import { parseTreeId } from './tree-id.ts';

export type { Entry };

export interface Difference extends Change {
  /** The path from its own folder. */
  inFolder: string;
  before?: Entry | undefined;
  after?: Entry | undefined;
}

export interface LineCounts {
  added: number;
  removed: number;
}

/** One folder's tree at two moments. */
export interface TreePair {
  name: string;
  trees: [string, string];
  /** Turns a path in the folder into one from the project's root. */
  fromRoot(path: string): string;
}

/** A snapshot has two sets of trees: the files that git would commit, and the copies of ignored files. */
export type Part = 'committable' | 'ignored';

const PATHS_PER_CALL = 500;

/** The folders that differ. One that either snapshot did not cover has nothing to be compared with. */
export function pairTrees(root: string, from: TreeId, to: TreeId, part: Part = 'committable'): TreePair[] {
  const earlier = foldersOf(from, part);
  return [...foldersOf(to, part)].flatMap(([name, after]): TreePair[] => {
    const before = earlier.get(name) ?? after;
    return before === after ? [] : [{ name, trees: [before, after], fromRoot: (path) => fromRoot(root, name, path) }];
  });
}

export function foldersOf(id: TreeId, part: Part): Map<string, string> {
  const trees = parseTreeId(id);
  return part === 'committable' ? trees.folders : (trees.ignored?.folders ?? new Map());
}

export function fromRoot(root: string, folder: string, path: string): string {
  return folder === '.' ? path : relative(root, join(root, folder, path));
}

export async function listDifferences(store: Store, pair: TreePair): Promise<Difference[]> {
  const records = splitRecords(await diffTree(store, pair, ['-z']));
  const differences: Difference[] = [];
  for (let at = 0; at < records.length; at += 2) {
    const [oldMode, newMode, oldBlob, newBlob] = (records[at] ?? '').slice(1).split(' ');
    const [before, after] = [entryOf(oldMode, oldBlob), entryOf(newMode, newBlob)];
    const inFolder = records[at + 1] ?? '';
    differences.push({ path: pair.fromRoot(inFolder), inFolder, kind: kindOf(before, after), before, after });
  }
  return differences;
}

export async function countLines(store: Store, pair: TreePair, paths: string[]): Promise<[string, LineCounts][]> {
  const records = splitRecords(await diffPaths(store, pair, ['-z', '--numstat'], paths));
  return records.map((record) => {
    const [added, removed, ...path] = record.split('\t');
    return [pair.fromRoot(path.join('\t')), { added: Number(added) || 0, removed: Number(removed) || 0 }];
  });
}

export async function writePatch(store: Store, pair: TreePair, paths: string[]): Promise<string> {
  const prefix = pair.name === '.' ? '' : `${pair.name}/`;
  const patch = (
    await diffPaths(store, pair, ['-p', `--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`], paths)
  ).toString();
  learnSecretsInPatch(patch);
  return patch;
}

/** `paths` are from the folder. */
async function diffPaths(store: Store, pair: TreePair, flags: string[], paths: string[]): Promise<Buffer> {
  const outputs: Buffer[] = [];
  for (let at = 0; at < paths.length; at += PATHS_PER_CALL) {
    outputs.push(await diffTree(store, pair, flags, paths.slice(at, at + PATHS_PER_CALL)));
  }
  return Buffer.concat(outputs);
}

async function diffTree(store: Store, { trees }: TreePair, flags: string[], paths: string[] = []): Promise<Buffer> {
  store.prepare();
  try {
    return await store.git([
      '--literal-pathspecs',
      'diff-tree',
      '-r',
      '--no-renames',
      ...flags,
      ...trees,
      '--',
      ...paths,
    ]);
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    throw new Refusal(
      `A snapshot is missing: it was pruned, deleted or damaged. In an unfinished run, take a new baseline to carry on. (${error.message})`,
    );
  }
}

function kindOf(before?: Entry, after?: Entry): Change['kind'] {
  if (!before) return 'added';
  if (!after) return 'deleted';
  return before.blob === after.blob ? 'mode' : 'modified';
}
