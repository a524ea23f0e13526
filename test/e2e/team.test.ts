import { expect, test } from 'vitest';
import { isRunning } from '../../src/store/claim.ts';
import { startScriptedCodex } from '../support/codex.ts';
import { call, heldLine, noFindings, read, report, shell, showTab, type, write } from '../support/flows.ts';
import { claudePid, untilRun } from '../support/project.ts';
import { until } from '../support/scratch.ts';
import { building, built, FRONT, fileOf, TASKS, teamProject } from '../support/team.ts';

const RUN = ['run', 'Build the packages', '--pipeline', 'team'];
const stepOf = (project, id) => project.run().steps.find((step) => step.id === id);

test('three builders work at once: one strays, one is interrupted, and steplamp is killed and resumed', async () => {
  const [first, second] = [heldLine(report('Built one.')), heldLine('Never said.')];
  const third = heldLine(read(fileOf('three')));
  const acknowledging = heldLine(call('acknowledge', { status: 'PARTIAL', summary: 'Nothing is written yet.' }));
  const project = await teamProject({
    'T1 build': [...building('one').slice(0, 2), first],
    'T2 build': (take) =>
      take > 1
        ? building('two')
        : [read(fileOf('three')), write(fileOf('three'), 'stray'), shell(`echo stray > ${fileOf('three')}`), second],
    'T3 build': (take) =>
      take > 1
        ? [report('Built three before the crash.')]
        : [
            ...Array(5).fill(read(fileOf('three'))),
            third,
            acknowledging,
            write(fileOf('three'), built('three')),
            heldLine(''),
          ],
  });
  const terminal = project.open(RUN, { rows: 60 });
  await project.decide('APPROVE', '', terminal);
  await until(() => first.isReached && second.isReached && third.isReached, terminal.screen);
  await terminal.waitFor(/T1 Build one[\s\S]*T2 Build two[\s\S]*T3 Build three.*looping/);
  expect(project.heardBy('T2 build').match(/Your task owns only packages\/two/g)).toHaveLength(2);

  expect(await project.cli(['interrupt', 'pause', 'The schema changed', '--agent', 'T3'])).toMatchObject({ ok: true });
  third.open();
  await terminal.waitFor(/sent +INTERRUPT/);
  expect(await until(() => /INTERRUPT: The schema changed\nAction: pause/.test(project.heardBy('T3 build')))).toBe(
    true,
  );
  acknowledging.open();
  await terminal.waitFor(/acknowledged +INTERRUPT/);
  await terminal.waitFor(/T3 Build three.*paused/);

  // The other builders go on, while the paused one's write waits.
  first.open();
  await untilRun(project, () => stepOf(project, 'T1.build').phase === 'checking', terminal);
  expect(project.read(fileOf('three'))).toContain('not yet');
  await project.open(['interrupt', 'continue', 'Go on', '--agent', 'T3']).exited;
  await until(() => project.read(fileOf('three')) === built('three'), terminal.screen);

  process.kill(terminal.pid, 'SIGKILL');
  await terminal.exited;
  const resumed = project.open(['resume'], { rows: 60 });
  const run = await untilRun(project, ({ ended, gates }) => ended || gates.length > 0, resumed);
  expect(run).toMatchObject({ ended: 'completed', gates: [] });
  expect(project.briefs['T1 build']).toHaveLength(1);
  expect(run.steps.filter(({ failures }) => failures > 0)).toEqual([]);
  expect(project.statuses()).toMatchObject({
    'T1.build': 'proven',
    'T2.build': 'proven',
    'T3.build': 'proven',
    integrate: 'proven',
  });
  expect(project.briefs.integrate).toBeUndefined();
});

