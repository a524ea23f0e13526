import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHAIN_FILES, chainProject, DESIGN, SECRET } from '../support/chain.ts';
import { scratchProject } from '../support/project.ts';
import { git } from '../support/scratch.ts';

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
  'in a project too large to search, commands that take no snapshot mask a deep %s, even once it is edited',
  async (name) => {
    const many = Object.fromEntries(Array.from({ length: 320 }, (_, at) => [`packages/p${at}/a`, '']));
    const project = scratchProject({ ...many, '.gitignore': '.env\n' });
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
