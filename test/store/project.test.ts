import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProject } from '../../src/store/project.ts';
import { git, scratchDir, scratchRepo } from '../support/scratch.ts';

test('state in the home folder does not claim the folders below it', () => {
  const HOME = scratchDir({
    '.steplamp/runs/.gitignore': '*',
    'notes/a': '',
    'app/.steplamp/config.yaml': '',
    'app/src/a': '',
  });
  const roots = ['', 'notes', 'app/src'].map((dir) => findProject(join(HOME, dir), { HOME }).root);
  expect(roots).toEqual([HOME, join(HOME, 'notes'), join(HOME, 'app')]);
});

test('a worktree is a root of its own, even of a repository under modules/, and a submodule is not', () => {
  const main = join(scratchDir(), 'modules/shop');
  git(scratchDir(), 'clone', '-q', scratchRepo({ a: '' }), main);
  git(main, '-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', scratchRepo({ b: '' }), 'sub');
  git(main, 'worktree', 'add', '-q', 'trees/fix');
  const [inMain, inWorktree] = ['sub', 'trees/fix'].map((dir) => findProject(join(main, dir), {}));
  expect(inMain.root).toBe(main);
  expect(inWorktree).toMatchObject({ root: join(main, 'trees/fix'), mainRoot: main, runsDir: inMain.runsDir });
});