test("a plan with overlapping owners goes back, and one task's broken work spends no retry of another's", async () => {
  const overlapping = TASKS.map((task) => ({ ...task, owns: ['packages'] }));
  const circular = TASKS.map((task, index) => ({ ...task, blockedBy: [TASKS.at(index - 1).id] }));
  const project = await teamProject({
    'design and tasks': [overlapping, circular, TASKS].map((tasks) => report('A plan.', { tasks })),
    'T1 build': [
      read(fileOf('one')),
      write(fileOf('one'), `require('../two/index.cjs');\n${built('one')}`),
      report('Built.'),
    ],
    'T2 build': (take) =>
      take > 1 ? building('two') : [read(fileOf('two')), write(fileOf('two'), 'module.exports = (\n'), report('Half.')],
  });
  expect(await project.approving(...RUN)).toMatchObject({ exitCode: 0 });
  expect(project.heardBy('design and tasks')).toMatch(/T1 and T2 both own packages[\s\S]*forms a cycle/);
  expect(['T1', 'T2', 'T3'].map((id) => stepOf(project, `${id}.build`).failures)).toEqual([0, 1, 0]);
  expect(project.briefs['T1 build']).toHaveLength(1);
});

test('the refine loop asks one question at a time, counts both kinds, and stops at its limit', async () => {
  const round = (number) =>
    report(`Round ${number}.`, {
      status: 'PARTIAL',
      settled: [{ question: 'Which runtime?', answer: 'Node' }],
      question: { text: `Question ${number}?`, recommended: `Answer ${number}` },
    });
  const project = await teamProject(
    { refine: [1, 2, 3, 4].map(round) },
    { without: FRONT.slice(0, -1), files: { '.steplamp/config.yaml': 'refine_rounds: 3\n' } },
  );
  const terminal = project.open(RUN);
  await terminal.waitFor(/│ Question 1\?[\s\S]*Recommended: Answer 1/);
  await project.decide('APPROVE', '', terminal);
  expect((await project.decide('REVISE', 'My own answer', terminal)).question).toBe('Question 2?');
  await untilRun(project, () => project.briefs['design and tasks'], terminal);

  expect(project.run().refinement).toMatchObject({ selfResolved: 3, humanResolved: 2 });
  expect(project.briefs['design and tasks'][0]).toMatch(
    /Question 1\? Agreed: Answer 1\n.*Question 2\? Answer: My own answer/,
  );
  expect(project.artifact('DECISIONS.md')).toContain('settled from the code: 3. Put to the person: 2');
});

test('the lead asks a worker for its status, and a key aborts its task, ends its process and keeps its work', async () => {
  const [busy, stopping] = [heldLine(read('README.md')), heldLine(read('README.md'))];
  const acknowledge = call('acknowledge', { status: 'PARTIAL', summary: 'Half way.' });
  const project = await teamProject(
    { 'T1 build': [read(fileOf('one')), write(fileOf('one'), built('one')), busy, acknowledge, stopping] },
    {
      tasks: TASKS.slice(0, 1),
      intercept: ({ thread, news }) =>
        thread === 'lead' && news.includes('Ask T1')
          ? call('interrupt', { agent: 'T1', action: 'report_status', reason: 'It is slow' })
          : undefined,
    },
  );
  const terminal = project.open(RUN, { rows: 60 });
  await project.decide('APPROVE', '', terminal);
  await until(() => busy.isReached, terminal.screen);
  await terminal.waitFor('Do your step: T1 build');
  await showTab(terminal, 'lead');
  await terminal.waitFor(/^(?![\s\S]*Do your step)/);
  await type(terminal, 'Ask T1 where it stands');
  await until(() => project.store().state().messages.length > 0, terminal.screen);
  busy.open();
  await until(() => stopping.isReached, terminal.screen);
  expect(project.heardBy('T1 build')).toContain('INTERRUPT: It is slow\nAction: report_status');
  await until(() => project.heardBy('lead').includes('> T1 build, when interrupted: STATUS: PARTIAL'), terminal.screen);
  expect(project.run().notes).toEqual(['T1 build, when interrupted: STATUS: PARTIAL — Half way.']);

  const pid = claudePid(terminal, 'builder');
  expect(isRunning(pid)).toBe(true);
  for (const [keys, shown] of [
    ['\x11', /Esc/],
    ['i', /Interrupt whom/],
    ['j\r', /Abort/],
    ['j\r', /Give a reason/],
    ['Not needed\r', /Interrupt sent/],
  ]) {
    terminal.write(keys);
    await terminal.waitFor(shown);
  }
  await until(() => !isRunning(pid), terminal.screen);
  await untilRun(project, ({ ended }) => ended, terminal);
  expect(project.statuses()).toMatchObject({ 'T1.build': 'skipped', 'T1.spec-review': 'skipped' });
  expect(project.briefs['T1 spec review']).toBeUndefined();
  expect(project.read(fileOf('one'))).toBe(built('one'));
});

