import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BUILD, CHAIN_FILES, chainProject, DESIGN, refusal, statuses } from '../support/chain.ts';
import { scratchProject } from '../support/project.ts';
import { git } from '../support/scratch.ts';

const RULES = '.env\ndata/\n*.sqlite\n*.db\n*.log\n*.local.json\n';
const IGNORED = {
  '.env': 'WEATHER=plum-pudding\n',
  'data/users.json': '["ann"]\n',
  'src/dev.sqlite': 'rows\0',
  'src/settings.local.json': '{"apiKey": "quince"}\n',
  'dev.db': 'rows\0',
  'test.db': 'rows\0',
};

function withIgnored(files = {}) {
  const project = scratchProject({ ...CHAIN_FILES, '.gitignore': RULES, ...files });
  project.write(IGNORED);
  return project;
}

const ignoredFiles = (project) => Object.fromEntries(Object.keys(IGNORED).map((path) => [path, project.read(path)]));

test('a check that wipes ignored data holds the run, is shown without secrets, and is reverted', async () => {
  const project = withIgnored({
    'test/check.sh': 'rm -rf data; echo WEATHER=peach-melba > .env',
    'scope.yaml': `${CHAIN_FILES['scope.yaml']}forbidden_paths: [data/]\n`,
  });
  await chainProject([BUILD], { project, scoped: true });
  expect(await project.cli(['step-done'])).toMatchObject(refusal(/only REVERT can bring back/));
  const shown = await project.cli(['show']);
  expect(shown).toMatchObject({ state: 'foreground', gate: { kind: 'drift', paths: ['.env', 'data/users.json'] } });
  const { diff, files } = await project.cli(['diff']);
  expect(files).toMatchObject([
    { path: '.env', inScope: false },
    { path: 'data/users.json', kind: 'deleted' },
  ]);
  expect(diff).toContain('+WEATHER=[redacted]');
  expect(diff).not.toMatch(/plum|peach/);
  await project.confirm(['gate', 'REVERT']);
  expect(ignoredFiles(project)).toEqual(IGNORED);
});

test('ignored files in the scope are in the diff, and a rewind restores them', async () => {
  const project = await chainProject([DESIGN, BUILD], { project: withIgnored(), scoped: true });
  project.write({ 'src/dev.sqlite': '', 'src/settings.local.json': '{"apiKey": "damson"}\n' });
  await project.cli(['step-done']);
  const { diff, files } = await project.cli(['diff']);
  expect(files.map(({ path }) => path)).toEqual(['src/dev.sqlite', 'src/settings.local.json']);
  expect(diff).not.toMatch(/quince|damson/);
  await project.confirm(['rewind', '1']);
  expect(ignoredFiles(project)).toEqual(IGNORED);
  await project.confirm(['undo']);
  expect(project.read('src/dev.sqlite')).toBe('');
});

test('a test database, a log and new scratch files raise no gate, and make no proof stale', async () => {
  const check = 'echo $$ >> test.db; echo $$ >> run.log; echo $$ > data/upload-$$; echo $$ >> src/dev.sqlite';
  const project = await chainProject([BUILD], { project: withIgnored({ 'test/check.sh': check }), scoped: true });
  expect(await project.cli(['step-done'])).toMatchObject({ state: 'done' });
  project.write({ 'dev.db': 'more rows\0', 'test.db': '' });
  expect((await project.cli(['show'])).steps).toMatchObject([{ status: 'proven', stale: false }]);
  project.write({ '.env': 'WEATHER=other\n' });
  expect((await project.cli(['show'])).steps).toMatchObject([{ stale: true }]);
});

test('a development database is asked about once, and again only when it is emptied or deleted', async () => {
  const project = await chainProject([DESIGN], { project: withIgnored(), scoped: true });
  project.write({ 'dev.db': 'more rows\0' });
  expect(await project.cli(['step-done'])).toMatchObject(refusal(/dev\.db/));
  await project.confirm(['gate', 'APPROVE']);

  await chainProject([DESIGN, DESIGN.replace('Design', 'Ship')], { project, scoped: true, title: 'Next' });
  project.write({ 'dev.db': 'yet more rows\0' });
  expect(statuses(await project.cli(['step-done']))).toBe('claimed active');
  project.write({ 'dev.db': '' });
  expect(await project.cli(['step-done'])).toMatchObject(refusal(/dev\.db/));
  rmSync(join(project.root, 'dev.db'));
  await project.confirm(['gate', 'REVERT']);
  expect(project.read('dev.db')).toBe('more rows\0');
});

test('two rewinds are undone one after the other', async () => {
  const project = await chainProject([DESIGN, BUILD]);
  project.write({ 'src/first': 'mine' });
  await project.cli(['step-done']);
  project.write({ 'src/second': 'mine' });
  const files = () => ['src/first', 'src/second'].map(project.read);
  for (const step of ['2', '1']) await project.confirm(['rewind', step]);
  expect(files()).toEqual([undefined, undefined]);
  await project.confirm(['undo']);
  expect([files(), statuses(await project.cli(['show']))]).toEqual([['mine', undefined], 'claimed active']);
  await project.confirm(['undo']);
  expect(files()).toEqual(['mine', 'mine']);
  expect(await project.cli(['undo'])).toMatchObject(refusal(/no rewind or revert/));
});

test('a file that is saved after the preview is not rewound unseen', async () => {
  const project = await chainProject([BUILD]);
  project.write({ 'src/ok': '' });
  const terminal = project.open(['rewind', '1']);
  await terminal.waitFor('[y/N]');
  project.write({ 'src/mine': 'saved just now' });
  terminal.write('y');
  await terminal.waitFor('src/mine changed after the preview');
  expect(['src/ok', 'src/mine'].map(project.read)).toEqual(['', 'saved just now']);
});

test('a worktree that appears inside the project is not the run’s', async () => {
  const project = await chainProject([DESIGN, BUILD], { scoped: true });
  git(project.root, 'worktree', 'add', '-q', '.claude/worktrees/x');
  project.write({ '.claude/worktrees/x/work.txt': 'theirs', 'README.md': 'drift' });
  await project.cli(['step-done']);
  expect((await project.cli(['show'])).gate.paths).toEqual(['README.md']);
  await project.confirm(['gate', 'REVERT']);
  expect(project.read('.claude/worktrees/x/work.txt')).toBe('theirs');
});

test('a check that runs git clean loses nothing, and steplamp’s own files are no part of the question', async () => {
  const project = withIgnored({ 'test/check.sh': 'git clean -fdxq', '.steplamp/config.yaml': 'refine_rounds: 3\n' });
  await chainProject([BUILD], { project, scoped: true });
  await project.cli(['step-done']);
  expect((await project.cli(['show'])).gate.paths).toEqual(['.env', 'data/users.json', 'dev.db']);
  await project.confirm(['rewind', '1']);
  expect(ignoredFiles(project)).toEqual(IGNORED);
});

test('a rewind brings back uncommitted work and editor settings that a check destroyed without a question', async () => {
  const mine = { 'src/draft.txt': 'draft\n', 'src/a.txt': 'edited\n', '.vscode/launch.json': '{}\n' };
  const project = withIgnored({
    '.gitignore': `${RULES}.vscode/\n`,
    'test/check.sh': 'git checkout -q src; rm src/draft.txt; : > .vscode/launch.json',
  });
  project.write(mine);
  await chainProject([BUILD], { project, scoped: true });
  await project.cli(['step-done']);
  await project.confirm(['rewind', '1']);
  expect(Object.keys(mine).map(project.read)).toEqual(Object.values(mine));
});
