import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isSameCode } from '../../src/engine/tree-id.ts';
import { reversed, writeFiles as writeSwaps } from '../../src/workspace/undo/write-files.ts';
import { applyUndo, planUndo, prepareUndo } from '../../src/workspace/undo.ts';
import { listDisk, scratchDir, scratchRepo, writeFiles } from '../support/scratch.ts';
import { watch } from './support.ts';

const undo = async (workspace, ...edits) =>
  applyUndo(workspace, await prepareUndo(workspace, await planUndo(workspace, edits)));
const remove = (root, ...paths) => {
  for (const path of paths) fs.rmSync(join(root, path), { recursive: true, force: true });
};

/** A path that ends in `/` is a folder. One that a file is in the way of is passed over. */
function layOut(root, paths) {
  for (const path of paths) {
    try {
      if (path.endsWith('/')) fs.mkdirSync(join(root, path), { recursive: true });
      else writeFiles(root, { [path]: 'text' });
    } catch (error) {
      if (!['EEXIST', 'ENOTDIR', 'EISDIR'].includes(error.code)) throw error;
    }
  }
}

/** An edit as a step records it, with ignored files and empty folders. */
async function stepOf(workspace, action) {
  const from = await workspace.snapshot();
  action();
  const to = await workspace.snapshot();
  const { changes, emptyFolderChanges } = workspace.withIgnored;
  const isFilled = ({ path, kind }) => kind === 'deleted' && fs.existsSync(join(workspace.root, path));
  const folders = (await emptyFolderChanges(from, to)).filter((change) => !isFilled(change));
  const paths = [...(await changes(from, to)), ...folders].map(({ path }) => path);
  return { from, to, paths };
}

test('an empty folder is no change, and makes no proof stale', async () => {
  const { root, workspace, start } = await watch(scratchRepo({ a: '' }));
  layOut(root, ['uploads/']);
  const now = await workspace.snapshot();
  const { changes, diff, listFiles } = workspace.withIgnored;
  expect([await changes(start, now), await diff(start, now), await listFiles(now)]).toEqual([[], '', ['a']]);
  expect(isSameCode(start, now)).toBe(true);
});

test('a second look at the same disk finds the same empty folders', async () => {
  const { root, workspace } = await watch(scratchRepo({ a: '' }));
  layOut(root, ['.yarn/releases/yarn.cjs', '.yarn/plugins/', 'app/main.js', 'app/uploads/']);
  expect(await workspace.snapshot()).toBe(await workspace.snapshot());
});

test('a private folder comes back private, also one that held only a running server’s file', async () => {
  const root = scratchRepo({ '.gitignore': 'tmp/\n' });
  layOut(root, ['keys/', 'tmp/pids/server.pid']);
  fs.chmodSync(join(root, 'keys'), 0o700);
  const before = listDisk(root);
  const { workspace } = await watch(root);
  await undo(workspace, await stepOf(workspace, () => remove(root, 'keys', 'tmp')));
  expect(listDisk(root)).toEqual(before.filter((line) => !line.includes('server.pid')));
  expect(listDisk(root)).toContain('keys/ 700');
});

test('a revert of files takes the empty folders among them, and no others', async () => {
  const root = scratchRepo({ 'old/a': '' });
  layOut(root, ['old/deep/empty/', 'filled/', 'other/']);
  const { workspace, edit } = await watch(root);
  const step = await edit(() => {
    remove(root, 'old', 'other');
    layOut(root, ['new/a', 'new/deep/empty/', 'filled/a', 'mine/']);
  });
  await undo(workspace, step);
  const names = listDisk(root).map((line) => line.split(' ')[0]);
  expect(names).toEqual(['filled/', 'mine/', 'old/', 'old/a', 'old/deep/', 'old/deep/empty/']);
});

test('what the person has since put in a folder, or in its place, stays', async () => {
  const root = scratchRepo();
  layOut(root, ['replaced/', 'linked/in/', 'dropped/']);
  const { workspace } = await watch(root);
  const step = await stepOf(workspace, () => {
    remove(root, 'replaced', 'linked');
    layOut(root, ['made/', 'dropped/a']);
  });
  const outside = scratchDir();
  remove(root, 'dropped');
  layOut(root, ['replaced', 'made/mine/']);
  fs.symlinkSync(outside, join(root, 'linked'));
  const before = listDisk(root);
  await undo(workspace, step);
  expect([listDisk(root), listDisk(outside)]).toEqual([before, []]);
});

test.each([
  ['a repository', () => scratchRepo({ '.gitignore': '/data/\n' })],
  ['a subfolder', () => join(scratchRepo({ 'app/.gitignore': '/data/\n' }), 'app')],
  ['a plain folder', () => scratchDir()],
])('in %s, any mix of files and empty folders goes back exactly, and forward again', async (_, make) => {
  const { root, workspace } = await watch(make());
  const path = fc
    .tuple(fc.constantFrom('a', 'data'), fc.constantFrom('', '/b', '/b/c', '/d'), fc.constantFrom('', '/', '/'))
    .map((parts) => parts.join(''));
  const change = fc.tuple(fc.array(path, { maxLength: 2 }), fc.array(path, { maxLength: 3 }));
  const act =
    ([deleted, made]) =>
    () => {
      remove(root, ...deleted.map((each) => join(each, '.')).filter((each) => fs.existsSync(join(root, each))));
      layOut(root, made);
    };
  const property = fc.asyncProperty(change, change, async (first, second) => {
    const before = listDisk(root);
    const steps = [await stepOf(workspace, act(first)), await stepOf(workspace, act(second))];
    const after = listDisk(root);
    // A second look must agree with the first, or a step would be blamed for what was there before.
    expect(await workspace.snapshot()).toBe(steps[1].to);
    const { swaps } = await planUndo(workspace, steps);
    for (const each of [swaps, reversed(swaps)]) writeSwaps(workspace, each);
    expect(listDisk(root)).toEqual(after);
    const undone = await undo(workspace, ...steps);
    expect([listDisk(root), undone.to]).toEqual([before, steps[0].from]);
    await undo(workspace, undone);
    expect(listDisk(root)).toEqual(after);
  });
  await fc.assert(property, { seed: 7, numRuns: 12, endOnFailure: true });
});
