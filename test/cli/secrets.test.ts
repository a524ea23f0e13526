import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { shell } from '../../src/demo/story.ts';
import { CHAIN_FILES, chainProject, DESIGN, SECRET } from '../support/chain.ts';
import { scratchProject, scriptModel, untilRun } from '../support/project.ts';
import { git, scratchDir, scratchRepo, writeFiles } from '../support/scratch.ts';

const KNOWN = 'plain-Words-only';

test("secrets in a chain's own words stay whole in the run, and reach no file, name, commit or output", async () => {
  const project = scratchProject({ ...CHAIN_FILES, '.gitignore': '.env\n' });
  project.write({ '.env': `DEPLOY_TOKEN=${KNOWN}\n` });
  git(project.root, 'config', 'user.name', 'Test');
  git(project.root, 'config', 'user.email', 'test@example.com');
  const words = `Use ${KNOWN} and ${SECRET}`;
  const start = ['new', words, '--goal', words, '--step', `${words}|${words}|sh test/check.sh`, '--active'];
  const outputs = [await project.cli(start)];
  expect(project.run()).toMatchObject({ title: words, goal: words, steps: [{ title: words, condition: words }] });
  project.write({ 'src/ok': '' });
  for (const verb of ['show', 'list', 'step-done', 'diff', 'report']) outputs.push(await project.cli([verb]));
  expect(outputs.filter(({ ok }) => !ok)).toEqual([]);
  outputs.push(await project.confirm(['finish']));
  expect(git(project.root, 'log', '--all', '--format=%s')).toContain('Use [redacted]');

  const runs = join(project.root, '.git/steplamp/runs');
  const files = readdirSync(runs, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  const everything = [
    JSON.stringify(outputs),
    git(project.root, 'log', '--all', '--decorate'),
    ...paths,
    ...paths.filter((path) => !path.includes('.trees')).map((path) => readFileSync(path, 'utf8')),
  ];
  expect(everything.filter((text) => /plain-words|a1b2a1b2/i.test(text))).toEqual([]);
});

const DEEP = 'zoo/shop/services/mail/worker';
const MANY = Object.fromEntries(Array.from({ length: 320 }, (_, at) => [`packages/p${at}/a`, '']));
const ENV = `DEPLOY_TOKEN=${KNOWN}\n`;

function filesHolding(project, text) {
  return [join(project.root, '.git/steplamp'), project.home]
    .flatMap((dir) => readdirSync(dir, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((path) => readFileSync(path, 'utf8').includes(text));
}

test('a deep .env is masked before any snapshot has been taken', async () => {
  const project = scratchProject({ '.gitignore': '.env\n' });
  project.write({ [`${DEEP}/.env`]: `DEPLOY_TOKEN=${KNOWN}\n` });
  expect((await project.cli(['halt', `saw ${KNOWN}`])).halt.reason).toBe('saw [redacted]');
  expect(filesHolding(project, KNOWN)).toEqual([]);
});

test.each(['.env', 'not-ignored.env'])(
  'in a project of many folders, commands that take no snapshot mask a deep %s, even once it is edited',
  async (name) => {
    const project = scratchProject({ ...MANY, '.gitignore': '.env\n' });
    project.write({ [`${DEEP}/${name}`]: `DEPLOY_TOKEN=${KNOWN}\n` });
    await chainProject([DESIGN], { project, title: `Use ${KNOWN}` });
    project.write({ [`${DEEP}/${name}`]: `DEPLOY_TOKEN=${KNOWN}\nMAIL_TOKEN=${KNOWN.toUpperCase()}\n` });
    const words = `${KNOWN} ${KNOWN.toUpperCase()}`;
    const outputs = [];
    for (const args of [['note', words], ['show'], ['list'], ['memory'], ['halt', words]])
      outputs.push(await project.cli(args));
    expect(outputs[0].notes).toEqual(['[redacted] [redacted]']);
    expect(JSON.stringify(outputs)).not.toMatch(/plain-words/i);
    expect([KNOWN, KNOWN.toUpperCase()].flatMap((text) => filesHolding(project, text))).toEqual([]);
  },
);

const TOO_MANY_TO_COPY = Object.fromEntries(Array.from({ length: 10_001 }, (_, at) => [`${DEEP}/data/${at}`, '']));

test.each([
  ['that git tracks', { [`${DEEP}/.env`]: ENV }, {}],
  ['that no snapshot has seen', {}, { [`${DEEP}/.env`]: ENV }],
  ['in a folder too large to copy', { '.gitignore': 'data/\n' }, { ...TOO_MANY_TO_COPY, [`${DEEP}/data/.env`]: ENV }],
])('a distant .env %s is masked from the first command to the receipt', async (_, tracked, loose) => {
  const project = scratchProject({ ...MANY, ...CHAIN_FILES, ...tracked });
  project.write(loose);
  const outputs = [await project.cli(['halt', `saw ${KNOWN}`]), await project.confirm(['release'])];
  await chainProject([DESIGN], { project, title: `Use ${KNOWN}` });
  for (const args of [['note', KNOWN], ['show'], ['list'], ['memory'], ['explain', `echo ${KNOWN}`], ['report']])
    outputs.push(await project.cli(args));
  expect(outputs.at(-1).markdown).toContain('redacted');
  expect(JSON.stringify(outputs)).not.toMatch(/plain-words/i);
  expect(filesHolding(project, KNOWN)).toEqual([]);
});

test("the .env files of a sibling, of the repository above and of the main checkout are a project's too", async () => {
  const sibling = scratchRepo({ 'deep/.env': 'A_TOKEN=next-door-lantern\n' });
  const project = scratchProject({ 'api/.steplamp/config.yaml': '{}', 'api/a': '', '.gitignore': '.env\n' });
  const top = join(scratchDir(), 'second');
  git(project.root, 'worktree', 'add', '-q', top);
  writeFiles(top, { '.env': 'B_TOKEN=upstairs-lantern\n' });
  project.write({ 'api/.env': 'C_TOKEN=main-hall-lantern\n' });
  const cwd = join(top, 'api');
  const manifest = {
    goal: 'g',
    allowed_paths: ['a'],
    target_repos: [{ path: relative(cwd, sibling), allowed_paths: ['deep'] }],
  };
  const flags = ['--active', '--manifest', join(scratchDir({ 'm.yaml': JSON.stringify(manifest) }), 'm.yaml')];
  const made = await project.cli(['new', 'T', '--goal', 'g', '--step', DESIGN, ...flags], { cwd });
  expect(made.error).toBeUndefined();
  const { notes } = await project.cli(['note', 'next-door-lantern upstairs-lantern main-hall-lantern'], { cwd });
  expect(notes).toEqual(['[redacted] [redacted] [redacted]']);
});

test('a distant .env that appears while Claude works is masked in its next call, and in what the person types', async () => {
  const project = await chainProject([DESIGN], { files: { ...MANY, '.gitignore': '.env\n' } });
  const moves = [
    () => {
      project.write({ [`${DEEP}/.env`]: ENV });
      return shell('echo looking');
    },
    () => shell(`echo ${KNOWN}`),
  ];
  await scriptModel(project, ({ thread }) => (thread === 'side' ? undefined : (moves.shift()?.() ?? 'Over to you.')));
  const terminal = project.open(['resume']);
  await untilRun(project, ({ verdicts }) => verdicts.length > 1, terminal);
  await terminal.waitFor('Over to you.');
  project.write({ [`${DEEP}/more/.env`]: 'MAIL_TOKEN=typed-in-haste\n' });
  terminal.write('Always send typed-in-haste');
  await terminal.waitFor('Always send typed-in-haste');
  terminal.write('\r');
  await untilRun(project, ({ instructions }) => instructions.length > 0, terminal);
  const journal = readFileSync(project.journal, 'utf8');
  expect(journal).toMatch(/echo \[redacted\][\s\S]*Always send \[redacted\]/);
  expect(journal).not.toMatch(/plain-words|typed-in-haste/i);
});
