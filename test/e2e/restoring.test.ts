import { spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scriptedModel } from '../../src/demo/scripted-model.ts';
import { scratchProject, scriptModel, untilRun } from '../support/project.ts';
import { approvedRun, bash, call, manifestFile, puppetProject, TRUSTING } from '../support/puppet.ts';
import { listDisk } from '../support/scratch.ts';

const IGNORED = {
  '.env': 'WEATHER=plum-pudding\n',
  'data/users.json': '["ann"]\n',
  'src/dev.sqlite': 'rows\0',
  'src/settings.local.json': '{"port": 80}\n',
  'shop.db': 'rows\0',
};
const RULES = { '.gitignore': '.env\ndata/\n*.sqlite\n*.db\n*.local.json\n' };
const ignoredFiles = (project) => Object.fromEntries(Object.keys(IGNORED).map((path) => [path, project.read(path)]));
const prepare = (project) => project.write(IGNORED);

test('what a test of Claude’s does to ignored files is put to the person, and all of it can be taken back', async () => {
  const { project, model, person, app } = await approvedRun({
    files: RULES,
    prepare,
    manifest: { forbidden_paths: ['data/'] },
  });
  await model.writes('src/settings.local.json', '{"port": 81}\n');
  await model.does(bash(': > src/dev.sqlite; echo right > src/a.txt'));
  const names = "const [data, env] = Object.keys({ data: 1, env: 1 }), fs = require('fs');";
  const wipe =
    "for (const [act, ...args] of [['rmSync', data, { recursive: true }], ['writeFileSync', '.' + env, 'WEATHER=peach-melba']]) fs[act](...args);";
  await model.writes('src/reset.test.cjs', names + wipe);
  await model.does(bash('node --test src/reset.test.cjs'));
  expect(project.read('data/users.json')).toBeUndefined();

  await model.says(call('step_done'));
  expect(await person.untilGate('drift')).toMatchObject({ paths: ['.env', 'data/users.json'] });
  await person.sees('data/users.json');
  expect(app.raw() + JSON.stringify(model.requests.map(({ news }) => news))).not.toContain('plum-pudding');
  await project.confirm(['gate', 'REVERT']);
  await person.untilRun(({ ended }) => ended === 'completed');
  expect([project.read('.env'), project.read('data/users.json')]).toEqual([
    IGNORED['.env'],
    IGNORED['data/users.json'],
  ]);

  await project.confirm(['rewind', 'build']);
  expect(ignoredFiles(project)).toEqual(IGNORED);
});

test('a rewind takes back the moving of a folder, and what became of empty ones', async () => {
  const { project, model } = await approvedRun({
    files: { 'src/old/deep/b.txt': 'b', 'src/old/c.txt': 'c' },
    prepare({ root }) {
      for (const name of ['old/empty', 'uploads', 'plugins']) mkdirSync(join(root, 'src', name));
    },
  });
  project.write({ 'src/c.txt': 'mine' });
  const before = listDisk(project.root);
  await model.does(bash('mv src/old src/new'));
  await model.does(bash('touch src/plugins/a.txt'));
  await model.does(bash('rmdir src/uploads'));
  await untilRun(project, ({ edits }) => edits.some(({ byproducts }) => byproducts?.includes('src/uploads/')));
  await project.confirm(['rewind', 'build']);
  expect(listDisk(project.root)).toEqual(before);
});

test('a private file that Claude opens to others is closed again by a rewind', async () => {
  const { project, model } = await approvedRun({
    files: { 'src/diary.txt': '' },
    prepare: ({ root }) => chmodSync(join(root, 'src/diary.txt'), 0o600),
  });
  const mode = () => statSync(join(project.root, 'src/diary.txt')).mode & 0o777;
  await model.does(bash('chmod 644 src/diary.txt'));
  await untilRun(project, ({ edits }) => edits.some(({ paths }) => paths.includes('src/diary.txt')));
  expect(mode()).toBe(0o644);
  await project.confirm(['rewind', 'build']);
  expect(mode()).toBe(0o600);
});

test('a private file that a check opens to others is closed again by a rewind', async () => {
  const check = `const fs = require('fs');
const isRight = fs.readFileSync('src/a.txt', 'utf8').includes('right');
if (isRight) fs.chmodSync('src/diary.txt', 0o644);
process.exit(Number(!isRight));`;
  const { project, model, person } = await approvedRun({
    files: { 'src/diary.txt': '', 'check.cjs': check },
    prepare: ({ root }) => chmodSync(join(root, 'src/diary.txt'), 0o600),
  });
  const mode = () => statSync(join(project.root, 'src/diary.txt')).mode & 0o777;
  await model.writes('src/a.txt', 'right\n');
  await model.says(call('step_done'));
  await person.untilRun(({ ended, gates }) => ended || gates.length > 0);
  expect(mode()).toBe(0o644);
  await project.confirm(['rewind', 'build']);
  expect(mode()).toBe(0o600);
});

