import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isSameCode } from '../../src/engine/tree-id.ts';
import { runChanges } from '../../src/runtime/checks/ignored-changes.ts';
import { IGNORED_DATA } from '../../src/workspace/snapshot/limits.ts';
import { applyUndo, planUndo, prepareUndo } from '../../src/workspace/undo.ts';
import { git, scratchDir, scratchRepo, writeFiles } from '../support/scratch.ts';
import { watch } from './support.ts';

const RULES = '.env\ndata/\n*.sqlite\n*.local.json\nlib/\ndist/\n*.log\nenv/\n';
const MB = 2 ** 20;
const read = (root, path) => fs.readFileSync(join(root, path), 'utf8');

async function watchIgnored(files, root = scratchRepo({ '.gitignore': RULES, 'src/a.js': '' })) {
  writeFiles(root, files);
  const watched = await watch(root);
  const { workspace, start } = watched;
  const changes = async () => workspace.withIgnored.changes(start, await workspace.snapshot());
  const plan = async () =>
    planUndo(workspace, [
      { from: start, to: await workspace.snapshot(), paths: (await changes()).map(({ path }) => path) },
    ]);
  return {
    ...watched,
    plan,
    all: async () => (await changes()).map(({ kind, path }) => `${kind} ${path}`),
    revert: async () => applyUndo(workspace, await prepareUndo(workspace, await plan())),
  };
}

function sparse(root, path, bytes) {
  writeFiles(root, { [path]: path });
  fs.truncateSync(join(root, path), bytes);
}

test.each([
  ['a repository', () => scratchRepo({ '.gitignore': RULES })],
  ['a plain folder', () => scratchDir({ '.gitignore': RULES })],
  ['a subfolder', () => join(scratchRepo({ '.gitignore': RULES, 'my app/a': '' }), 'my app')],
])('ignored data in %s is seen to change and is brought back; output is not copied', async (_, make) => {
  const data = { '.env': 'KEY=1\n', 'data/up/a.png': 'png\0', 'data/build/b': 'b', 'src/dev.sqlite': 'rows\0' };
  const output = {
    'package.json': '{}',
    'dist/a.js': '',
    'node_modules/a/i.js': '',
    'env/pyvenv.cfg': '',
    'env/bin/pip': '',
  };
  const { root, workspace, start, changed, all, revert } = await watchIgnored({ ...data, ...output }, make());
  fs.rmSync(join(root, 'data'), { recursive: true });
  fs.rmSync(join(root, '.env'));
  writeFiles(root, { 'src/dev.sqlite': '', 'src/lib/add.js': '', 'dist/a.js': '1', 'env/bin/pip': '1' });
  expect(await changed()).toEqual([]);
  expect(await all()).toEqual([
    'deleted .env',
    'deleted data/build/b',
    'deleted data/up/a.png',
    'modified src/dev.sqlite',
    'added src/lib/add.js',
  ]);
  const { to } = await revert();
  expect([isSameCode(start, to), await workspace.withIgnored.changes(start, to)]).toEqual([true, []]);
  expect([...(await workspace.withIgnored.rightsChanges(start, to)).keys()]).toEqual(['.env']);
  for (const [path, text] of Object.entries(data)) expect(read(root, path)).toBe(text);
  expect(fs.statSync(join(root, '.env')).mode & 0o077).toBe(0);
  expect(await workspace.uncopied()).toEqual([]);
});

test('ignored source and settings make evidence stale, and ignored data does not', async () => {
  const { root, workspace, start } = await watchIgnored({ '.env': 'A=1', 'dev.sqlite': '1', 'src/lib/a.js': '1' });
  const holdsAfter = async (files) => {
    const before = await workspace.snapshot();
    writeFiles(root, files);
    const after = await workspace.snapshot();
    expect(after).not.toBe(before);
    return isSameCode(before, after);
  };
  expect(await holdsAfter({ 'dev.sqlite': '2', 'data/rows.json': '[]', 'lib/built.js': '' })).toBe(true);
  expect(await holdsAfter({ '.env': 'A=2' })).toBe(false);
  expect(await holdsAfter({ 'src/lib/a.js': '2' })).toBe(false);
  expect(isSameCode(start.split('~')[0], await workspace.snapshot())).toBe(true);
});

