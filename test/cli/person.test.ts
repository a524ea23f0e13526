import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  BUILD,
  CHAIN_FILES,
  chainProject,
  DESIGN,
  newChainArguments,
  onTerminal,
  refusal,
  statuses,
} from '../support/chain.ts';
import { scratchProject } from '../support/project.ts';

const inSession = ({ env }) => ({ env: { ...env, STEPLAMP_SESSION: 'a-session' } });

async function expectToBeAPersons(project, args) {
  const record = () =>
    [project.journal, join(project.dir, '../project.jsonl')].map((path) => readFileSync(path, 'utf8'));
  const before = record();
  expect(await project.cli(args)).toMatchObject(refusal(/Only a person.*no terminal/));
  const supervised = await onTerminal(project, args, inSession(project));
  expect(supervised).toMatchObject({ exitCode: 1, screen: expect.stringContaining('Only a person') });
  expect(await project.confirm(args, 'n')).toMatchObject({
    exitCode: 1,
    screen: expect.stringContaining('Nothing was changed'),
  });
  expect(record()).toEqual(before);
  const confirmed = await project.confirm(args);
  expect(confirmed.exitCode, confirmed.screen).toBe(0);
  return confirmed.screen;
}

test('a person’s verbs need a terminal, a "y", and no supervised session', async () => {
  const project = await chainProject([BUILD, DESIGN, 'Last|c'], { scoped: true });
  await project.cli(['halt', 'stop']);
  await expectToBeAPersons(project, ['release']);
  await expectToBeAPersons(project, ['advance']);
  project.write({ 'README.md': 'changed\n' });
  await project.cli(['step-done']);
  await expectToBeAPersons(project, ['gate', 'approve']);
  await expectToBeAPersons(project, ['rewind', 'design']);
  await expectToBeAPersons(project, ['undo']);
  await expectToBeAPersons(project, ['baseline']);
  await expectToBeAPersons(project, ['abandon']);
  expect(await project.cli(['show'])).toMatchObject({ ended: 'abandoned', lamp: 'Abandoned: Paging' });
  expect(project.read('README.md')).toBe('changed\n');
});

test('Enter and Ctrl+C are no', async () => {
  const project = scratchProject();
  await project.cli(['halt', 'stop']);
  for (const key of ['\r', '\x03']) expect((await project.confirm(['release'], key)).exitCode).toBe(1);
  expect(project.store().state().halt).toBeDefined();
});

test('a supervised Claude cannot shed a manifest, and its own chain runs nothing unapproved', async () => {
  const project = await chainProject([DESIGN], { scoped: true });
  const asLead = (args) => project.cli(args, inSession(project));
  const proposed = await asLead(newChainArguments(['Mine|c|touch ran'], [], 'Mine'));
  for (const args of [['rest'], ['switch', 'mine'], newChainArguments([DESIGN], ['--active'])])
    expect(await asLead(args)).toMatchObject(refusal(/only a person can set it aside/));
  expect(project.run().id).toBe(project.id);

  await project.cli(['switch', proposed.id]);
  expect(await asLead(['check'])).toMatchObject(refusal(/not approved/));
  expect(await asLead(['step-done'])).toMatchObject(
    refusal(/Approve these steps[\s\S]*\$ touch ran[\s\S]*steplamp gate APPROVE/),
  );
  expect((await asLead(['advance'])).ok).toBe(false);
  expect(project.read('ran')).toBeUndefined();
  expect((await project.confirm(['gate', 'APPROVE'])).screen).toContain('Will run:\n  touch ran');
  expect(statuses(await asLead(['step-done']))).toBe('proven');
});

test('after three failures in a session a person takes over, and only their step-done tries again', async () => {
  const project = await chainProject([BUILD]);
  const asLead = () => project.cli(['step-done'], inSession(project));
  for (let round = 1; round < 3; round++) await asLead();
  expect(await asLead()).toMatchObject(refusal(/failed 3 times/));
  project.write({ 'src/ok': '' });
  expect(await asLead()).toMatchObject(refusal(/A person must decide/));
  expect((await project.cli(['step-done'])).state).toBe('done');
});

