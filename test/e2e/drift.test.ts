import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { approvedRun, bash, call, FOCUS_KEY, MANIFEST, puppetProject } from '../support/puppet.ts';
import { git, scratchRepo, writeFiles } from '../support/scratch.ts';

const STRAYED = ['docs/b.txt', 'docs/gone.txt', 'docs/made.txt', 'docs/new-name.txt', 'docs/old-name.txt'];
const WITH_SCRIPT = {
  files: {
    'docs/gone.txt': 'gone\n',
    'docs/old-name.txt': 'renamed\n',
    'docs/dirty.txt': 'committed\n',
    'generate.cjs': `const fs = require('fs');
fs.writeFileSync('src/a.txt', 'right');
fs.writeFileSync('docs/made.txt', 'made');
fs.appendFileSync('docs/b.txt', 'changed');
fs.renameSync('docs/old-name.txt', 'docs/new-name.txt');
fs.rmSync('docs/gone.txt');`,
  },
  prepare: (project) => project.write({ 'docs/dirty.txt': 'mine\n', 'docs/untracked.txt': 'mine\n' }),
};

test('a script that writes out of scope holds the step, and the person can revert that and undo the revert', async () => {
  const { project, model, person, app } = await approvedRun(WITH_SCRIPT);
  const status = () => git(project.root, 'status', '--porcelain', 'docs');
  const before = status();
  await model.does(bash('node generate.cjs'));
  const strayed = status();
  await model.handsIn(call('step_done'));
  expect((await person.untilGate('drift')).paths.toSorted()).toEqual(STRAYED);
  for (const path of STRAYED) await person.sees(path);
  expect(status()).toBe(strayed);
  expect(await project.cli(['step-done'])).toMatchObject({
    ok: false,
    error: expect.stringMatching(/outside the scope/),
  });
  expect(project.run().proofs).toEqual([]);

  app.write(FOCUS_KEY);
  await person.presses('u', 'u revert');
  expect(await model.hears()).toMatch(/REVERT[\s\S]*the run is over/);
  expect(status()).toBe(before);
  expect([project.read('docs/dirty.txt'), project.read('src/a.txt')]).toEqual(['mine\n', 'right']);

  await project.confirm(['undo']);
  expect(status()).toBe(strayed);
});

test('the person can keep such changes, even committed ones, which amends the scope', async () => {
  const { project, model, person } = await approvedRun(WITH_SCRIPT);
  await model.does(bash('node generate.cjs'));
  git(project.root, 'commit', '-qam', 'All of it');
  await model.rests('Finished.');
  expect((await person.untilGate('drift')).paths.toSorted()).toEqual(STRAYED);
  expect((await project.confirm(['gate', 'APPROVE'])).screen).toContain('docs/made.txt');
  expect(await model.hears()).toContain('the run is over');
  expect(project.run().amendments.toSorted()).toEqual(STRAYED);
  expect(project.read('docs/made.txt')).toBe('made');
});

test('Claude can ask to widen the scope, and gets only what the person grants', async () => {
  const { project, model, person } = await approvedRun();
  const widen = (path) => model.says(call('widen_scope', { paths: [path], reason: 'It documents a.txt.' }));
  await widen('docs/');
  await person.sees(/Widen the scope[\s\S]*It documents a\.txt/);
  await project.confirm(['gate', 'REVISE', 'only the one file']);
  expect(await model.hears()).toMatch(/The person refused[\s\S]*only the one file/);
  expect(await model.writes('docs/b.txt', 'early')).toContain('outside allowed_paths');

  await widen('docs/b.txt');
  await person.untilGate('widen');
  await person.sees('Widen the scope');
  await person.views();
  await person.types('APPROVE');
  expect(await model.hears()).toMatch(/The person widened the scope[\s\S]*view[\s\S]*APPROVE/);
  await model.writes('docs/b.txt', 'documented');
  expect(await model.writes('docs/c.txt', 'more')).toContain('outside allowed_paths');
  await model.writes('src/a.txt', 'right');
  expect(await model.does(call('step_done'))).toContain('the run is over');
  expect(project.read('docs/b.txt')).toBe('documented');
});

test('sibling repositories that a drafted manifest names are held to it too', async () => {
  const sibling = scratchRepo({ 'lib/c.txt': 'start\n', 'other.txt': 'start\n' });
  writeFiles(sibling, { 'dirty.txt': 'mine\n' });
  const path = `../${basename(sibling)}`;
  const { project, model, person } = await puppetProject({
    files: { 'generate.cjs': `require('fs').writeFileSync('${path}/other.txt', 'changed');` },
  });
  person.open(['run', 'Fix both', '--pipeline', 'quick']);
  const manifest = { ...MANIFEST, target_repos: [{ path, allowed_paths: ['lib/'] }] };
  await model.handsIn(call('report', { status: 'CLEAN', summary: 'Two repositories.', manifest }));
  await person.sees(`${path}/lib`);
  await person.types('APPROVE');
  const write = (name) => model.does({ tool: 'Write', input: { file_path: join(sibling, name), content: 'new' } });
  await write('lib/new.txt');
  expect(await write('stray.txt')).toContain('outside allowed_paths');
  expect([project.read(`${path}/lib/new.txt`), project.read(`${path}/stray.txt`)]).toEqual(['new', undefined]);
  await model.does(bash('echo right > src/a.txt; node generate.cjs'));
  await model.says(call('step_done'));
  expect((await person.untilGate('drift')).paths).toEqual([`${path}/other.txt`]);
  await project.confirm(['gate', 'REVERT']);
  await person.untilRun(({ ended }) => ended);
  expect([project.read(`${path}/other.txt`), project.read(`${path}/dirty.txt`)]).toEqual(['start\n', 'mine\n']);
});

test('a change that the person keeps is not thereby open to Claude, and a takeover ends its turn', async () => {
  const { project, model, person } = await approvedRun({ manifest: { forbidden_paths: ['docs/'] } });
  project.write({ 'docs/b.txt': 'mine\n' });
  await model.writes('src/a.txt', 'wrong');
  await model.rests('Finished.');
  await person.untilGate('drift');
  await project.confirm(['gate', 'APPROVE']);
  await model.hears();
  expect(await model.writes('docs/b.txt', "Claude's")).toContain('forbidden_paths');
  await model.does(call('step_done'));
  expect((await model.handsIn(call('step_done'))).kind).toBe('takeover');
  expect([project.read('docs/b.txt'), project.read('src/a.txt')]).toEqual(['mine\n', 'wrong']);
});
