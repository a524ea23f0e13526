import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, lstatSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BUILD, CHAIN_FILES, chainProject, DESIGN, refusal, statuses } from '../support/chain.ts';
import { scratchProject } from '../support/project.ts';
import { git, REPO, scratchDir } from '../support/scratch.ts';

/** A repository with a halted run and its snapshots, as steplamp 0.1 left them. Never write the fixture again. */
function storedByOldVersion() {
  const dir = scratchDir();
  execFileSync('tar', ['-xozf', join(REPO, 'test/fixtures/stores/format-1.tar.gz'), '-C', dir]);
  const project = scratchProject({}, join(dir, 'shop'));
  project.env.XDG_STATE_HOME = join(dir, '.local/state');
  return project;
}

async function expectOpensAndRewinds(project) {
  const shown = await project.cli(['show']);
  expect(shown).toMatchObject({ id: '2027-01-04-paging', state: 'halted', halt: { reason: 'Wrong database' } });
  expect(statuses(shown)).toBe('claimed proven active');
  git(project.root, 'clean', '-fdXq');
  await project.confirm(['release']);
  expect((await project.cli(['diff'])).files.map(({ kind, path }) => `${kind} ${path}`)).toEqual([
    'modified src/a.txt',
    'modified src/draft.txt',
    'deleted src/gone.txt',
    'added src/ok',
  ]);
  const files = () => ['src/a.txt', 'src/draft.txt', 'src/gone.txt', 'src/ok'].map(project.read);
  const before = files();
  await project.confirm(['rewind', 'Design']);
  expect(files()).toEqual(['one\ntwo\nthree\n', 'mine, never committed\n', 'old\n', undefined]);
  await project.confirm(['undo']);
  expect(files()).toEqual(before);
}

test('what steplamp 0.1 stored opens and rewinds, when several commands find it at once', async () => {
  const project = storedByOldVersion();
  const lists = await Promise.all([1, 2, 3].map(() => project.cli(['list'])));
  for (const { runs } of lists) expect(runs).toMatchObject([{ id: '2027-01-04-paging' }]);
  await expectOpensAndRewinds(project);
});

test('what steplamp 0.1 stored in a worktree joins the runs of the repository', async () => {
  const old = storedByOldVersion();
  const root = join(scratchDir(), 'fix');
  git(old.root, 'worktree', 'add', '-q', '--no-checkout', root);
  for (const name of ['.steplamp', '.gitignore', 'README.md', 'scope.yaml', 'src', 'test'])
    renameSync(join(old.root, name), join(root, name));
  git(root, 'reset', '-q');
  expect((await old.cli(['list'])).runs).toMatchObject([{ id: '2027-01-04-paging' }]);
  expect(old.store().state().foreground).toBeUndefined();
  const project = scratchProject({}, root);
  Object.assign(project.env, old.env);
  await expectOpensAndRewinds(project);
});

test.each(['-fdX', '-ffdx'])('the halt, the run and its snapshots outlast git clean %s', async (flags) => {
  const project = await chainProject([DESIGN, BUILD]);
  project.write({ 'src/a.txt': 'changed\n' });
  await project.cli(['halt', 'Wrong database']);
  expect(git(project.root, 'status', '--porcelain')).toBe(' M src/a.txt');
  git(project.root, 'clean', flags);
  expect(await project.cli(['step-done'])).toMatchObject(refusal(/halted: Wrong database/));
  expect(project.read(`.steplamp/runs/${project.id}/journal.jsonl`)).toContain('Paging');
  await project.confirm(['release']);
  await project.confirm(['rewind', '1']);
  expect(git(project.root, 'status', '--porcelain')).toBe('');
});

test('a project in a subfolder is still found after git clean, and after the repository moves', async () => {
  const top = scratchProject({ 'app/a.txt': '' }).root;
  mkdirSync(join(top, 'app/.steplamp'));
  const project = await chainProject([DESIGN], { project: scratchProject({}, join(top, 'app')) });
  git(top, 'clean', '-fdx');
  const moved = join(scratchDir(), 'moved');
  renameSync(top, moved);
  expect(await project.cli(['step-done'], { cwd: join(moved, 'app') })).toMatchObject({ state: 'done' });
  expect((await project.cli(['list'], { cwd: moved })).runs).toEqual([]);
});

