import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { openWorkspace } from '../../src/workspace/workspace.ts';
import { git, writeFiles } from '../support/scratch.ts';

export const samplePath = (number) => `src/p${Math.floor(number / 500)}/m${Math.floor(number / 20)}/f${number}.ts`;

/** Runs `use` on a packed repository of that many files, as a clone would leave it. */
export async function withSampleRepo(count, use) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'steplamp-bench-')));
  const root = join(dir, 'project');
  try {
    for (let number = 0; number < count; number++) {
      writeFiles(root, { [samplePath(number)]: `export const value${number} = ${number};\n`.repeat(20) });
    }
    // Git rereads every file that is as new as its index.
    await setTimeout(1100);
    git(root, 'init', '-q');
    git(root, 'config', 'user.name', 'bench');
    git(root, 'config', 'user.email', 'bench@example.com');
    git(root, 'config', 'gc.auto', '0');
    git(root, 'add', '-A');
    git(root, 'commit', '-qm', 'Start');
    git(root, 'repack', '-adq', '--window=0');
    return await use(root, openWorkspace({ root, storeDir: join(dir, 'store') }));
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** The median time of each task, in ms. They take turns, so that noise falls on all alike. */
export async function medians(rounds, ...tasks) {
  const times = tasks.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [at, task] of tasks.entries()) {
      const start = performance.now();
      await task(round);
      times[at].push(performance.now() - start);
    }
  }
  return times.map((list) => list.sort((a, b) => a - b)[Math.floor(rounds / 2)]);
}