test('each of many quick edits of one size is copied', async () => {
  const { root, workspace } = await watchIgnored({ '.env': '100' });
  for (let count = 101; count < 115; count++) {
    writeFiles(root, { '.env': `${count}` });
    expect(String(await workspace.withIgnored.read(await workspace.snapshot(), '.env'))).toBe(`${count}`);
  }
});

test('a diff names the settings that changed, and none of their secrets', async () => {
  const settings = (key, port) => `{\n  "weatherKey": "${key}",\n  "port": ${port}\n}\n`;
  const { root, workspace, start } = await watchIgnored({
    '.env': 'MODE=plum\nDB=pear\nbare-quince\n',
    'a.local.json': settings('apple', 80),
    'dev.sqlite': 'grape\0',
  });
  writeFiles(root, { '.env': 'MODE=plum\nDB=peach\n', 'a.local.json': settings('mango', 81), 'dev.sqlite': '' });
  const now = await workspace.snapshot();
  const diff = await workspace.withIgnored.diff(start, now);
  expect(diff).not.toMatch(/plum|pear|peach|quince|apple|mango|grape/);
  for (const part of ['-DB=[redacted]', '+DB=[redacted]', '+  "port": 81', '6 bytes before, 0 bytes now'])
    expect(diff).toContain(part);
  expect((await workspace.withIgnored.stats(start, now))[0]).toMatchObject({ path: '.env', added: 1, removed: 2 });
});

test('a file that a new rule ignores, or that is no longer ignored, keeps its history', async () => {
  const { root, all, revert } = await watchIgnored({ 'notes.txt': 'mine', 'kept.txt': 'mine', 'a.sqlite': 'rows' });
  writeFiles(root, { '.gitignore': '*.txt\n', 'notes.txt': 'lost', 'a.sqlite': 'lost' });
  expect(await all()).toEqual(['modified .gitignore', 'added a.sqlite', 'modified notes.txt']);
  await revert();
  expect(['notes.txt', 'kept.txt', 'a.sqlite'].map((path) => read(root, path))).toEqual(['mine', 'mine', 'rows']);
});

test('ignored files in a submodule are covered', async () => {
  const root = scratchRepo();
  git(root, '-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', scratchRepo({ '.gitignore': '.env' }), 'sub');
  const { all } = await watchIgnored({ 'sub/.env': 'A=1' }, root);
  writeFiles(root, { 'sub/.env': 'A=2' });
  expect(await all()).toEqual(['modified sub/.env']);
});

test('what is left of a folder that was too large to copy is never taken for new, and never deleted', async () => {
  const root = scratchRepo({ '.gitignore': RULES });
  for (let at = 0; at < 5; at++) sparse(root, `data/${at}.bin`, 30 * MB);
  sparse(root, 'big.sqlite', 40 * MB);
  const { workspace, all, plan, revert } = await watchIgnored({ '.env': 'A=1', 'data/small': 'mine' }, root);
  expect((await workspace.uncopied()).sort()).toEqual([join(root, 'big.sqlite'), join(root, 'data')]);
  for (let at = 0; at < 5; at++) fs.rmSync(join(root, `data/${at}.bin`));
  writeFiles(root, { '.env': '', 'big.sqlite': '' });
  expect(await all()).toEqual(['modified .env', 'modified big.sqlite', 'modified data']);
  expect(await plan()).toMatchObject({ conflicts: [], uncopied: ['big.sqlite', 'data'] });
  await revert();
  expect([read(root, '.env'), read(root, 'data/small')]).toEqual(['A=1', 'mine']);
});

