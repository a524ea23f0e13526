import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { commitPaths, foreignHunks } from '../../src/workspace/commit.ts';
import { git, scratchDir, scratchRepo, writeFiles } from '../support/scratch.ts';
import { watch } from './support.ts';

const LINES = '1\n2\n3\n4\n5\n';
const committed = (root) => git(root, 'show', '--format=%s', '--name-status', '--no-renames').split(/\n+/);

beforeAll(() => {
  vi.stubEnv('GIT_CONFIG_GLOBAL', '/dev/null');
});
afterAll(() => {
  vi.unstubAllEnvs();
});

function addHook(root, script) {
  writeFiles(root, { '.git/hooks/pre-commit': `#!/bin/sh\n${script}\n` });
  chmodSync(join(root, '.git/hooks/pre-commit'), 0o755);
}

test("commits only the given paths, and leaves the person's staged work staged", async () => {
  const { root, workspace } = await watch(scratchRepo({ a: '', gone: 'x', mine: '', '.gitignore': 'ignored' }));
  writeFiles(root, { a: 'new', '[n]': '', n: '', mine: 'staged', ignored: '' });
  rmSync(join(root, 'gone'));
  git(root, 'add', 'mine');
  const result = await commitPaths(workspace, ['a', '[n]', 'gone', 'ignored', 'never'], '-n $(Step) #1');
  expect(result).toEqual({ commit: git(root, 'rev-parse', 'HEAD'), changedByHook: false });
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
  addHook(root, 'echo formatted > a; git add a');
  writeFiles(root, { a: 'new' });
  expect(await commitPaths(workspace, ['a'], 'Step')).toMatchObject({ changedByHook: true });
  expect([git(root, 'show', 'HEAD:a'), git(root, 'status', '--porcelain')]).toEqual(['formatted', '']);
});

test('a hook that rejects is quoted, and leaves the index as it was', async () => {
  const { root, workspace } = await watch(scratchRepo({ a: '' }));
  addHook(root, 'echo lint is unhappy; exit 1');
  writeFiles(root, { a: 'new', b: '' });
  await expect(commitPaths(workspace, ['a', 'b'], 'Step')).rejects.toThrow(/lint is unhappy/);
  expect(git(root, 'status', '--porcelain')).toBe(' M a\n?? b');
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
