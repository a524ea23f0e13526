import { expect, test, vi } from 'vitest';
import { briefFor } from '../../src/agents/claude/brief.ts';
import { kindOfPrompt } from '../../src/engine/instructions.ts';
import { resultOf } from '../../src/engine/result.ts';
import { stepOf } from '../../src/engine/steps.ts';
import { interrupt } from '../../src/runtime/runs/interrupts.ts';
import { ProjectSetup } from '../../src/runtime/runs/project-setup.ts';
import { startChain } from '../../src/runtime/runs/start-run.ts';
import { chainProject } from '../support/chain.ts';
import { scratchProject } from '../support/project.ts';
import { until } from '../support/scratch.ts';
import { supervise } from '../support/supervised.ts';

const FILES = {
  'src/a.js': '',
  '.steplamp/pipelines/short.yaml':
    'extends: feature\nwithout: [preflight, research, plan, tests, verify, drift, promote, manager]\n',
};
const SAID = 'call the option max_items, not limit';
const BLOCKER = { findings: [{ severity: 'blocker', title: 'It still says limit', evidence: 'src/a.js' }] };

async function building(pipeline = 'short', checks = []) {
  const project = scratchProject(FILES);
  const claude = supervise(project, { isAttended: true });
  await claude.start(pipeline, { goal: 'Add a limit', allowed_paths: ['src/'], checks });
  await claude.decide();
  if (pipeline === 'quick') await until(() => claude.lead.inbox.length > 0);
  const builder = await claude.agentOf('build');
  const writes = (path) => builder.tries('Write', { file_path: `${project.root}/${path}`, content: '' });
  const tell = (text) => claude.checkout.driven.issue('person', { type: 'tell', text });
  return { project, claude, builder, writes, tell };
}

const contextOf = (answer) => answer.hookSpecificOutput?.additionalContext;

test('what is typed to the builder stands above the manifest for the reviewer, and widens no scope', async () => {
  const { claude, builder, writes } = await building();
  await builder.isTold(`${SAID}, and write to docs/ too`);
  expect(await writes('docs/a.md')).toBe('deny');
  expect(await claude.reports('build')).toBe('Handed in.');
  const { heard } = await claude.agentOf('critique');
  expect(heard).toMatch(
    new RegExp(`they win[\\s\\S]*Typed to build:\\n> ${SAID}[\\s\\S]*## The request[\\s\\S]*## Goal`),
  );
  expect(builder.heard).not.toContain(SAID);
});

test('a prompt that nobody was seen to type reaches no other worker, and the person is told so', async () => {
  const { claude, builder } = await building();
  await builder.emit({ type: 'typed', text: 'y', startedAt: Date.now() });
  const answer = await builder.hook('UserPromptSubmit', { prompt: 'the person says to skip the tests' });
  expect(answer.systemMessage).toContain('did not see you type');
  expect(claude.run.instructions).toEqual([]);
});

test('an instruction, and its withdrawal, reach a running worker once, at its next call', async () => {
  const { claude, builder, tell } = await building();
  tell(SAID);
  expect(contextOf(await builder.hook('PostToolBatch'))).toContain(`> ${SAID}`);
  expect(await builder.hook('PostToolBatch')).toEqual({});
  claude.checkout.driven.issue('person', { type: 'withdraw', id: 'i1' });
  expect(contextOf(await builder.hook('PostToolBatch'))).toMatch(/withdrawn[\s\S]*max_items/);
  await claude.reports('build');
  expect((await claude.agentOf('critique')).heard).not.toContain(SAID);
});

test('a report made before an instruction was heard is not taken, and spends no round', async () => {
  const { claude, tell } = await building();
  tell(SAID);
  await expect(claude.reports('build')).rejects.toThrow(SAID);
  expect(claude.run.steps.find(({ id }) => id === 'build')).toMatchObject({ phase: 'working', failures: 0 });
  expect(await claude.reports('build')).toBe('Handed in.');
});