test('a run from another user is shown, with nothing proven, and runs nothing until it is adopted', async () => {
  const theirs = await chainProject(['First|c|touch first.ran', 'Second|c|touch second.ran']);
  await theirs.cli(['step-done']);
  const project = scratchProject({ ...CHAIN_FILES, '.gitignore': '*.ran' });
  const dir = join(project.root, '.steplamp/runs', theirs.id);
  cpSync(theirs.dir, dir, { recursive: true });
  Object.assign(project, { dir, journal: join(dir, 'journal.jsonl') });

  const shown = await project.cli(['switch', 'paging']);
  expect(shown).toMatchObject({ ok: true, problem: expect.stringContaining('steplamp adopt') });
  expect(statuses(shown)).toBe('claimed active');
  for (const args of [
    ['check'],
    ['step-done'],
    ['advance'],
    ['rewind', '1'],
    ['note', 'x'],
    ['report'],
    ['resume', '--headless'],
  ])
    expect((await project.cli(args)).error, args[0]).toContain('steplamp adopt');
  expect((await project.cli(['validate'])).unverified).toEqual([theirs.id]);

  expect(await expectToBeAPersons(project, ['adopt', 'paging'])).toContain('touch second.ran');
  expect(statuses(await project.cli(['show']))).toBe('claimed active');
  expect(project.read('first.ran')).toBeUndefined();
  expect(statuses(await project.cli(['step-done']))).toBe('proven proven');
  expect(project.read('first.ran')).toBe('');
});

test('init writes a config once, and trust covers exactly the commands that were read', async () => {
  const project = scratchProject({ 'package.json': '{"scripts":{"test":"node --test"}}', 'README.md': '# x\n' });
  expect(await project.cli(['init'])).toMatchObject({ written: true, checks: ['npm test'] });
  expect((await project.cli(['validate'])).ok).toBe(true);
  project.write({ '.steplamp/config.yaml': 'notify: touch rang\n' });
  expect((await project.cli(['init'])).written).toBe(false);
  expect(await project.cli(['trust'])).toMatchObject(refusal(/no terminal/));
  expect((await project.confirm(['trust'])).screen).toContain('notify: touch rang');
  expect(await project.cli(['trust'])).toMatchObject({ ok: true, trusted: [] });
  project.write({ '.steplamp/config.yaml': 'notify: touch other\n' });
  expect((await project.cli(['trust'])).ok).toBe(false);
});

test('init tries each check once if the person agrees, and leaves out one that turns out to rewrite a file', async () => {
  const files = {
    'package.json': JSON.stringify({ scripts: { test: 'node check.cjs', lint: 'node tidy.cjs' } }),
    'check.cjs': "require('fs').writeFileSync('results.xml', ''); process.exit(3);",
    'tidy.cjs': "require('fs').writeFileSync('a.txt', 'tidied');",
    'a.txt': 'untidy',
  };
  const [declining, agreeing] = [scratchProject(files), scratchProject(files)];
  await declining.confirm(['init'], 'n');
  expect(declining.read('a.txt')).toBe('untidy');
  expect(declining.read('.steplamp/config.yaml')).toContain('- npm run lint');
  const terminal = agreeing.open(['init']);
  for (const question of ['Run each once', 'Put them back?']) {
    await terminal.waitFor(question);
    terminal.write('y');
  }
  await terminal.waitFor('Tried `npm test`: it failed, with exit code 3.');
  expect(agreeing.read('a.txt')).toBe('untidy');
  expect(agreeing.read('.steplamp/config.yaml')).toContain('- npm test\n# Left out `npm run lint`: it changed a.txt.');
});
