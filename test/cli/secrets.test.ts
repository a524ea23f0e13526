import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHAIN_FILES, SECRET } from '../support/chain.ts';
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