test.each([
  ['on the screen', false],
  ['with no screen', true],
])(
  "with --fork %s, builders share the lead's prompt and keep to their tasks, and reviewers do not",
  async (_, isHeadless) => {
    // T2 waits for T1's write. Claude refuses a file that changed since it was read, before any hook is asked.
    const straying = heldLine(read(fileOf('one')));
    const handIn = () => {
      straying.open();
      return report('Built one.');
    };
    const project = await teamProject(
      {
        'T1 build': [...building('one').slice(0, 2), handIn],
        'T2 build': [straying, write(fileOf('one'), 'stray'), ...building('two')],
      },
      { tasks: TASKS.slice(0, 2) },
    );
    if (isHeadless) {
      await project.headless(...RUN, '--fork');
      await project.decide();
      expect(await project.headless('resume', '--fork')).toMatchObject({ exitCode: 0 });
    } else {
      const terminal = project.open([...RUN, '--fork', '--', 'Remember the word quince']);
      await project.decide('APPROVE', '', terminal);
      await untilRun(project, ({ ended }) => ended, terminal);
    }

    const prefixOf = (title) => {
      const { body } = project.requestsOf(title).at(-1);
      return JSON.stringify([body.tools, body.system.slice(1), isHeadless || body.messages[0]]);
    };
    expect(prefixOf('T1 build')).toBe(prefixOf(isHeadless ? 'T2 build' : 'lead'));
    expect(project.requestsOf('T1 build')[0].tools).toContain('mcp__steplamp__start_run');
    expect(project.briefs['T1 build'][0]).toContain('You build what was approved');
    expect(project.heardBy('T2 build')).toContain('Your task owns only packages/two');
    expect(project.requestsOf('T1 quality review')[0].system).toContain('You read a change cold');
    expect(project.read(fileOf('one'))).toBe(built('one'));
  },
);

test('"as a team (fork), …" forks the builders, after a resume too, and each is told of its MCP server', async () => {
  const files = { '.steplamp/roles/builder.md': '---\ntools: Read, Write, Bash, mcp__notes\n---\n' };
  const project = await teamProject({}, { tasks: TASKS.slice(0, 1), files });
  expect(await project.approving('run', 'As a team (fork), build the packages')).toMatchObject({ exitCode: 0 });

  const [{ tools, system }] = project.requestsOf('T1 build');
  expect(tools).toEqual(expect.arrayContaining(['mcp__steplamp__start_run', 'mcp__steplamp__acknowledge']));
  expect(project.heardBy('T1 build')).toContain('MCP tools whose names start with mcp__notes');
  expect(system).not.toContain('mcp__notes');
});