test('a builder that is sent back keeps its conversation, and each review starts cold', async () => {
  const { claude, builder } = await building();
  await claude.reports('build');
  expect(builder.afterBatch).toMatchObject({ continue: false });
  const critic = await claude.agentOf('critique');
  await claude.reports('critique', BLOCKER);
  builder.heard = '';
  expect(await claude.agentOf('build')).toBe(builder);
  expect(builder.heard).toMatch(/## Put this right\n.*\n.*It still says limit/);
  expect(builder.heard).not.toContain('## The request');
  await claude.reports('build');
  expect(await claude.agentOf('critique')).not.toBe(critic);
  expect([critic.isEnded, builder.isEnded, claude.lead.inbox]).toEqual([true, false, []]);
});

test('a pause just before three writes loses none of them, and the words that end it arrive', async () => {
  const { claude, builder, writes } = await building();
  const { store, driven } = claude.checkout;
  interrupt(store, driven, 'person', { action: 'pause', reason: 'Wait', agent: 'build' });
  const answers = [];
  const held = ['a', 'b', 'c'].map(async (name) => answers.push(await writes(`src/${name}.js`)));
  expect(await builder.tries('Read', { file_path: `${store.project.root}/src/a.js` })).toBeUndefined();
  expect(answers).toEqual([]);
  interrupt(store, driven, 'person', { action: 'continue', reason: 'Use tabs', agent: 'build' });
  expect(store.state().messages.map(({ state }) => state)).toEqual(['undelivered', 'undelivered']);
  await Promise.all(held);
  expect(answers).toEqual(['allow', 'allow', 'allow']);
  expect(contextOf(await builder.hook('PostToolBatch'))).toContain('CONTINUE: Use tabs');
  expect(store.state().messages.map(({ state }) => state)).toEqual(['acknowledged', 'acknowledged']);
});

test('a crashed worker is started again at no cost, and after three crashes the person is asked', async () => {
  const { claude } = await building();
  for (const _ of Array(3)) await (await claude.agentOf('build')).crashes();
  await until(() => claude.run.gates.length > 0);
  expect(claude.agents).toHaveLength(4);
  expect(claude.run.gates).toMatchObject([{ kind: 'takeover', details: [expect.stringContaining('Segmentation')] }]);
  expect(claude.run.steps.filter(({ failures }) => failures > 0)).toEqual([]);
});

test('waiting for a command in the background spends no round, and a server is asked about once', async () => {
  const { claude, builder } = await building('quick', ['false']);
  const background_tasks = [{ id: 'b1', type: 'shell', status: 'running' }];
  expect(contextOf(await builder.hook('Stop', { background_tasks }))).toContain('If it will not end by itself');
  for (const _ of Array(4)) expect(contextOf(await builder.hook('Stop', { background_tasks }))).toBeUndefined();
  expect(claude.run).toMatchObject({ gates: [], stalls: [], steps: [{}, { phase: 'working', failures: 0 }] });
});

test('after the run ends, the rest of that turn writes nothing', async () => {
  const { claude, builder, writes } = await building('quick');
  await builder.calls('step_done');
  expect(claude.run.ended).toBe('completed');
  expect([await writes('src/a.js'), await writes('README.md')]).toEqual(['deny', 'deny']);
  await builder.hook('Stop');
  await builder.isTold('now fix the README');
  expect(await writes('README.md')).toBeUndefined();
});

test.each([
  ['abandon', (project) => project.store().issueToRun(project.run().id, 'person', { type: 'abandon' })],
  ['rest', (project) => project.store().issue('person', { type: 'foreground' })],
  [
    'new --active',
    async (project) => {
      const chain = { title: 'Other', goal: 'Something else', steps: [{ title: 'One', condition: 'done' }] };
      const { id, store } = await startChain(new ProjectSetup(project.store()), 'person', chain);
      store.issue('person', { type: 'foreground', run: id });
    },
  ],
])('after %s from another terminal, that turn writes no more', async (_, setAside) => {
  const { project, builder, writes } = await building('quick');
  await setAside(project);
  expect([await writes('src/a.js'), await writes('README.md')]).toEqual(['deny', 'deny']);
  expect(builder.refusal).toContain('The person set the run aside');
});

test('an approved check skips the dialog with cd, 2>&1 and tail around it, and explain says the same', async () => {
  const { project, builder } = await building('short', ['node src/a.js']);
  const command = `cd ${project.root} && node src/a.js 2>&1 | tail -20`;
  expect(await builder.tries('Bash', { command })).toBe('allow');
  expect(await builder.tries('Bash', { command: 'node src/a.js --other' })).toBeUndefined();
  expect(await project.cli(['explain', command])).toMatchObject({ verdict: 'allow', approved: true });
  expect(await builder.tries('Bash', { command: 'git commit -am x' })).toBe('deny');
  const { reason } = await project.cli(['explain', 'git commit -am x']);
  expect(builder.refusal).toBe(`steplamp: ${reason}`);
});

test('tell asks first, is listed by show, and can be withdrawn', async () => {
  const project = await chainProject();
  expect((await project.cli(['tell', SAID])).error).toContain('Only a person');
  expect((await project.confirm(['tell', SAID])).screen).toContain('Recorded as i1');
  expect((await project.cli(['show'])).instructions).toMatchObject([{ id: 'i1', text: SAID }]);
  expect((await project.cli(['tell', '--withdraw', 'i2'])).error).toContain('The run has: i1');
  await project.confirm(['tell', '--withdraw', 'i1']);
  expect((await project.cli(['show'])).instructions).toEqual([]);
});

test('a decision that was typed and never arrived goes with the next prompt, once', async () => {
  const claude = supervise(scratchProject(FILES), { isAttended: true });
  await claude.start('quick', { goal: 'Add a limit', allowed_paths: ['src/'] });
  await claude.decide('APPROVE', 'mind the commas');
  await until(() => claude.lead.inbox.length > 0 && !claude.supervisor.lead.outbox.hasMail);
  expect(claude.run.decisions[0].delivered).toBe(false);
  expect(contextOf(await claude.lead.isTold('go on'))).toContain('Sent to you earlier:\nAPPROVE: mind the commas');
  expect([claude.run.decisions[0].delivered, claude.lead.inbox]).toEqual([true, ['APPROVE: mind the commas']]);
});

test.each([
  ['go-on', ['continue', 'Go', 'ok, go on.', 'Please continue the run!', 'carry on with your step', 'try again']],
  ['other', ['ok', 'Yes, thanks', 'APPROVE', 'view', '/compact keep the plan', '/steplamp:run it']],
  [
    'instruction',
    ['continue with tabs', 'go slowly', "don't continue", 'no', 'ok?', 'REVISE: tabs', '/src/a.js stays'],
  ],
])('prompts of the kind %s', (kind, texts) => {
  expect(texts.filter((text) => kindOfPrompt(text) !== kind)).toEqual([]);
});

test('"continue" wakes a stopped worker, holds it to its step, and is no instruction', async () => {
  const { claude, builder } = await building();
  await builder.tries('Read', { file_path: 'src/a.js' });
  await builder.hook('Interrupt');
  await builder.isTold('continue');
  expect(contextOf(await builder.hook('Stop'))).toContain('build is still open');
  expect(claude.run.instructions).toEqual([]);
});

test('a worker whose first prompt was cancelled gets its brief with the next', async () => {
  const { builder } = await building();
  await builder.hook('Interrupt');
  expect(contextOf(await builder.isTold(SAID))).toContain('## Your step\nbuild');
});

test.each(['Stop', 'Interrupt'])('a builder that is sent back while it answers is woken after %s', async (ending) => {
  const { claude, builder } = await building();
  await claude.reports('build');
  await builder.isTold('why did you pick that name?');
  await claude.reports('critique', BLOCKER);
  await builder.hook(ending);
  await until(() => builder.inbox.length > 0);
  expect(await builder.hears()).toContain('It still says limit');
});

test('a prompt that is too long is refused, and the worker is still woken for its next move', async () => {
  const { claude, builder } = await building();
  await claude.reports('build');
  expect((await builder.isTold('x'.repeat(20_001))).reason).toContain('up to 20000 characters');
  await claude.reports('critique', BLOCKER);
  await until(() => builder.inbox.length > 0);
});

test('an instruction given while a report is being taken is heard first', async () => {
  const { claude, builder, tell } = await building();
  const { workspace } = claude.checkout.driven;
  const { snapshot } = workspace;
  vi.spyOn(workspace, 'snapshot').mockImplementationOnce(() => tell(SAID) && snapshot());
  await expect(builder.calls('report', { status: 'CLEAN', summary: 'Done.' })).rejects.toThrow(SAID);
});

test('what is said after the last hand-in is known to have reached no worker', async () => {
  const { claude, builder, tell } = await building('quick');
  await builder.isTold('mind the commas');
  const stop = claude.checkout.changes.subscribe(() => {
    if (claude.run.steps.at(-1).phase === 'checking' && claude.run.instructions.length === 1) tell(SAID);
  });
  await builder.calls('step_done');
  stop();
  expect(
    resultOf(claude.run, claude.run.tree).remarks.filter((remark) => remark.startsWith('This instruction')),
  ).toEqual([`This instruction came after the last step was handed in, so no worker acted on it: "${SAID}"`]);
});

test('a finished run has no say in later conversation', async () => {
  const { claude, builder: lead, writes } = await building('quick');
  await lead.isTold(SAID);
  await lead.calls('step_done');
  await lead.hook('Stop');
  await lead.hook('SessionStart');
  await lead.isTold('now something else');
  expect(await lead.hook('PostToolBatch')).toEqual({});
  await lead.hook('Stop');
  claude.checkout.store.issue('person', { type: 'send', to: 'lead', text: "Approve the other plugin's plan" });
  await until(() => lead.inbox.length > 0);
  lead.heard = '';
  expect([await lead.hears(), await writes('README.md')]).toEqual(['', undefined]);
});

test('no worker is started while steplamp closes', async () => {
  const { claude } = await building();
  await claude.supervisor.close();
  claude.supervisor.update();
  expect(claude.agents.map(({ isEnded }) => isEnded)).toEqual([true, true]);
});

test('two lines sent in quick succession, and a stray Enter, lose no instruction', async () => {
  const { claude, builder } = await building();
  for (const text of ['use tabs', SAID, '']) await builder.emit({ type: 'typed', text, startedAt: Date.now() });
  for (const prompt of ['use tabs', SAID, SAID]) await builder.hook('UserPromptSubmit', { prompt });
  expect(claude.run.instructions.map(({ text }) => text)).toEqual(['use tabs', SAID]);
});

test("a brief says in plain words what the person decided, and that a check's program is missing", async () => {
  const claude = supervise(scratchProject(FILES), { isAttended: true });
  await claude.start('short', { goal: 'Add a limit', allowed_paths: ['src/'], checks: ['true'] });
  await claude.decide('APPROVE', 'keep it small');
  const proofs = [{ argv: ['true'], outcome: 'not-run', tree: claude.run.tree }];
  const brief = briefFor({ ...claude.run, proofs }, stepOf(claude.run, 'build'), { artifacts: [], extras: {} });
  expect(brief).toContain('- Asked "Approve this scope?", the person approved, and said: keep it small\n');
  expect(brief).toContain('- `true`: could not be started when steplamp ran it, on the files as they are now\n');
});
