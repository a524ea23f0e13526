import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { commitFiles } from '../../src/workspace/commit/commit.ts';
import { foreignHunks } from '../../src/workspace/commit/foreign-hunks.ts';
import { readVersion } from '../../src/workspace/file-version.ts';
import { addHook, committed } from '../support/delivery.ts';
import { git, scratchDir, scratchRepo, writeFiles } from '../support/scratch.ts';
import { watch } from './support.ts';

const LINES = '1\n2\n3\n4\n5\n';
const commitPaths = ({ root }, paths, message) =>
  commitFiles(root, new Map(paths.map((path) => [path, readVersion(join(root, path))])), message);

beforeAll(() => {
  vi.stubEnv('GIT_CONFIG_GLOBAL', '/dev/null');
});
afterAll(() => {
  vi.unstubAllEnvs();
});

test("commits only the given paths, and leaves the person's staged work staged", async () => {
  const { root, workspace } = await watch(scratchRepo({ a: '', gone: 'x', mine: '', '.gitignore': 'ignored' }));
  writeFiles(root, { a: 'new', '[n]': '', n: '', mine: 'staged', ignored: '' });
  rmSync(join(root, 'gone'));
  git(root, 'add', 'mine');
  const result = await commitPaths(workspace, ['a', '[n]', 'gone', 'never'], '-n $(Step) #1');
  expect(result).toMatchObject({ id: git(root, 'rev-parse', 'HEAD'), isAltered: false });
  expect(committed(root)).toEqual(['-n $(Step) #1', 'A\t[n]', 'M\ta', 'D\tgone']);
  expect(git(root, 'status', '--porcelain')).toBe('M  mine\n?? n');
  expect(await commitPaths(workspace, ['a'], 'Again')).toBeUndefined();
});

test('makes a first commit from a subfolder, and none outside git', async () => {
  const top = scratchRepo();
  git(top, 'update-ref', '-d', 'HEAD');
  writeFiles(top, { 'app/a': '', other: '' });
  await commitPaths((await watch(join(top, 'app'))).workspace, ['a'], 'First');
  expect(committed(top)).toEqual(['First', 'A\tapp/a']);
  expect(await commitPaths((await watch(scratchDir({ a: '' }))).workspace, ['a'], 'None')).toBeUndefined();
});

test('commits a rename that is already staged', async () => {
  const { root, workspace } = await watch(scratchRepo({ old: LINES }));
  git(root, 'mv', 'old', 'new');
  await commitPaths(workspace, ['old', 'new'], 'Move');
  expect([committed(root), git(root, 'status', '--porcelain')]).toEqual([['Move', 'A\tnew', 'D\told'], '']);
});

test('says when a hook changed the commit', async () => {
  const { root, workspace } = await watch(scratchRepo({ a: '' }));
  addHook(root, 'pre-commit', 'echo formatted > a; git add a');
  writeFiles(root, { a: 'new' });
  expect(await commitPaths(workspace, ['a'], 'Step')).toMatchObject({ isAltered: true });
  expect([git(root, 'show', 'HEAD:a'), git(root, 'status', '--porcelain')]).toEqual(['formatted', '']);
});

test('a hook that rejects is quoted, and leaves the index as it was', async () => {
  const { root, workspace } = await watch(scratchRepo({ a: '' }));
  addHook(root, 'pre-commit', 'echo lint is unhappy; exit 1');
  writeFiles(root, { a: 'new', b: '' });
  await expect(commitPaths(workspace, ['a', 'b'], 'Step')).rejects.toThrow(/lint is unhappy/);
  expect(git(root, 'status', '--porcelain')).toBe(' M a\n?? b');
});

test('keeps a hunk that the person staged in a file that it commits, and can take the commit back', async () => {
  const root = scratchRepo({ a: LINES });
  writeFiles(root, { a: `${LINES}mine\n` });
  git(root, 'add', 'a');
  const made = await commitFiles(root, new Map([['a', { mode: 'file', content: Buffer.from(`0\n${LINES}`) }]]), 'Step');
  expect([git(root, 'show', 'HEAD:a'), git(root, 'show', ':a')]).toEqual([`0\n${LINES}`.trim(), `0\n${LINES}mine`]);
  await made.takeBack();
  expect([git(root, 'log', '--format=%s'), git(root, 'status', '--porcelain')]).toEqual(['Start', 'M  a']);
});

test('commits in a submodule, and records that commit in the project', async () => {
  const root = scratchRepo();
  git(root, '-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', scratchRepo({ a: '' }), 'lib');
  git(root, 'commit', '-qm', 'Add lib');
  for (const name of ['user.name', 'user.email']) git(join(root, 'lib'), 'config', name, 'test');
  writeFiles(root, { 'lib/a': 'new' });
  await commitPaths({ root }, ['lib/a'], 'Step');
  expect([committed(root), committed(join(root, 'lib'))]).toEqual([
    ['Step', 'M\tlib'],
    ['Step', 'M\ta'],
  ]);
  expect(git(root, 'status', '--porcelain')).toBe('');
});

test("finds the files that also hold someone else's changes", async () => {
  const names = ['ours', 'before', 'after', 'staged', 'committed'];
  const each = (text) => Object.fromEntries(names.map((name) => [name, text]));
  const root = scratchRepo({ ...each(LINES), '.gitattributes': '* text=auto', crlf: '1\r\n' });
  writeFiles(root, { staged: 'only in the index' });
  git(root, 'add', 'staged');
  writeFiles(root, { staged: LINES, before: `${LINES}mine\n`, untracked: 'mine\n' });
  const { workspace, edit } = await watch(root);
  const first = await edit({
    ...each(`0\n${LINES}`),
    before: `0\n${LINES}mine\n`,
    untracked: '0\nmine\n',
    crlf: '2\r\n',
    added: '',
  });
  git(root, 'commit', '-qm', 'Part of the step', 'committed');
  const second = await edit({ committed: `00\n${LINES}` });
  writeFiles(root, { after: `0\n${LINES}mine\n` });
  expect(await foreignHunks(workspace, [first, second])).toEqual(['after', 'before', 'staged', 'untracked']);
});
