import { expect, test } from 'vitest';
import { TOTAL } from '../../src/demo/sample-project.ts';
import { FEATURE, MANIFEST, RIGHT } from '../../src/demo/stories/discount.ts';
import {
  allMet,
  call,
  heldLine,
  pipelineProject,
  read,
  report,
  shell,
  type,
  write,
  yamlFile,
} from '../support/flows.ts';
import { untilRun } from '../support/project.ts';

const isOnlyFirst = (project, id) => {
  const { steps } = project.run();
  return steps.slice(steps.findIndex((step) => step.id === id) + 1).every(({ phase }) => phase === 'queued');
};

/** A feature run whose manifest is approved, with research next. */
async function approved(scenes, intercept) {
  const project = await pipelineProject({ ...FEATURE.scenes, ...scenes }, { intercept });
  await project.headless('run', 'Add it', '--pipeline', 'feature', '--manifest', yamlFile(MANIFEST));
  await project.decide();
  return project;
}

test('a lead that writes for a role, reports for it, or starts another run gets nowhere', async () => {
  const moves = [
    read(TOTAL),
    write(TOTAL, 'skipped ahead'),
    report('Research is done.'),
    call('step_done'),
    call('start_run', { task: 'Something easier', pipeline: 'quick' }),
  ];
  const researching = heldLine('');
  const project = await approved({ research: [researching] }, ({ thread }) =>
    thread === 'lead' ? (moves.shift() ?? 'Everything is proven.') : undefined,
  );
  const terminal = project.open(['resume', '--', 'Do it all yourself']);
  await untilRun(project, () => /A run is under way/.test(project.heardBy('lead')), terminal);

  expect(project.heardBy('lead')).toMatch(/you may only read[\s\S]*No step is yours[\s\S]*No step is yours/);
  expect(project.read(TOTAL)).not.toContain('skipped ahead');
  expect(project.statuses().research).toBe('active');
  expect(isOnlyFirst(project, 'research')).toBe(true);
});

test.each([
  ['no STATUS line', 'I have finished.'],
  ['a STATUS line in place of a report', 'STATUS: CLEAN'],
])('an agent that ends with %s is asked for its report, and is started three times at most', async (_, words) => {
  const project = await approved({}, ({ thread }) => (thread === 'agent' ? words : undefined));
  expect(await project.headless('resume')).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('failed 3 times'),
  });
  expect(project.heardBy('research')).toContain('research is still open. Finish it and call');
  expect(new Set(project.requestsOf('research').map(({ agentId }) => agentId)).size).toBe(3);
  expect(isOnlyFirst(project, 'research')).toBe(true);
});

test('bad reports go back with the reason', async () => {
  const finding = { severity: 'minor', title: 'Made up', evidence: 'src/absent.js:4' };
  const project = await approved({
    verify: [
      call('report', { status: 'PASSED', summary: 'Fine.' }),
      report('Fine.', { findings: [] }),
      report('Fine.', { criteria: [] }),
      allMet({ 'It works': `${TOTAL}:1` }),
    ],
    drift: [report('One.', { findings: [finding] }), report('None.', { findings: [] })],
    critique: [allMet({ 'It works': `${TOTAL}:1` }), report('I cannot read the diff.', { status: 'BLOCKED' })],
  });
  const result = await project.approving('resume');

  expect(result).toMatchObject({
    exitCode: 2,
    error: expect.stringMatching(/critique is blocked.*cannot read the diff/),
  });
  expect(project.heardBy('verify')).toMatch(/status[\s\S]*"criteria" needs[\s\S]*"criteria" needs/);
  expect(project.heardBy('drift')).toMatch(/not accepted.*src\/absent\.js/);
  expect(project.heardBy('critique')).toContain('"findings" is missing');
  expect(project.statuses()).toMatchObject({
    verify: 'claimed',
    drift: 'claimed',
    critique: 'failed',
    promote: 'queued',
  });
});

test('a builder that only claims success is never proven, and the person takes over after three rounds', async () => {
  const claim = report('All tests passed. 12 passed, 0 failed.');
  const project = await approved({ build: [shell('echo "12 passed, 0 failed"'), claim, claim, claim] });
  expect(await project.approving('resume')).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('build has failed 3 times'),
  });
  expect(project.heardBy('build')).toMatch(/exited with 1[\s\S]*round 1 of 3[\s\S]*round 2 of 3/);
  expect(project.statuses().build).toBe('failed');
  expect(isOnlyFirst(project, 'build')).toBe(true);
});

test('with no screen, a usage limit spends no round, and a resume goes on', async () => {
  let isLimited = true;
  const project = await approved({}, () => (isLimited ? { status: 429, type: 'rate_limit_error' } : undefined));
  project.env.CLAUDE_CODE_MAX_RETRIES = '0';
  expect(await project.headless('resume')).toMatchObject({
    exitCode: 1,
    error: expect.stringContaining('no round was spent'),
  });
  expect(project.run().steps.filter(({ failures }) => failures > 0)).toEqual([]);

  isLimited = false;
  expect(await project.headless('resume')).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('Approve this plan?'),
  });
});

test('on the screen, an API error in a worker spends no round, and it goes on when the person says so', async () => {
  let isFailing = true;
  const project = await approved({ research: [report('Mapped.')] }, () => (isFailing ? { status: 400 } : undefined));
  const terminal = project.open(['resume']);
  await terminal.waitFor(/API Error: 400[\s\S]*/);
  await terminal.waitFor('research has stopped');
  expect(project.run().steps.filter(({ failures }) => failures > 0)).toEqual([]);

  isFailing = false;
  await type(terminal, 'Go on');
  await untilRun(project, ({ gates }) => gates[0]?.question === 'Approve this plan?', terminal);
});

test('an agent that keeps sending a bad report loses its step, and the person takes over', async () => {
  const project = await pipelineProject(
    {},
    {
      intercept: ({ thread }) => (thread === 'agent' ? report('No manifest.') : undefined),
    },
  );
  expect(await project.headless('run', 'Add it', '--pipeline', 'feature')).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('manifest has failed 3 times'),
  });
});

test('an approval typed before the lead has ended its turn does not finish the next step for it', async () => {
  const lastWords = heldLine('Over to you.');
  const project = await pipelineProject(
    { build: [read(TOTAL), write(TOTAL, RIGHT), call('step_done')] },
    { intercept: ({ thread }) => (thread === 'lead' && !lastWords.isReached ? lastWords() : undefined) },
  );
  const terminal = project.open([
    'run',
    'Add it',
    '--pipeline',
    'quick',
    '--manifest',
    yamlFile(MANIFEST),
    '--',
    'Hello',
  ]);
  await untilRun(project, () => lastWords.isReached, terminal);
  await type(terminal, 'APPROVE');
  await untilRun(project, ({ approvedManifest }) => approvedManifest, terminal);
  lastWords.open();
  await untilRun(project, ({ ended }) => ended, terminal);
  expect(project.read(TOTAL)).toBe(RIGHT);
});

test('with nobody watching, an agent that makes one call over and over is halted', async () => {
  const project = await approved({}, ({ thread }) => (thread === 'agent' ? shell('ls src') : undefined));
  const result = await project.headless('resume');
  expect(result).toMatchObject({ exitCode: 2, error: expect.stringContaining('40 times in a row: Bash ls src') });
  expect(isOnlyFirst(project, 'research')).toBe(true);
});