test("Codex's verdict sends a task back, and its transport failure goes to the person at no cost", async () => {
  const replies = [{ status: 400 }, 'It lacks a test.\nSTATUS: ERRORS_REMAINING — no test', 'All met.\nSTATUS: CLEAN'];
  const codex = await startScriptedCodex(() => replies.shift());
  const project = await teamProject(
    { 'T1 quality review': [noFindings('Fine.')] },
    { tasks: [{ ...TASKS[0], verifier: 'codex' }] },
  );
  Object.assign(project.env, codex.env);

  expect(await project.approving(...RUN)).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('Codex gave no verdict'),
  });
  expect(stepOf(project, 'T1.build')).toMatchObject({ failures: 0, returns: 0, outcome: 'proven' });
  expect(project.artifact('spec-review-T1.md')).toContain('STATUS: BLOCKED');
  await project.decide('REVISE');
  expect(await project.headless('resume')).toMatchObject({ exitCode: 0 });

  expect(JSON.stringify(codex.requests[0])).toMatch(/one is built.*diff --git/);
  expect(project.briefs['T1 build'][1]).toContain('It lacks a test.');
  expect(project.briefs['T1 spec review']).toBeUndefined();
  expect(project.artifact('spec-review-T1.md')).toMatch(/All met\.\n\n## Criteria[\s\S]*STATUS: CLEAN\n$/);

  const review = project.run().cost.steps['T1.codex-review'];
  expect(review).toEqual({ usd: 0, requests: 2, unpricedRequests: 2, inputTokens: 1400, outputTokens: 60 });
  expect((await project.cli(['show'])).cost).toMatchObject({
    requests: project.requests.length + 2,
    unpricedRequests: 2,
  });
  expect((await project.cli(['report'])).markdown).toMatch(
    /\d\\?\+ for .*leave out 2 requests by Codex[\s\S]*price unknown, 2 requests/,
  );
});

test('a task that was paused is still paused after a crash', async () => {
  const working = heldLine('');
  const finishing = [read(fileOf('one')), write(fileOf('one'), built('one')), report('Built.')];
  const project = await teamProject(
    { 'T1 build': (take) => (take === 1 ? [working] : finishing) },
    { tasks: TASKS.slice(0, 1) },
  );
  const terminal = project.open(RUN, { rows: 60 });
  await project.decide('APPROVE', '', terminal);
  await until(() => working.isReached, terminal.screen);
  await project.cli(['interrupt', 'pause', 'Wait for me', '--agent', 'T1']);
  process.kill(terminal.pid, 'SIGKILL');
  await terminal.exited;

  const resumed = project.open(['resume'], { rows: 60 });
  await resumed.waitFor(/T1 Build one.*paused/);
  expect(project.read(fileOf('one'))).toContain('not yet');
  await project.open(['interrupt', 'continue', 'Go on', '--agent', 'T1']).exited;
  await until(() => project.read(fileOf('one')) === built('one'), resumed.screen);
});

test("a pause of the lead holds every agent's writes until the person continues, and an abort parks the run", async () => {
  const [writing, next] = [heldLine(write(fileOf('one'), built('one'))), heldLine(write(fileOf('one'), 'too late'))];
  const project = await teamProject({ 'T1 build': [read(fileOf('one')), writing, next] }, { tasks: TASKS.slice(0, 1) });
  const terminal = project.open(RUN, { rows: 60 });
  const asPerson = async (...args) =>
    expect(await project.open(['interrupt', ...args]).exited).toMatchObject({ exitCode: 0 });
  await project.decide('APPROVE', '', terminal);
  await until(() => writing.isReached, terminal.screen);

  await asPerson('pause', 'Wait for me');
  writing.open();
  await terminal.waitFor(/acknowledged INTERRUPT: Wait[\s\S]*T1 Build one.*paused/);
  await until(() => project.heardBy('lead').includes('INTERRUPT: Wait for me\nAction: pause'), terminal.screen);
  expect(project.read(fileOf('one'))).toContain('not yet');
  await asPerson('continue', 'Go on');
  await until(() => next.isReached, terminal.screen);

  await asPerson('abort', 'Another day');
  await until(() => /Action: abort[\s\S]*the run is parked/.test(project.heardBy('lead')), terminal.screen);
  next.open();
  expect(project.read(fileOf('one'))).toBe(built('one'));
});