test('a file stays covered when its folder outgrows the limit', async () => {
  const { root, all, revert } = await watchIgnored({ 'data/a': 'mine', 'data/b': 'mine' });
  for (let at = 0; at <= IGNORED_DATA.files; at++) fs.writeFileSync(join(root, `data/new${at}`), '');
  writeFiles(root, { 'data/a': 'lost' });
  expect(await all()).toEqual(['modified data/a']);
  await revert();
  expect(read(root, 'data/a')).toBe('mine');
});

test('untracked media past the limit is watched without being read', async () => {
  const root = join(scratchRepo({ 'app/a': '' }), 'app');
  for (let at = 0; at < 8; at++) sparse(root, `media/${at}.mp4`, (28 + at / 2) * MB);
  sparse(root, 'media/film.mp4', 5000 * MB);
  const { workspace, start, changed } = await watch(root);
  const uncopied = [4, 5, 6, 7, 'film'].map((name) => join(root, `media/${name}.mp4`));
  expect((await workspace.uncopied()).sort()).toEqual(uncopied);
  writeFiles(root, { b: '' });
  expect(await changed()).toEqual(['added b']);
  expect((await workspace.uncopied()).sort()).toEqual(uncopied);
  expect((await workspace.read(start, 'media/0.mp4')).length).toBe(28 * MB);
  fs.appendFileSync(join(root, 'media/film.mp4'), 'x');
  fs.rmSync(join(root, 'media/7.mp4'));
  expect(await changed()).toEqual(['added b', 'deleted media/7.mp4', 'modified media/film.mp4']);
});

test.each(['trees/x', 'data/x', '.claude/worktrees/x'])('a worktree at %s is no part of the snapshot', async (path) => {
  const { root, all } = await watchIgnored({});
  git(root, 'worktree', 'add', '-q', path);
  writeFiles(root, { [`${path}/work.txt`]: '', [`${path}/.env`]: '' });
  expect(await all()).toEqual([]);
});

test("the sandbox's placeholder files are no change", async () => {
  const { root, all } = await watchIgnored({});
  for (const name of ['.bashrc', '.mcp.json', '.env']) fs.writeFileSync(join(root, name), '', { mode: 0o444 });
  writeFiles(root, { '.gitkeep': '' });
  expect(await all()).toEqual(['added .gitkeep']);
});

test('new and ignored files are told apart in new folders, beside each other, and when there are very many', async () => {
  const { root, workspace, start } = await watchIgnored({ 'src/keep.sqlite': '' });
  const ignoredOf = async () =>
    (await workspace.withIgnored.changes(start, await workspace.snapshot())).map(({ path, isIgnored }) => [
      path,
      !!isIgnored,
    ]);
  writeFiles(root, {
    'new/a.js': '',
    'new/deep/b.sqlite': '',
    'only/c.sqlite': '',
    'src/d.js': '',
    'src/e.sqlite': '',
  });
  const expected = ['new/a.js', 'new/deep/b.sqlite', 'only/c.sqlite', 'src/d.js', 'src/e.sqlite'];
  for (const _ of [1, 2]) expect(await ignoredOf()).toEqual(expected.map((path) => [path, path.endsWith('.sqlite')]));
  for (let at = 0; at < 600; at++) writeFiles(root, { [`src/x${at}.sqlite`]: '' });
  writeFiles(root, { 'only/f.js': '' });
  const all = await ignoredOf();
  expect([all.length, all.filter(([path, isIgnored]) => isIgnored !== path.endsWith('.sqlite'))]).toEqual([606, []]);
});

test('a tracked file that is too large to copy is fenced while it has uncommitted edits', async () => {
  const root = scratchRepo();
  sparse(root, 'big [1].bin', 33 * MB);
  git(root, 'add', '.');
  git(root, 'commit', '-qm', 'Add');
  const { workspace } = await watch(root);
  expect(await workspace.uncopied()).toEqual([]);
  fs.appendFileSync(join(root, 'big [1].bin'), 'mine');
  for (const other of ['a', 'b']) {
    writeFiles(root, { [other]: '' });
    await workspace.snapshot();
    expect(await workspace.uncopied()).toEqual([join(root, 'big [1].bin')]);
  }
  git(root, 'commit', '-qam', 'Edit');
  expect(await workspace.uncopied()).toEqual([]);
});

