import { chmodSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { recordMadeFiles } from '../../src/judge/paths/made-files.ts';
import { writeFiles } from '../support/scratch.ts';
import { buildScenario, scopeOf } from './scenario.ts';

const THERE =
  'data/prod.csv data/public/a site-backup/a annual-report.csv app.db lib/keep.db config/local.yml log/dev.txt _site/a.html run.log server';
const { root, context, rule, remove } = buildScenario({
  '.gitignore': 'data/\nsite-backup\n*.csv\n*.db\nconfig/local.yml\nlog/*\n_site\n*.log\n/server\n',
  ...Object.fromEntries(THERE.split(' ').map((path) => [path, 'x'])),
});
chmodSync(join(root, 'server'), 0o755);
afterAll(remove);

const write = (path) => ({ tool: 'Write', input: { file_path: join(root, path), content: '' } });

test.each([
  'rm -rf data',
  'rm -rf data/*',
  'rm "data/$NAME"',
  'rm -rf data/public',
  'rm -rf site-backup',
  'rm annual-report.csv',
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
  'rm -rf _site log/*',
  'npm test > run.log',
  'go build -o server .',
  'touch fresh.db',
  write('log/notes.txt'),
])('ignored output passes: %j', (call) => {
  expect(rule(call).verdict).toBe('allow');
});

test('a file that Claude’s own command made may be changed again, until someone replaces it', () => {
  const madeFiles = new Set();
  const ruling = rule('echo 1 > made.db', { madeFiles });
  expect(ruling.verdict).toBe('allow');
  writeFiles(root, { 'made.db': '1', 'theirs.db': '1' });
  recordMadeFiles({ ...context, madeFiles }, ruling);
  expect(['rm made.db', 'rm theirs.db'].map((call) => rule(call, { madeFiles }).verdict)).toEqual(['allow', 'block']);
  renameSync(join(root, 'theirs.db'), join(root, 'made.db'));
  expect(rule('rm made.db', { madeFiles }).verdict).toBe('block');
});

test.each([
  ['denied', 'touch one.db; echo x > README.md', 'one.db'],
  ['allowed and never run', 'touch two.db', 'two.db'],
])('a call that was %s does not change later verdicts', (_, command, file) => {
  const madeFiles = new Set();
  rule(command, { madeFiles });
  writeFiles(root, { [file]: 'the person’s data' });
  expect(madeFiles.size).toBe(0);
  expect(rule(`rm ${file}`, { madeFiles }).verdict).toBe('block');
});

test('a sibling’s output passes, and its work is no scratch space', () => {
  writeFiles(join(root, '../client'), { '.gitignore': 'dist/\n', 'dist/a.js': '', 'a.js': '' });
  const scope = scopeOf(['src', '../client/src'], []);
  const calls = ['rm -rf ../client/dist', 'rm ../client/a.js', 'cd ../client && git reset --hard'];
  expect(calls.map((call) => rule(call, { scope }).verdict === 'allow')).toEqual([true, false, false]);
});

test('with no scope, deleting ignored data needs a person', () => {
  for (const call of ['rm -rf data', 'rm app.db']) expect(rule(call, { scope: undefined }).verdict).toBe('escalate');
});
