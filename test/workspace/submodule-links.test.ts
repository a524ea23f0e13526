import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { applyUndo, planUndo, prepareUndo } from '../../src/workspace/undo.ts';
import { git, listDisk, scratchDir, scratchRepo, writeFiles } from '../support/scratch.ts';
import { watch } from './support.ts';

const submodule = (root, ...args) => git(root, '-c', 'protocol.file.allow=always', 'submodule', '-q', ...args);
const undo = async (workspace, edit) =>
  applyUndo(workspace, await prepareUndo(workspace, await planUndo(workspace, [edit])));
const remove = (root, path) => () => fs.rmSync(join(root, path), { recursive: true });
const links = (root) => ['app/lib/.git', 'app/lib/deep/.git'].map((path) => fs.readFileSync(join(root, path), 'utf8'));

function withSubmodules() {
  const [root, library] = [scratchRepo({ 'app/a': '' }), scratchRepo({ 'src/lib.c': 'lib' })];
  submodule(library, 'add', scratchRepo({ 'deep.c': 'deep' }), 'deep');
  git(library, 'commit', '-qm', 'Add deep');
  submodule(root, 'add', '--name', 'the lib.v2', library, 'app/lib');
  submodule(root, 'update', '--init', '--recursive');
  git(root, 'commit', '-qm', 'Add lib');
  return root;
}

function inWorktree(main) {
  const root = join(scratchDir(), 'tree');
  git(main, 'worktree', 'add', '-q', root);
  submodule(root, 'update', '--init', '--recursive');
  return root;
}

test.each([
  ['a repository', withSubmodules, '.'],
  ['a subfolder', withSubmodules, 'app'],
  ['a worktree', () => inWorktree(withSubmodules()), '.'],
])('in %s, a deleted submodule and the one inside it come back linked, and go again', async (_, make, folder) => {
  const root = make();
  const before = [links(root), git(root, 'submodule', 'status', '--recursive'), ''];
  const { workspace, edit, start } = await watch(join(root, folder));
  const undone = await undo(workspace, await edit(remove(root, 'app/lib')));
  expect([links(root), git(root, 'submodule', 'status', '--recursive'), git(root, 'status', '-s')]).toEqual(before);
  expect(undone.to).toBe(start);
  await undo(workspace, undone);
  expect(fs.existsSync(join(root, 'app/lib'))).toBe(false);
});

test.each([
  ['git rm', (root) => git(root, 'rm', '-q', 'app/lib')],
  ['git submodule deinit', (root) => submodule(root, 'deinit', '-f', 'app/lib')],
])('a submodule comes back linked after %s', async (_, action) => {
  const root = withSubmodules();
  const before = [links(root), git(join(root, 'app/lib'), 'rev-parse', 'HEAD'), ''];
  const { workspace, edit } = await watch(root);
  await undo(workspace, await edit(() => action(root)));
  const inLibrary = (...args) => git(join(root, 'app/lib'), ...args);
  expect([links(root), inLibrary('rev-parse', 'HEAD'), inLibrary('status', '-s')]).toEqual(before);
});

test('taking back the first checkout of a submodule leaves its empty folder, as in a fresh clone', async () => {
  const root = join(scratchDir(), 'clone');
  git(withSubmodules(), 'clone', '-q', '.', root);
  const { workspace, edit } = await watch(root);
  for (const flags of [[], ['--recursive']]) {
    const before = listDisk(root);
    const step = await edit(() => submodule(root, 'update', '--init', ...flags));
    const after = listDisk(root);
    expect(fs.readFileSync(join(root, 'app/lib/src/lib.c'), 'utf8')).toBe('lib');
    const undone = await undo(workspace, step);
    expect([listDisk(root), git(root, 'status', '-s')]).toEqual([before, '']);
    await undo(workspace, undone);
    expect([listDisk(root), git(root, 'status', '-s')]).toEqual([after, '']);
    await undo(workspace, step);
  }
});

test('a new submodule goes with its link, unless a file of the person’s stays in it', async () => {
  const { root, workspace, edit } = await watch(scratchRepo({ a: '' }));
  const step = await edit(() => submodule(root, 'add', scratchRepo({ b: '' }), 'lib'));
  const undone = await undo(workspace, step);
  expect(fs.existsSync(join(root, 'lib'))).toBe(false);
  await undo(workspace, undone);
  writeFiles(root, { 'lib/mine': '' });
  await undo(workspace, step);
  expect(fs.readdirSync(join(root, 'lib'))).toEqual(['.git', 'mine']);
});

test.each([
  ['is a submodule no longer', ''],
  ['has no git folder', '[submodule "other"]\npath = app/lib\n'],
  ['names a git folder outside the modules', '[submodule ".."]\npath = app/lib\n'],
  ['is in a damaged .gitmodules', '[submodule "the lib.v2'],
])('a folder that %s gets no link', async (_, gitmodules) => {
  const root = withSubmodules();
  writeFiles(root, { '.gitmodules': gitmodules });
  const { workspace, edit } = await watch(root);
  await undo(workspace, await edit(remove(root, 'app/lib')));
  expect(fs.readdirSync(join(root, 'app/lib'))).toEqual(['.gitmodules', 'deep', 'src']);
});