test('logs, IDE settings and data of any extension come back, and only a loss of data or settings is asked about', async () => {
  const root = scratchRepo({ '.gitignore': 'logs/\n.idea/\nuploads/\n*.obj\n*.map\n*.log\n' });
  const asked = ['.idea/misc.xml', 'uploads/a.log', 'uploads/b.map', 'uploads/c.so'];
  const paths = [...asked, '.idea/workspace.xml', 'logs/a.log', 'models/ship.obj', 'world.map', 'x.log'].sort();
  const { workspace, start, revert } = await watchIgnored(Object.fromEntries(paths.map((path) => [path, path])), root);
  const handle = { workspace, run: { knownWrites: [] }, store: { project: { runsDir: scratchDir() } } };
  const changes = async () => runChanges(handle, start, await workspace.snapshot());
  const gated = async () => (await changes()).flatMap(({ path, isRoutine }) => (isRoutine ? [] : path));
  for (const path of paths.filter((path) => /\.log$|\.idea/.test(path))) fs.appendFileSync(join(root, path), 'more');
  expect(await gated()).toEqual([]);
  for (const path of paths) fs.rmSync(join(root, path));
  expect((await changes()).map(({ path }) => path)).toEqual(paths);
  expect(await gated()).toEqual(asked);
  await revert();
  expect(paths.map((path) => read(root, path))).toEqual(paths);
});

test('a restore opens no file or folder to more people than before', async () => {
  const root = scratchRepo({ '.gitignore': RULES, diary: 'a', replaced: 'b', 'own/a': 'c', open: 'd' });
  writeFiles(root, { 'data/rows': 'e' });
  const modes = { diary: 0o600, replaced: 0o600, own: 0o700, 'data/rows': 0o600 };
  for (const [path, mode] of Object.entries(modes)) fs.chmodSync(join(root, path), mode);
  const modesNow = () => [...Object.keys(modes), 'open'].map((path) => fs.statSync(join(root, path)).mode);
  const before = modesNow();
  const { revert } = await watchIgnored({}, root);
  for (const path of [...Object.keys(modes), 'open']) fs.rmSync(join(root, path), { recursive: true });
  writeFiles(root, { replaced: 'new' });
  await revert();
  expect(modesNow()).toEqual(before);
});

test.each(['dev.sqlite', 'src/a.js'])(
  '%s comes back after it outgrew the limit, and that can be undone',
  async (path) => {
    const { root, workspace, revert } = await watchIgnored({ [path]: 'mine' });
    sparse(root, path, 33 * MB);
    const edit = await revert();
    expect(read(root, path)).toBe('mine');
    await applyUndo(workspace, await prepareUndo(workspace, await planUndo(workspace, [edit])));
    expect(fs.statSync(join(root, path)).size).toBe(33 * MB);
  },
);

test("a person's file in a Python environment is data", async () => {
  const { root, all } = await watchIgnored({ 'env/pyvenv.cfg': '', 'env/lib/a.py': '', 'env/thesis.py': 'mine' });
  fs.rmSync(join(root, 'env'), { recursive: true });
  expect(await all()).toEqual(['deleted env/thesis.py']);
});

test.skipIf(process.platform !== 'linux')('a folder that holds a name which is not UTF-8 is fenced', async () => {
  const root = scratchRepo({ '.gitignore': RULES });
  writeFiles(root, { 'data/a': '' });
  fs.writeFileSync(Buffer.from(`${root}/data/café`, 'latin1'), 'mine');
  expect(await (await watch(root)).workspace.uncopied()).toEqual([join(root, 'data')]);
});
