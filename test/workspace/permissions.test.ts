import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { isSameCode } from '../../src/engine/tree-id.ts';
import { applyUndo, planUndo, prepareUndo } from '../../src/workspace/undo.ts';
import { git, scratchRepo, writeFiles } from '../support/scratch.ts';
import { watch } from './support.ts';

const PRIVATE = { '.env': 0o600, data: 0o700, group: 0o640, key: 0o600, own: 0o700 };
const OPEN = { '.env': 0o644, data: 0o755, group: 0o666, key: 0o644, own: 0o755 };

async function watchModes(first) {
  const root = scratchRepo({ '.gitignore': '.env\ndata/\n', key: 'a', group: 'b', 'own/a': 'c' });
  writeFiles(root, { '.env': 'A=1', 'data/rows': 'd' });
  const chmod = (modes) => Object.entries(modes).map(([path, mode]) => fs.chmodSync(join(root, path), mode));
  chmod(first);
  const { workspace, start, storeDir } = await watch(root);
  return {
    root,
    workspace,
    start,
    storeDir,
    chmod,
    modes: () =>
      Object.fromEntries(Object.keys(OPEN).map((path) => [path, fs.statSync(join(root, path)).mode & 0o777])),
    remove: () => Object.keys(OPEN).map((path) => fs.rmSync(join(root, path), { recursive: true })),
    async edit(action) {
      const from = await workspace.snapshot();
      action();
      const to = await workspace.snapshot();
      return { from, to, paths: (await workspace.withIgnored.changes(from, to)).map(({ path }) => path) };
    },
    undo: async (...edits) => applyUndo(workspace, await prepareUndo(workspace, await planUndo(workspace, edits))),
  };
}

test('what was made private after it was first copied comes back private', async () => {
  const { chmod, modes, remove, edit, undo } = await watchModes(OPEN);
  expect((await edit(() => chmod(PRIVATE))).paths).toEqual([]);
  await undo(await edit(remove));
  expect(modes()).toEqual(PRIVATE);
});

test('the first snapshot of a process sees a private folder among very many', async () => {
  const root = scratchRepo(Object.fromEntries(Array.from({ length: 600 }, (_, at) => [`p${at}/a`, ''])));
  const { storeDir } = await watch(root);
  fs.chmodSync(join(root, 'p99'), 0o700);
  const { workspace } = await watch(root, { storeDir });
  expect(workspace.permissionLimit()(join(root, 'p99'))).toBe(0o700);
});

test('opening a private file or folder is a change that makes no proof stale, and is taken back', async () => {
  const { workspace, start, chmod, modes, edit, undo } = await watchModes(PRIVATE);
  const step = await edit(() => chmod(OPEN));
  expect(await workspace.withIgnored.changes(start, step.to)).toEqual([
    { path: '.env', kind: 'mode', isIgnored: true },
    { path: 'data', kind: 'mode', isIgnored: true },
    ...['group', 'key', 'own'].map((path) => ({ path, kind: 'mode' })),
  ]);
  expect(await workspace.withIgnored.diff(start, step.to, ['key'])).toBe(
    'diff --git a/key b/key\nNo longer private: group r--, others r--\n',
  );
  expect(await workspace.withIgnored.stats(start, step.to, ['key'])).toEqual([
    { path: 'key', kind: 'mode', added: 0, removed: 0 },
  ]);
  expect(isSameCode(start, step.to)).toBe(true);
  expect(await workspace.withIgnored.listFiles(step.to)).toEqual(await workspace.withIgnored.listFiles(start));
  const undone = await undo(step);
  expect([modes(), undone.to]).toEqual([PRIVATE, start]);
  expect([(await undo(undone)).to, modes()]).toEqual([step.to, OPEN]);
});

test('a folder of very many private files does not crowd out a key', async () => {
  const { root, chmod, edit } = await watchModes(PRIVATE);
  for (let at = 0; at < 600; at++) fs.writeFileSync(join(root, `data/${at}`), '', { mode: 0o600 });
  expect((await edit(() => chmod({ key: 0o644 }))).paths).toEqual(['key']);
});

test('only the named paths are closed, and what the person closed further stays so', async () => {
  const { chmod, modes, edit, undo } = await watchModes(PRIVATE);
  const step = await edit(() => chmod(OPEN));
  chmod({ group: 0o600 });
  await undo({ ...step, paths: ['group', 'key'] });
  expect(modes()).toEqual({ ...OPEN, group: 0o600, key: 0o600 });
});

