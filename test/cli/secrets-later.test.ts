import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { Switchboard } from '../../src/app/screen/switchboard.ts';
import { syncMem0 } from '../../src/memory/mem0/sync.ts';
import { Memory } from '../../src/memory/memory.ts';
import { masked } from '../../src/runtime/checks/saved-results.ts';
import { pastRun } from '../memory/support.ts';
import { BUILD, CHAIN_FILES, chainProject, DESIGN, newChainArguments } from '../support/chain.ts';
import { scratchProject, scriptModel } from '../support/project.ts';
import { git, STEPLAMP } from '../support/scratch.ts';

// The ways out that are easy to forget: other processes, later days, standard error and the smaller panels.

const KNOWN = 'plain-Words-only';
const ENV = { '.env': `DEPLOY_TOKEN=${KNOWN}\n` };
const LEAK = /plain-words/i;

function projectWithEnv(files = {}) {
  const project = scratchProject({ ...CHAIN_FILES, '.gitignore': '.env\n', ...files });
  project.write(ENV);
  return project;
}

function storedBy({ root }) {
  return readdirSync(join(root, '.git/steplamp/runs'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.parentPath.includes('.trees'))
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'))
    .join('\n');
}

test('a value stays masked once it has left .env or the environment', async () => {
  const project = projectWithEnv();
  project.env.MAIL_PASSWORD = 'plain-words-too';
  const words = `Use ${KNOWN} and plain-words-too`;
  await project.cli(['new', words, '--goal', words, '--step', `${words}|done|sh test/check.sh`, '--active']);
  delete project.env.MAIL_PASSWORD;
  project.write({ '.env': 'DEPLOY_TOKEN=a-newer-one\n', 'src/ok': '' });
  const outputs = [];
  for (const verb of ['show', 'list', 'step-done', 'report']) outputs.push(await project.cli([verb]));
  outputs.push(await project.confirm(['finish']));
  expect(git(project.root, 'log', '--all', '--format=%s')).toContain('Use [redacted] and [redacted]');
  expect(JSON.stringify(outputs) + storedBy(project)).not.toMatch(LEAK);
});

test('the diff of a tracked .env hides the value that it had before', async () => {
  const project = await chainProject([DESIGN], { files: { 'src/.env': `PORT=3000\nMAPS_KEY=${KNOWN}\n` } });
  project.write({ 'src/.env': 'PORT=3000\nMAPS_KEY=a-newer-one\n' });
  expect((await project.cli(['diff'])).diff).toContain(' PORT=3000\n-MAPS_KEY=[redacted]\n+MAPS_KEY=[redacted]');
});

test("the run's copy of a manifest hides a value, and its check runs with the one that the source has now", async () => {
  const manifest = (value) => `goal: Use ${KNOWN}\nallowed_paths: [src]\nchecks: [grep -q ${value} src/a.txt]\n`;
  const project = projectWithEnv({ 'scope.yaml': manifest(KNOWN) });
  project.write({ '.env': `${ENV['.env']}NEXT_TOKEN=plain-words-next\n` });
  await chainProject([DESIGN], { project, scoped: true });
  const checks = () => project.run().manifest.value.checks;
  expect(checks()).toEqual([['grep', '-q', KNOWN, 'src/a.txt']]);
  expect(await project.cli(['validate'])).toMatchObject({ ok: true });
  expect(storedBy(project)).not.toMatch(LEAK);
  project.write({ 'scope.yaml': manifest('plain-words-next') });
  await project.cli(['gate', 'view']);
  expect(checks()).toEqual([['grep', '-q', 'plain-words-next', 'src/a.txt']]);
  expect(project.run().gates).toMatchObject([{ kind: 'manifest-changed' }]);
  expect(storedBy(project)).not.toMatch(LEAK);
});

test('the lamp that a headless run prints to standard error is masked', async () => {
  const project = await chainProject([`Use ${KNOWN}|done`], { project: projectWithEnv() });
  await scriptModel(project, () => undefined);
  const options = { cwd: project.root, env: project.env, extendEnv: false, reject: false, detached: true };
  const { stderr } = await execa(process.execPath, [STEPLAMP, 'resume', '--headless'], options);
  expect(stderr).toContain('Use [redacted]');
  expect(stderr).not.toMatch(LEAK);
});

test('the list of runs on the screen is masked', async () => {
  const project = projectWithEnv();
  await project.cli(newChainArguments([`Step ${KNOWN}|done`], [], `Other ${KNOWN}`));
  await chainProject([BUILD], { project });
  const terminal = project.open(['watch']);
  await terminal.waitFor('Paging');
  terminal.write('s');
  await terminal.waitFor('Other');
  expect(terminal.raw()).not.toMatch(LEAK);
});

test('the refusal of a key is masked', async () => {
  const project = projectWithEnv();
  const refuse = () => Promise.reject(new Error(`No ${KNOWN}`));
  const controller = { subscribe() {}, act: refuse, previewDelivery: refuse, previewRewind: refuse };
  const switchboard = new Switchboard({ checkout: { store: project.store() }, controller }, refuse, '');
  for (const ask of ['act', 'previewDelivery', 'previewRewind'])
    await expect(switchboard[ask]({ kind: 'undo' })).rejects.toThrow('No [redacted]');
});

test('an error that ends the app is masked', async () => {
  const project = projectWithEnv();
  await scriptModel(project, () => undefined);
  const terminal = project.open(['run', 'Fix it', '--pipeline', KNOWN]);
  await terminal.exited;
  expect(terminal.screen()).toContain('[redacted]');
  expect(terminal.raw()).not.toMatch(LEAK);
});

test('what explain reads from standard input is masked in its answer', async () => {
  const project = projectWithEnv();
  const input = JSON.stringify({ tool_name: 'Bash', tool_input: { command: `touch src/${KNOWN}` } });
  expect((await project.cli(['explain', '--stdin'], { input })).writes).toEqual(['src/[redacted]']);
});

test('Mem0 is not sent a value that was put in .env only after it was said', async () => {
  const bodies = [];
  const server = createServer(async (request, response) => {
    bodies.push(await text(request));
    response.end('{"results":[]}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const project = scratchProject({ 'src/a.js': '' });
  pastRun(project.store(), 'run').tell('Always deploy with said-too-soon');
  expect(new Memory(project.store()).list()).toHaveLength(1);
  project.write({ '.env': 'DEPLOY_TOKEN=said-too-soon\n' });
  const settings = { url: `http://127.0.0.1:${server.address().port}`, api: 'server', scope: 'team' };
  await syncMem0(project.store(), settings, new AbortController().signal);
  expect(bodies.join()).toContain('Always deploy with [redacted]');
  expect(bodies.join()).not.toContain('said-too-soon');
});

test('why a result file could not be read is masked before it is saved', () => {
  projectWithEnv().store();
  expect(masked({ kind: 'unreadable', why: `Bad tag <${KNOWN}>` }).why).toBe('Bad tag <[redacted]>');
});
