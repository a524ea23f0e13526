import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHAIN_FILES, chainProject, refusal } from '../support/chain.ts';
import { scratchProject } from '../support/project.ts';
import { listDisk } from '../support/scratch.ts';

/** In the shape that each tool gives its folder. */
const FOLDERS = {
  '.jj/.gitignore': '/*\n',
  '.jj/repo/store/type': 'git',
  '.jj/repo/op_store/operations/1': 'describe commit',
  '.jj/repo/op_heads/heads/1': '',
  '.jj/working_copy/checkout': '1',
  '.hg/requires': 'store\n',
  '.hg/store/data/a.i': 'a draft',
  '.svn/wc.db': 'rows',
  '.svn/pristine/ab/abc.svn-base': 'base',
};
const CHECK = 'tests green|sh test/check.sh';

async function withHistories(script, prefix = '') {
  const project = scratchProject({ ...CHAIN_FILES, '.gitignore': '.hg/\n.svn/\n', 'test/check.sh': script });
  project.write(Object.fromEntries(Object.entries(FOLDERS).map(([path, text]) => [prefix + path, text])));
  mkdirSync(join(project.root, prefix, '.svn/tmp'));
  await chainProject([`Build|${CHECK}`, `Polish|${CHECK}`], { project });
  const histories = () =>
    ['.jj', '.hg', '.svn'].map((name) =>
      listDisk(join(project.root, prefix, name))
        .filter((line) => !line.startsWith('.steplamp-backed-up '))
        .map((line) => line.replace(/\/ \d+$/, '/')),
    );
  return Object.assign(project, { histories });
}

test.each([
  ['runs git clean', 'git clean -qfdx'],
  ['deletes them', 'rm -rf .jj .hg .svn'],
  ['deletes the history in them', 'rm -rf .jj/repo/op_store .hg/store .svn/wc.db'],
  ['makes a new one in its place', 'rm -rf .hg; mkdir -p .hg/store; touch .hg/requires .hg/store/new'],
])('a check that %s fails, and the folders of other version control systems are back', async (_, script) => {
  const project = await withHistories(script);
  const before = project.histories();
  const result = await project.cli(['step-done']);
  expect(project.histories()).toEqual(before);
  expect(result.ok).toBe(false);
  expect(JSON.stringify(result)).toMatch(/destroyed .*\.hg.* steplamp has put it back/);
});

test('the tool’s own work raises nothing, outlasts a rewind, and is in the next backup', async () => {
  const work = 'echo new > .jj/repo/op_store/operations/2; mv .jj/repo/op_heads/heads/1 .jj/repo/op_heads/heads/2';
  const project = await withHistories(`if [ -e src/wipe ]; then rm -rf .jj; else ${work}; fi`);
  expect(await project.cli(['step-done'])).toMatchObject({ ok: true });
  await project.confirm(['rewind', '1']);
  const before = project.histories();
  project.write({ 'src/wipe': '' });
  await project.cli(['step-done']);
  expect(project.histories()).toEqual(before);
  expect(readdirSync(join(project.root, '.jj/repo/op_heads/heads'))).toEqual(['2']);
});

test('one that the person deletes stays deleted until restore-git, and prune removes its backup', async () => {
  const project = await withHistories('true');
  const before = project.histories();
  await project.cli(['step-done']);
  rmSync(join(project.root, '.jj'), { recursive: true });
  expect(await project.cli(['step-done'])).toMatchObject({ ok: true });
  expect(existsSync(join(project.root, '.jj'))).toBe(false);
  expect(await project.cli(['restore-git'])).toMatchObject(refusal(/Only a person/));
  expect((await project.confirm(['restore-git'])).screen).toContain('.jj is back');
  expect(project.histories()).toEqual(before);
  rmSync(join(project.root, '.jj'), { recursive: true });
  await project.confirm(['prune']);
  expect(await project.cli(['restore-git'])).toMatchObject(refusal(/no backup/));
});

test('one that git does not ignore is backed up without showing as a change', async () => {
  const project = scratchProject(CHAIN_FILES);
  project.write({ ...FOLDERS, 'src/ok': '' });
  await chainProject([`Build|${CHECK}`, `Polish|${CHECK}`], { project, scoped: true });
  await project.cli(['step-done']);
  expect(project.read('.hg/.steplamp-backed-up')).toContain('restore-git');
  expect(await project.cli(['check'])).toMatchObject({ ok: true });
});

test('a nested one is not put back unasked', async () => {
  const project = await withHistories('rm -rf libs/own/.hg', 'libs/own/');
  const before = project.histories();
  expect(await project.cli(['step-done'])).toMatchObject({ ok: true });
  const terminal = project.open(['restore-git'], { cwd: join(project.root, 'libs/own') });
  await terminal.waitFor('[y/N]');
  terminal.write('y');
  await terminal.exited;
  expect(project.histories()).toEqual(before);
});

test('one comes back in a project that has no git', async () => {
  const project = scratchProject({ ...CHAIN_FILES, ...FOLDERS, 'test/check.sh': 'rm -rf .hg' });
  rmSync(join(project.root, '.git'), { recursive: true });
  await chainProject([`Build|${CHECK}`], { project });
  expect((await project.cli(['step-done'])).ok).toBe(false);
  expect(project.read('.hg/store/data/a.i')).toBe('a draft');
  rmSync(join(project.root, '.hg'), { recursive: true });
  await project.confirm(['restore-git']);
  expect(project.read('.hg/store/data/a.i')).toBe('a draft');
});
