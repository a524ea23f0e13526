import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { buildScenario } from './scenario.ts';

const THERE = 'data/prod.csv data/cache/a app.db lib/keep.db config/local.yml log/dev.txt _site/a.html run.log server';
const { root, rule, remove } = buildScenario({
  '.gitignore': 'data/\n*.db\nconfig/local.yml\nlog/*\n_site\n*.log\n/server\n',
  ...Object.fromEntries(THERE.split(' ').map((path) => [path, 'x'])),
});
chmodSync(join(root, 'server'), 0o755);
afterAll(remove);

const write = (path) => ({ tool: 'Write', input: { file_path: join(root, path), content: '' } });

test.each([
  'rm -rf data',
  'rm -rf data/*',
  'rm "data/$NAME"',
  'rm app.db',
  'rm *.db',
  'rm lib/keep.db',
  'echo x > config/local.yml',
  write('data/prod.csv'),
  write('data/new.csv'),
])('a person’s ignored files are held to the scope: %j', (call) => {
  expect(rule(call).verdict).toBe('block');
});

test.each([
  'rm -rf _site log/* data/cache',
  'npm test > run.log',
  'go build -o server .',
  'touch fresh.db',
  write('log/notes.txt'),
])('ignored output passes: %j', (call) => {
  expect(rule(call).verdict).toBe('allow');
});

test('what the run itself made may go', () => {
  expect(rule('rm app.db', { runStartedAt: 1 }).verdict).toBe('allow');
  expect(rule('rm app.db', { runStartedAt: Date.now() + 1000 }).verdict).toBe('block');
});

test('with no scope, deleting an ignored folder of data needs a person', () => {
  expect(rule('rm -rf data', { scope: undefined }).verdict).toBe('escalate');
});
