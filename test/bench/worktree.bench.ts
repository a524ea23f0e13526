import { dirname, join } from 'node:path';
import { ProjectSetup } from '../../src/runtime/runs/project-setup.ts';
import { createWorktree } from '../../src/runtime/worktrees/create.ts';
import { git, writeFiles } from '../support/scratch.ts';
import type { Row } from './main.ts';
import { medians, withSampleRepo } from './sample-repo.ts';
import { sampleUser } from './sample-runs.ts';

const FILES = Number(process.env.BENCH_FILES ?? 10_000);

export default function measure(): Promise<Row[]> {
  return withSampleRepo(FILES, async (root) => {
    writeFiles(root, { '.git/info/exclude': '.env\n', '.env': 'A=1\n', '.worktreeinclude': '.env\n' });
    const setup = new ProjectSetup(sampleUser(root).store());
    const [ours, value] = await medians(
      5,
      (round) => createWorktree(setup, `Task ${round}`),
      (round) => git(root, 'worktree', 'add', '-q', join(dirname(root), `plain-${round}`)),
    );
    const name = `A worktree of ${FILES.toLocaleString('en')} files is ready, apart from set-up`;
    return [
      { name, unit: 'ms', ours, peer: { name: 'git worktree add', value }, target: '≤ 1.2×', met: ours <= 1.2 * value },
    ];
  });
}
