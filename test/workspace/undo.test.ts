import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyUndo, planUndo, prepareUndo } from '../../src/workspace/undo.ts';
import { git, scratchDir, scratchRepo, writeFiles } from '../support/scratch.ts';
import { watch } from './support.ts';

const LINES = '1\n2\n3\n4\n5\n6\n7\n';
const read = (root, path) => fs.readFileSync(join(root, path), 'utf8');
const apply = async (workspace, plan) => applyUndo(workspace, await prepareUndo(workspace, plan));
const undo = async (workspace, ...edits) => apply(workspace, await planUndo(workspace, edits));

test("leaves the person's files, index and HEAD, and can be undone", async () => {
  const root = scratchRepo({ 'staged.txt': '', 'unstaged.txt': '', 'old.txt': 'old', 'code.txt': LINES });
  writeFiles(root, { 'staged.txt': 'mine', 'unstaged.txt': 'mine', 'untracked.txt': 'mine' });
  git(root, 'add', 'staged.txt');
  const { workspace, edit, start } = await watch(root);
  const personsGit = () => [fs.readFileSync(join(root, '.git/index')), git(root, 'rev-parse', 'HEAD')];
  const before = personsGit();
  const step = await edit(() => {
    writeFiles(root, { 'code.txt': 'new', 'deep/er/new.txt': 'new' });
    fs.rmSync(join(root, 'old.txt'));
  });

  const plan = await planUndo(workspace, [step]);
  expect(plan.files).toEqual([
    { path: 'code.txt', effect: 'restore' },
    { path: 'deep/er/new.txt', effect: 'delete' },
    { path: 'old.txt', effect: 'recreate' },
  ]);
  const undone = await apply(workspace, plan);
  expect([undone.to, fs.existsSync(join(root, 'deep'))]).toEqual([start, false]);
  expect((await undo(workspace, undone)).to).toBe(step.to);
  expect(personsGit()).toEqual(before);
});

test.each(['\n', '\r\n'])('keeps edits that the person made between and after the steps (%j)', async (end) => {
  const text = (words) => words.replaceAll(' ', end);
  const { root, workspace, edit } = await watch(
    scratchRepo({ '.gitattributes': '* text=auto', a: text('1 2 3 4 5 6 7 ') }),
  );
  const first = await edit({ a: text('A 2 3 4 5 6 7 ') });
  writeFiles(root, { a: text('A 2 me 4 5 6 7 ') });
  const second = await edit({ a: text('A 2 me 4 B 6 7 ') });
  writeFiles(root, { a: text('A 2 me 4 B 6 too ') });
  await undo(workspace, first, second);
  expect(read(root, 'a')).toBe(text('1 2 me 4 5 6 too '));
});

test('undoes only the paths that it is given', async () => {
  const { root, workspace, edit } = await watch(scratchDir());
  await undo(workspace, { ...(await edit({ ours: '', theirs: '' })), paths: ['ours'] });
  expect(fs.readdirSync(root)).toEqual(['theirs']);
});

test('a conflict, or a disk that moved, changes nothing', async () => {
  const { root, workspace, edit } = await watch(scratchRepo({ a: LINES, b: '', bin: 'x\0' }));
  const step = await edit({ a: LINES.replace('2', 'ours'), b: 'ours', bin: 'y\0', added: 'ours' });
  const clean = await planUndo(workspace, [step]);
  writeFiles(root, { a: LINES.replace('2', 'mine'), bin: 'z\0', added: 'mine' });
  const tree = await workspace.snapshot();
  expect((await planUndo(workspace, [step])).conflicts).toEqual(['a', 'added', 'bin']);
  await expect(undo(workspace, step)).rejects.toThrow(/Nothing was undone: a, added, bin/);
  await expect(apply(workspace, clean)).rejects.toThrow(/changed after the preview/);
  expect(await workspace.snapshot()).toBe(tree);
});

test('never deletes a file that only came out from under an ignore rule', async () => {
  const root = scratchRepo({ '.gitignore': '.env\nsecrets/\n' });
  writeFiles(root, { '.env': 'mine', 'secrets/key': 'mine' });
  const { workspace, edit, start } = await watch(root);
  expect((await undo(workspace, await edit({ '.gitignore': '' }))).to).toBe(start);
  expect([read(root, '.env'), read(root, 'secrets/key')]).toEqual(['mine', 'mine']);
});

