import { execFileSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { TOTAL } from '../../src/demo/sample-project.ts';
import { DISCOUNT_TEST, MANIFEST, RIGHT, TESTS } from '../../src/demo/stories/discount.ts';
import { WORKFLOW } from '../../src/demo/stories/tasks.ts';
import { currentGate } from '../../src/engine/steps.ts';
import { finished } from '../support/delivery.ts';
import { call, pipelineProject, read, report, write, yamlFile } from '../support/flows.ts';
import { untilRun } from '../support/project.ts';
import { FOCUS_KEY } from '../support/puppet.ts';
import { git, scratchDir } from '../support/scratch.ts';

const PASSPHRASE = 'open sesame';
const ASKING = 'Please enter the passphrase';
const WORK = [read(TOTAL), [write(TOTAL, RIGHT), write(DISCOUNT_TEST, TESTS)]];

/** Has the project sign with a made-up key, through the real pinentry. Gives a way to ask whether HEAD is well signed. */
function signWithGpg(project) {
  const pinentry = execFileSync('sh', ['-c', 'command -v pinentry-curses'], { encoding: 'utf8' });
  project.env.GNUPGHOME = scratchDir({ 'gpg-agent.conf': `pinentry-program ${pinentry}s2k-count 65536\n` });
  const run = (program, ...args) =>
    execFileSync(program, args, { cwd: project.root, env: project.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  const endAgent = () => void run('gpgconf', '--kill', 'gpg-agent');
  onTestFinished(endAgent);
  const unattended = ['--batch', '--pinentry-mode=loopback', `--passphrase=${PASSPHRASE}`];
  run('gpg', ...unattended, '--quick-generate-key', 'test@example.com', 'ed25519');
  // It would remember the passphrase.
  endAgent();
  git(project.root, 'config', 'user.signingKey', 'test@example.com');
  git(project.root, 'config', 'commit.gpgSign', 'true');
  return () => run('git', 'log', '-1', '--format=%G?') === 'G';
}

test("finish lets gpg's pinentry ask for the passphrase, and commits nothing if that is cancelled", async () => {
  const project = await finished();
  const isSigned = signWithGpg(project);
  const asked = async () => {
    const terminal = project.open(['finish']);
    await terminal.waitFor('[y/N]');
    terminal.write('y');
    await terminal.waitFor(ASKING);
    return terminal;
  };
  const cancelled = await asked();
  cancelled.write('\t\t\r');
  expect(await cancelled.exited).toMatchObject({ exitCode: 1 });
  expect(cancelled.screen()).toContain('could not sign');
  expect([project.git('branch', '--list'), project.git('rev-list', '--count', 'HEAD')]).toEqual(['* main', '1']);

  const terminal = await asked();
  terminal.write('wrong\r');
  await terminal.waitFor('Bad Passphrase');
  terminal.write(`${PASSPHRASE}\r`);
  expect(await terminal.exited).toMatchObject({ exitCode: 0 });
  expect([terminal.screen(), isSigned()]).toEqual([expect.stringContaining('Committed'), true]);
});

test('from the sidebar, pinentry gets the whole terminal and every key, and the screen comes back', async () => {
  const project = await pipelineProject({ build: [...WORK, call('step_done')] });
  const isSigned = signWithGpg(project);
  const app = project.open(['run', 'Add a discount', '--pipeline', 'quick', '--manifest', yamlFile(MANIFEST)]);
  await project.decide('APPROVE', '', app);
  await untilRun(project, ({ ended }) => ended, app);
  app.write(FOCUS_KEY);
  await app.waitFor('f finish');
  app.write('f');
  await app.waitFor('Commit to');
  app.write('y');
  await app.waitFor(ASKING);
  app.write(`${PASSPHRASE}\r`);
  await app.waitFor(/Committed \w{10}/);
  expect([isSigned(), app.raw().includes(PASSPHRASE)]).toEqual([true, false]);
});

test('a pipeline asks at a gate before pinentry takes the terminal', async () => {
  const task = { id: 'T1', title: 'Discount', owns: [TOTAL, DISCOUNT_TEST], proof: `node --test ${DISCOUNT_TEST}` };
  const plan = [report('One commit.', { tasks: [task] })];
  const scenes = { ...WORKFLOW.scenes, plan, 'plan to tasks': plan, 'T1 build': [...WORK, report('Built.')] };
  const project = await pipelineProject(scenes);
  const isSigned = signWithGpg(project);
  const app = project.open(['run', 'Add a discount', '--pipeline', 'workflow']);
  const gate = async () => currentGate(await untilRun(project, currentGate, app));
  while ((await gate()).kind !== 'takeover') await project.decide();
  expect([(await gate()).details.join('\n'), app.raw().includes(ASKING)]).toEqual([
    expect.stringContaining('passphrase'),
    false,
  ]);
  await project.decide('REVISE');
  await app.waitFor(ASKING);
  app.write(`${PASSPHRASE}\r`);
  await untilRun(project, ({ commits }) => commits.length > 0, app);
  expect(isSigned()).toBe(true);
});