test('a file that was opened and then deleted comes back as it was at the start of what is undone', async () => {
  const { root, chmod, modes, edit, undo } = await watchModes(PRIVATE);
  const edits = [await edit(() => chmod({ key: 0o644 })), await edit(() => fs.rmSync(join(root, 'key')))];
  const undone = await undo(...edits);
  expect(modes().key).toBe(0o600);
  await undo(undone);
  await undo(edits[1]);
  expect(modes().key).toBe(0o644);
});

test('a file that a formatter left private for a while has not been opened', async () => {
  const { workspace, start, chmod, edit } = await watchModes(OPEN);
  await edit(() => chmod(PRIVATE));
  expect(await workspace.withIgnored.changes(start, (await edit(() => chmod(OPEN))).to)).toEqual([]);
});

test('what was opened long ago is no change since a snapshot that recorded no rights', async () => {
  const { root, workspace, start, storeDir } = await watchModes(OPEN);
  // Earlier versions kept this list too, but put nothing of it in a snapshot.
  fs.appendFileSync(join(storeDir, 'permissions'), `\n600 ${JSON.stringify(join(root, 'key'))}`);
  expect(workspace.permissionLimit()(join(root, 'key'))).toBe(0o700);
  expect(await workspace.withIgnored.changes(start, await workspace.snapshot())).toEqual([]);
});

test('a file that was opened before a step is still open after that step is undone', async () => {
  const { root, chmod, modes, edit, undo } = await watchModes(PRIVATE);
  chmod(OPEN);
  await undo(await edit(() => writeFiles(root, { key: 'new', '.env': 'A=2' })));
  expect(modes()).toEqual(OPEN);
  expect((await edit(() => chmod({ key: 0o664 }))).paths).toEqual([]);
});

test('with a umask of 077, only ignored files and files of secrets count as opened', async () => {
  const usual = process.umask(0o077);
  onTestFinished(() => void process.umask(usual));
  const { root, chmod, edit } = await watchModes(PRIVATE);
  writeFiles(root, { id_rsa: '' });
  expect((await edit(() => chmod({ ...OPEN, id_rsa: 0o644 }))).paths).toEqual(['.env', 'data', 'id_rsa']);
});

test('an ignored symlink that has taken a private folder’s place is still copied', async () => {
  const { root, workspace, edit } = await watchModes({ 'data/rows': 0o600 });
  writeFiles(root, { '.gitignore': '.env\ndata\n' });
  const { to } = await edit(() => {
    fs.renameSync(join(root, 'data'), join(root, 'moved'));
    fs.symlinkSync('moved', join(root, 'data'));
  });
  expect(String(await workspace.withIgnored.read(to, 'data'))).toBe('moved');
});

test('an undo that fails leaves the permissions as they were', async () => {
  const { workspace, chmod, modes, edit } = await watchModes(PRIVATE);
  const plan = await planUndo(workspace, [await edit(() => chmod(OPEN))]);
  const failing = { ...workspace, snapshot: () => Promise.reject(new Error('The disk is full')) };
  await expect(applyUndo(failing, await prepareUndo(workspace, plan))).rejects.toThrow(/Nothing was undone/);
  expect(modes()).toEqual(OPEN);
});

test('no permissions are changed through a symlink that has taken a folder’s place', async () => {
  const { root, chmod, edit, undo } = await watchModes({ 'own/a': 0o600 });
  const step = await edit(() => chmod({ 'own/a': 0o644 }));
  fs.renameSync(join(root, 'own'), join(root, 'moved'));
  fs.symlinkSync('moved', join(root, 'own'));
  await undo(step);
  expect(fs.statSync(join(root, 'moved/a')).mode & 0o777).toBe(0o644);
});

test('a file that is opened in a worktree inside the project is no change to the project', async () => {
  const { root, storeDir, chmod, edit } = await watchModes(PRIVATE);
  git(root, 'worktree', 'add', '-q', 'trees/x');
  chmod({ 'trees/x/key': 0o600 });
  await watch(join(root, 'trees/x'), { storeDir });
  expect((await edit(() => chmod({ 'trees/x/key': 0o644 }))).paths).toEqual([]);
});
