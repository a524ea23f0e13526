import { chmodSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BUILD, CHAIN_FILES, chainProject, DESIGN, refusal, statuses } from '../support/chain.ts';
import { addRemote } from '../support/delivery.ts';
import { scratchProject } from '../support/project.ts';
import { git, listDisk, scratchRepo } from '../support/scratch.ts';

const LINES = CHAIN_FILES['src/a.txt'];

test('a rewind keeps the person’s files, index and HEAD, and can be undone', async () => {
  const project = scratchProject({ ...CHAIN_FILES, 'src/staged.txt': 'old\n' });
  project.write({ 'src/staged.txt': 'staged\n' });
  git(project.root, 'add', 'src/staged.txt');
  project.write({ 'src/staged.txt': 'staged, then edited\n', 'src/untracked.txt': 'mine\n' });
  await chainProject([BUILD], { project, scoped: true });
  const repository = () =>
    ['rev-parse HEAD', 'ls-files --stage', 'stash list', 'for-each-ref'].map((line) =>
      git(project.root, ...line.split(' ')),
    );
  const before = repository();
  project.write({ 'src/ok': '', 'src/a.txt': LINES.replace('one', 'ONE'), 'README.md': 'mine, during the step\n' });
  await project.cli(['step-done']);
  await project.confirm(['gate', 'APPROVE']);
  project.write({ 'src/a.txt': LINES.replace('one', 'ONE').replace('eight', 'mine'), 'src/later.txt': 'mine\n' });

  const { screen } = await project.confirm(['rewind', 'Build']);
  expect(screen).toContain('To be done again: Build\n  restore  src/a.txt\n  delete   src/ok\nRewind?');
  const files = () =>
    ['src/a.txt', 'src/ok', 'src/staged.txt', 'src/untracked.txt', 'src/later.txt', 'README.md'].map(project.read);
  const own = ['staged, then edited\n', 'mine\n', 'mine\n', 'mine, during the step\n'];
  expect(files()).toEqual([LINES.replace('eight', 'mine'), undefined, ...own]);
  expect(statuses(await project.cli(['show']))).toBe('active');
  expect(repository()).toEqual(before);

  await project.confirm(['undo']);
  expect(files()).toEqual([LINES.replace('one', 'ONE').replace('eight', 'mine'), '', ...own]);
  expect((await project.cli(['show'])).state).toBe('done');
  expect(repository()).toEqual(before);
  expect(await project.cli(['undo'])).toMatchObject(refusal(/no rewind or revert/));
});

test('empty folders raise no gate, and go back with the step or the check that made or deleted them', async () => {
  const check = 'rm -r tmp; mkdir -p reports/new';
  const project = scratchProject({ ...CHAIN_FILES, '.gitignore': 'tmp/\n', 'test/check.sh': check });
  const { root } = project;
  for (const path of ['src/uploads', 'src/plugins', 'tmp/pids']) mkdirSync(join(root, path), { recursive: true });
  await chainProject([BUILD], { project, scoped: true });
  const before = listDisk(root);
  rmSync(join(root, 'src/uploads'), { recursive: true });
  project.write({ 'src/plugins/a.txt': '' });
  await project.cli(['step-done']);
  expect(project.run().gates.map(({ kind }) => kind)).toEqual(['closing']);
  await project.confirm(['gate', 'APPROVE']);
  const after = listDisk(root);

  const { screen } = await project.confirm(['rewind', 'Build']);
  expect(screen).toContain(
    '  delete   reports/new/\n  delete   src/plugins/a.txt\n  recreate src/uploads/\n  recreate tmp/pids/\n',
  );
  expect(listDisk(root)).toEqual(before);
  await project.confirm(['undo']);
  expect(listDisk(root)).toEqual(after);
});

test('a conflict stops the rewind before anything changes', async () => {
  const project = await chainProject([BUILD]);
  project.write({ 'src/ok': '', 'src/a.txt': LINES.replace('one', 'ONE') });
  await project.cli(['step-done']);
  project.write({ 'src/a.txt': LINES.replace('one', 'mine') });
  expect(await project.cli(['rewind', '1'])).toMatchObject(refusal(/later edits to src\/a.txt conflict/));
  expect(project.read('src/ok')).toBe('');
  expect(project.run().ended).toBe('completed');
});

test('a second rewind brings back nothing that the first took away', async () => {
  const project = await chainProject([DESIGN, BUILD]);
  expect(await project.cli(['rewind', '2'])).toMatchObject(refusal(/has not started/));
  project.write({ 'src/first-try': '' });
  await project.cli(['step-done']);
  await project.confirm(['rewind', '1']);
  project.write({ 'src/second-try': '' });
  await project.cli(['step-done']);
  project.write({ 'src/ok': '' });
  await project.confirm(['rewind', '2']);
  expect(git(project.root, 'status', '--porcelain')).toBe('?? src/second-try');
});

test('a rewind leaves what came in before a new baseline', async () => {
  const project = await chainProject([BUILD]);
  addRemote(project)({ 'src/pulled': '' });
  git(project.root, 'pull', '-q', 'origin', 'main');
  await project.confirm(['baseline']);
  project.write({ 'src/ok': '' });
  await project.confirm(['rewind', '1']);
  expect(git(project.root, 'status', '--porcelain')).toBe('');
});

test('a rewind brings a deleted submodule back as git knew it', async () => {
  const project = scratchProject(CHAIN_FILES);
  git(project.root, '-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', scratchRepo({ a: '' }), 'src/lib');
  git(project.root, 'commit', '-qm', 'Add lib');
  const before = git(project.root, 'submodule', 'status');
  await chainProject([BUILD], { project, scoped: true });
  rmSync(join(project.root, 'src/lib'), { recursive: true });
  expect((await project.confirm(['rewind', '1'])).screen).toContain('recreate src/lib/.git');
  expect([git(project.root, 'submodule', 'status'), git(project.root, 'status', '-s')]).toEqual([before, '']);
});

test('a key that was opened to others is closed by a revert or a rewind, and an undo opens it again', async () => {
  const project = scratchProject({ ...CHAIN_FILES, key: '', 'src/key': '' });
  const keys = ['key', 'src/key'].map((path) => join(project.root, path));
  const modes = () => keys.map((key) => statSync(key).mode & 0o777);
  for (const key of keys) chmodSync(key, 0o600);
  await chainProject([DESIGN, BUILD], { project, scoped: true });
  for (const key of keys) chmodSync(key, 0o644);
  await project.cli(['step-done']);
  expect((await project.cli(['show'])).gate).toMatchObject({ kind: 'drift', paths: ['key'] });
  await project.confirm(['gate', 'REVERT']);
  expect(modes()).toEqual([0o600, 0o644]);
  expect((await project.confirm(['rewind', '1'])).screen).toContain('restore  src/key');
  expect(modes()).toEqual([0o600, 0o600]);
  await project.confirm(['undo']);
  expect(modes()).toEqual([0o600, 0o644]);
});