test.skipIf(process.platform !== 'linux')('a name that is not UTF-8 is a conflict, not a silent miss', async () => {
  const root = scratchRepo();
  const { workspace, edit } = await watch(root);
  const step = await edit(() => fs.writeFileSync(Buffer.from(`${root}/\xff.md`, 'latin1'), 'x'));
  expect((await planUndo(workspace, [step])).conflicts).toEqual(['\uFFFD.md']);
});

test('does not write through a symlink, or over a folder that holds other files', async () => {
  const outside = scratchDir({ linked: 'old' });
  const root = scratchRepo({ 'dir/a': 'a', file: 'f' });
  fs.symlinkSync(join(outside, 'linked'), join(root, 'link'));
  const { workspace, edit } = await watch(root);
  const step = await edit(() => {
    for (const path of ['dir', 'file']) fs.rmSync(join(root, path), { recursive: true });
    writeFiles(root, { link: 'new' });
  });
  fs.symlinkSync(outside, join(root, 'dir'));
  writeFiles(root, { 'file/mine': '' });
  const { files, conflicts } = await planUndo(workspace, [step]);
  expect([files, conflicts]).toEqual([[], [expect.stringMatching(/^\.\..*linked$/), 'dir/a', 'file']]);
});

test("keeps a file's permissions, and restores a sibling", async () => {
  const parent = scratchDir({ 'app/private': 'old', 'lib/a': 'old' });
  fs.chmodSync(join(parent, 'app/private'), 0o600);
  const { workspace, edit, start } = await watch(join(parent, 'app'), { siblings: ['../lib'] });
  expect((await undo(workspace, await edit({ private: 'new', '../lib/a': 'new', '../lib/b/c': '' }))).to).toBe(start);
  expect(fs.statSync(join(parent, 'app/private')).mode & 0o777).toBe(0o600);
});

test('a failure part of the way puts everything back', async () => {
  const { root, workspace, start } = await watch(scratchDir({ a: 'old', b: 'old' }));
  const [old, fresh] = ['old', 'new'].map((text) => ({ mode: 'file', content: Buffer.from(text) }));
  const swaps = new Map([
    ['a', { found: old, wanted: fresh }],
    ['b', { found: old }],
    ['c/d', { wanted: fresh }],
    ['n'.repeat(300), { wanted: fresh }],
  ]);
  await expect(applyUndo(workspace, { from: start, swaps })).rejects.toThrow(/Nothing was undone.*ENAMETOOLONG/);
  expect([fs.readdirSync(root), read(root, 'a')]).toEqual([['a', 'b'], 'old']);
});

test('any mix of files, folders, links and modes is taken back exactly, and forward again', async () => {
  const { root, workspace, edit } = await watch(scratchRepo());
  const entry = fc.tuple(
    fc.constantFrom('a', 'a/b', 'a/b/c', 'd', 'd/e'),
    fc.constantFrom('text', 'bin\0', 'link', 'exec'),
  );
  const layOut = (entries) => () => {
    for (const top of ['a', 'd']) fs.rmSync(join(root, top), { recursive: true, force: true });
    for (const [path, kind] of entries) {
      writeFiles(root, { [path]: kind === 'exec' ? 'text' : kind });
      if (kind === 'exec') fs.chmodSync(join(root, path), 0o755);
      if (kind !== 'link') continue;
      fs.rmSync(join(root, path));
      fs.symlinkSync('nowhere', join(root, path));
    }
  };
  const layout = fc.uniqueArray(entry, { selector: ([path]) => path[0] });
  const property = fc.asyncProperty(layout, layout, async (first, second) => {
    const edits = [await edit(layOut(first)), await edit(layOut(second))];
    const undone = await undo(workspace, ...edits);
    expect(undone.to).toBe(edits[0].from);
    expect((await undo(workspace, undone)).to).toBe(edits[1].to);
  });
  await fc.assert(property, { seed: 7, numRuns: 40 });
});