test('runs move into a repository that is made later', async () => {
  const project = await chainProject([DESIGN], { project: scratchProject({}, scratchDir(CHAIN_FILES)) });
  git(project.root, 'init', '-q');
  expect(await project.cli(['step-done'])).toMatchObject({ state: 'done' });
  expect(existsSync(join(project.root, '.git/steplamp/runs', project.id))).toBe(true);
});

test.for([
  ['hg', 'hg init', 'hg addremove'],
  ['svn', 'svnadmin create ~/origin && svn checkout -q "file://$HOME/origin" .', 'svn add --force .'],
])(
  '%s adds no snapshot, and the snapshots move into a git repository that is made later',
  async ([program, create, addAll], { skip }) => {
    skip(spawnSync(program, ['--version']).status !== 0, `needs ${program}`);
    const project = scratchProject({}, scratchDir(CHAIN_FILES));
    const shell = (line) => execFileSync('sh', ['-c', line], { cwd: project.root, env: project.env, encoding: 'utf8' });
    shell(create);
    await chainProject([DESIGN, BUILD], { project });
    project.write({ 'src/a.txt': 'changed\n' });
    const added = shell(addAll);
    expect(added).toContain('src/a.txt');
    expect(added).not.toContain('.trees');
    git(project.root, 'init', '-q');
    expect(await project.confirm(['rewind', '1'])).toMatchObject({ exitCode: 0 });
    expect(shell(`${program} status`)).toMatch(/^A +src\/a.txt$/m);
    expect(project.read('src/a.txt')).toBe(CHAIN_FILES['src/a.txt']);
  },
);

test('what was forgotten stays so when its runs join those of a repository', async () => {
  const theirs = await chainProject([DESIGN], { project: scratchProject({}, scratchDir(CHAIN_FILES)) });
  for (const text of ['The cache never expires', 'The logo is blurry']) await theirs.cli(['note', text]);
  const { entries } = await theirs.cli(['memory', 'logo']);
  await theirs.confirm(['memory', 'forget', entries[0].id]);
  const project = scratchProject();
  Object.assign(project.env, theirs.env);
  await chainProject([DESIGN], { project, title: 'Sorting' });
  rmSync(join(project.root, '.steplamp/runs'));
  renameSync(join(theirs.root, '.steplamp/runs'), join(project.root, '.steplamp/runs'));
  expect((await project.cli(['memory'])).entries.map(({ text }) => text)).toEqual(['The cache never expires']);
});

test('a run that is committed to the repository is listed, and left in place', async () => {
  const theirs = await chainProject([DESIGN]);
  const project = scratchProject();
  cpSync(theirs.dir, join(project.root, '.steplamp/runs', theirs.id), { recursive: true });
  git(project.root, 'add', '-f', '.');
  git(project.root, 'commit', '-qm', 'Share a run');
  for (const _ of [1, 2]) expect((await project.cli(['list'])).runs).toMatchObject([{ id: theirs.id }]);
  expect(lstatSync(join(project.root, '.steplamp/runs')).isDirectory()).toBe(true);
  expect(git(project.root, 'status', '--porcelain')).toBe('');
});

test('worktrees share the runs and the halt, and each has its own foreground run', async () => {
  const main = await chainProject([DESIGN, BUILD]);
  const root = join(scratchDir(), 'fix');
  git(main.root, 'worktree', 'add', '-q', root);
  const other = scratchProject({}, root);
  Object.assign(other.env, main.env);
  await chainProject([DESIGN, BUILD], { project: other, title: 'Sorting' });
  expect([main.run().id, other.run().id]).toEqual([main.id, other.id]);
  for (const project of [main, other]) expect((await project.cli(['list'])).runs).toHaveLength(2);
  await other.cli(['halt', 'Stop']);
  expect(main.store().state().halt.reason).toBe('Stop');
  await main.confirm(['release']);
  expect(other.store().state().halt).toBeUndefined();
});