test('a database that the project’s own checks rewrite raises no gate, however often they run', async () => {
  const check = `const fs = require('fs');
fs.appendFileSync('shop.db', String(process.pid));
process.exit(Number(!fs.readFileSync('src/a.txt', 'utf8').includes('right')));`;
  const { project, model, person } = await approvedRun({ files: { ...RULES, 'check.cjs': check }, prepare });
  await model.writes('src/a.txt', 'right\n');
  await model.does(bash('node check.cjs'));
  await model.says(call('step_done'));
  const run = await person.untilRun(({ ended, gates }) => ended || gates.length > 0);
  expect([run.ended, run.gates, run.decisions.length]).toEqual(['completed', [], 1]);
  project.write({ 'shop.db': 'written by a server\0' });
  expect(await project.cli(['show'])).toMatchObject({ verdict: 'done' });
});

test('what commands and checks destroy under the names of build output asks nothing, and a rewind brings it back', async () => {
  const mine = {
    'tmp/scans.bin': 'scan'.repeat(10 * 2 ** 20),
    'out/results.csv': 'rows',
    'lib/notes.txt': 'notes',
    'audit.log': 'line\n'.repeat(2 * 2 ** 20),
    'shop.db': 'rows\0',
  };
  const check = `const fs = require('fs');
fs.writeFileSync('lib/notes.txt', 'built');
fs.appendFileSync('shop.db', 'more');
process.exit(Number(!fs.readFileSync('src/a.txt', 'utf8').includes('right')));`;
  const build = `const fs = require('fs'), [tmp, out, audit, shop] = Object.keys({ tmp: 1, out: 1, audit: 1, shop: 1 });
fs['rm' + 'Sync'](tmp, { recursive: true });
for (const path of [out + '/results.csv', out + '/new.js', audit + '.log', shop + '.db']) fs['write' + 'FileSync'](path, 'built\\0');`;
  const { project, model, person } = await approvedRun({
    files: { '.gitignore': 'tmp/\nout/\nlib/\n*.log\n*.db\n', 'check.cjs': check, 'build.cjs': build },
    prepare: (project) => project.write({ ...mine, 'server.log': 'one\n' }),
  });
  await model.does(bash('node build.cjs && echo two >> server.log && echo right > src/a.txt'));
  expect([project.read('tmp/scans.bin'), project.read('audit.log')]).toEqual([undefined, 'built\0']);
  await person.untilRun(({ edits }) => edits.some(({ paths }) => paths.includes('src/a.txt')));
  project.write({ 'out/saved-since.txt': 'mine' });
  await model.says(call('step_done'));
  const run = await person.untilRun(({ ended, gates }) => ended || gates.length > 0);
  expect([run.ended, run.decisions.length]).toEqual(['completed', 1]);

  await project.confirm(['rewind', 'build']);
  expect(Object.keys(mine).filter((path) => project.read(path) !== mine[path])).toEqual([]);
  const others = ['out/new.js', 'out/saved-since.txt', 'server.log'];
  expect(others.map((path) => project.read(path))).toEqual([undefined, 'mine', 'one\ntwo\n']);
});

test('a disk that fills up during a headless run is named at once', async ({ skip }) => {
  const project = scratchProject({ 'src/a.txt': 'start', 'check.cjs': '' });
  const disk = join(project.home, 'disk');
  mkdirSync(disk);
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=2m', 'tmpfs', disk]).status !== 0)
    skip('mounting is not allowed here');
  onTestFinished(() => void spawnSync('umount', ['-l', disk]));
  function fillDisk() {
    expect(() => writeFileSync(join(disk, 'filler'), Buffer.alloc(2 ** 21))).toThrow('ENOSPC');
    return bash('echo right > src/a.txt');
  }
  const requests = await scriptModel(project, scriptedModel({ linesFor: () => [fillDisk, call('step_done')] }), {
    settings: TRUSTING,
  });
  project.env.STEPLAMP_HOME = disk;
  await project.cli(['run', 'Fix it', '--pipeline', 'quick', '--manifest', manifestFile(), '--headless']);
  await project.confirm(['gate', 'APPROVE']);
  expect(await project.cli(['resume', '--headless'])).toMatchObject({
    exitCode: 1,
    error: expect.stringMatching(/^The disk is full/),
  });
  expect(requests.length).toBeLessThan(6);
});

test('the sidebar opens while the first snapshot is still being taken, and says so', async () => {
  const { project, person } = await puppetProject();
  const go = join(project.home, 'go');
  const realGit = spawnSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).stdout.trim();
  const slowGit = `#!/bin/sh\ncase "$*" in *update-index*) until [ -e '${go}' ]; do sleep 0.1; done;; esac\nexec ${realGit} "$@"\n`;
  mkdirSync(join(project.home, 'bin'));
  writeFileSync(join(project.home, 'bin/git'), slowGit, { mode: 0o755 });
  project.env.PATH = `${project.home}/bin:${project.env.PATH}`;
  person.open(['run', 'Fix it', '--pipeline', 'quick', '--manifest', manifestFile()]);
  try {
    expect(await person.sees('Saving a copy of 3 files')).not.toContain('No run yet');
    expect(project.run()).toBeUndefined();
  } finally {
    writeFileSync(go, '');
  }
  await person.untilAsked();
});
