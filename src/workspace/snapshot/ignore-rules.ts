import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { foldersAbove, withTempDir } from '../disk.ts';
import { joinRecords, splitRecords } from '../git.ts';
import type { Store } from './store.ts';

/** Those of `paths` that the .gitignore files in a git tree cover, and so that the tree could not have held. */
export async function ignoredInTree(store: Store, tree: string, paths: readonly string[]): Promise<string[]> {
  const folders = [...new Set(paths.flatMap(foldersAbove))].filter((folder) => !folder.includes('\n'));
  const ruleFiles = ['.gitignore', ...folders.map((folder) => `${folder}/.gitignore`)];
  const rules = await store.readBlobs(ruleFiles.map((path) => `${tree}:${path}`));
  if (rules.size === 0) return [];
  return withTempDir(async (cwd) => {
    for (const [name, text] of rules) {
      const file = join(cwd, name.slice(tree.length + 1));
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text);
    }
    const input = joinRecords(paths.map((path) => `./${path}`));
    const args = ['check-ignore', '--no-index', '-z', '--stdin'];
    const output = await store.git(args, { cwd, env: { GIT_WORK_TREE: cwd }, input, accept: [1] });
    return splitRecords(output).map((path) => path.slice(2));
  });
}
