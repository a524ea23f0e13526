import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { joinRecords, splitRecords } from '../git.ts';
import type { Store } from './store.ts';

/** Those of `paths` that the .gitignore files in a git tree cover, and so that the tree could not have held. */
export async function ignoredInTree(store: Store, tree: string, paths: readonly string[]): Promise<string[]> {
  const ruleFiles = [...new Set(paths.flatMap(ruleFilesAbove))].filter((path) => !path.includes('\n'));
  const rules = await store.readBlobs(ruleFiles.map((path) => `${tree}:${path}`));
  const scratch = store.scratchPath();
  try {
    mkdirSync(scratch);
    for (const path of ruleFiles) {
      const text = rules.get(`${tree}:${path}`);
      if (!text) continue;
      mkdirSync(dirname(join(scratch, path)), { recursive: true });
      writeFileSync(join(scratch, path), text);
    }
    const args = ['check-ignore', '--no-index', '-z', '--stdin'];
    const input = joinRecords(paths.map((path) => `./${path}`));
    const output = await store.git(args, { cwd: scratch, env: { GIT_WORK_TREE: scratch }, input, accept: [1] });
    return splitRecords(output).map((path) => path.slice(2));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function ruleFilesAbove(path: string): string[] {
  return path.split('/').map((_, depth, segments) => [...segments.slice(0, depth), '.gitignore'].join('/'));
}
