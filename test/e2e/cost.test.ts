import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { TOTAL } from '../../src/demo/sample-project.ts';
import { DISCOUNT_TEST, FEATURE, MANIFEST, RIGHT, TESTS } from '../../src/demo/stories/discount.ts';
import { TEAM } from '../../src/demo/stories/tasks.ts';
import { call, pipelineProject, read, shell, write, yamlFile } from '../support/flows.ts';
import { untilRun } from '../support/project.ts';
import { until, writeFiles } from '../support/scratch.ts';

const BUILD = [read(TOTAL), write(DISCOUNT_TEST, TESTS), write(TOTAL, RIGHT), call('step_done')];
const quick = () => ['run', 'Add a discount', '--pipeline', 'quick', '--manifest', yamlFile(MANIFEST)];
const sum = (costs, key) => costs.reduce((total, cost) => total + cost[key], 0);

test("every request is charged to its step, the model judge's included, and shown everywhere", async () => {
  const isJudge = ({ tools }) => tools.includes('StructuredOutput');
  const opinion = { tool: 'StructuredOutput', input: { verdict: 'revise', reason: 'Not asked for.', confidence: 1 } };
  const project = await pipelineProject(
    {
      ...FEATURE.scenes,
      build: [shell('gh pr comment 1 --body Hello'), ...FEATURE.scenes.build(2)],
      critique: FEATURE.scenes.critique(2),
    },
    { intercept: (request) => (isJudge(request) ? (request.body.messages.length > 2 ? 'Done.' : opinion) : undefined) },
  );
  const { exitCode, cost } = await project.approving('run', 'Add a discount', '--pipeline', 'feature');
  const count = project.requests.length;
  expect([exitCode, cost]).toMatchObject([
    0,
    { inputTokens: count * 20_000, outputTokens: count * 10, requests: count },
  ]);
  expect(cost.judge.requests).toBeGreaterThan(0);
  const { steps } = project.run().cost;
  expect(steps.manifest.requests).toBe(2);
  expect(steps.build.requests).toBe(project.requestsOf('build').length);
  expect(sum([...Object.values(steps), cost.judge], 'usd')).toBeCloseTo(cost.usd, 5);
  expect([(await project.cli(['show'])).cost, (await project.cli(['list'])).runs[0].cost]).toEqual([cost, cost]);
  expect((await project.cli(['report'])).markdown).toContain(`${cost.usd.toFixed(2)} for ${count} requests`);
});

test('a spent budget stops the lead at a gate after one request, and it goes on where it was', async () => {
  const project = await pipelineProject(
    { build: BUILD },
    { files: { '.steplamp/config.yaml': 'budget_usd: 0.001\n' } },
  );
  expect(await project.cli([...quick(), '--budget', 'lots'])).toMatchObject({
    error: expect.stringContaining('amount above 0'),
  });
  expect(await project.approving(...quick())).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('budget of $0.001 is spent'),
  });
  expect(await project.headless('resume')).toMatchObject({ exitCode: 2 });
  expect(project.requests).toHaveLength(1);

  await expect(project.decide('REVISE', '0.002')).rejects.toThrow(/spent already/);
  await project.decide('APPROVE');
  expect(await project.headless('resume')).toMatchObject({ exitCode: 2, cost: { requests: 2 } });
  expect(await project.headless('resume', '--budget', '50')).toMatchObject({ exitCode: 0, cost: { budgetUsd: 50 } });
});

test('with three builders on screen, each makes at most one request past the budget', async () => {
  const slow = (title) => [...Array.from({ length: 3 }, (_, at) => shell(`echo ${at}`)), ...TEAM.scenes[title]];
  const builders = ['T1 build', 'T2 build', 'T3 build'];
  let inputTokens = 1;
  const project = await pipelineProject(
    { ...TEAM.scenes, ...Object.fromEntries(builders.map((title) => [title, slow(title)])) },
    {
      // Only the builders cost anything much, and any one of their requests spends the budget.
      intercept: (_, title) => {
        if (builders.includes(title)) inputTokens = 100_000;
      },
      inputTokens: () => inputTokens,
    },
  );
  const terminal = project.open(['run', 'Add codes', '--pipeline', 'team', '--budget', '0.05']);
  while ((await untilRun(project, ({ gates }) => gates[0], terminal)).gates[0].kind !== 'budget')
    await project.decide();
  await terminal.waitFor(/Gate: budget[\s\S]*of \$0\.05/);
  await terminal.waitFor('waiting for you');
  const counts = () => builders.map((title) => project.requestsOf(title).length);
  await untilRun(project, ({ cost }) => cost.requests === project.requests.length, terminal);
  expect(Math.max(...counts())).toBe(1);

  inputTokens = 1;
  await project.decide('REVISE', '$100');
  await untilRun(
    project,
    ({ steps }) => steps.filter(({ title, phase }) => builders.includes(title) && phase === 'ended').length === 3,
    terminal,
  );
  expect(project.run().steps.every(({ failures }) => failures === 0)).toBe(true);
});

/** A subscriber whose second request meets a limit that resets a moment later. */
async function limitedProject(files) {
  let resetsAt = 0;
  const intercept = () => {
    if (project.requests.length === 2) resetsAt = Math.ceil(Date.now() / 1000) + 2;
    const limit = { status: 'rejected', reset: `${resetsAt}`, 'representative-claim': 'five_hour' };
    const headers = Object.entries(limit).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]);
    if (Date.now() < resetsAt * 1000)
      return { status: 429, type: 'rate_limit_error', headers: Object.fromEntries(headers) };
  };
  const project = await pipelineProject({ build: BUILD }, { intercept, files });
  const login = {
    accessToken: 'made-up',
    expiresAt: Date.now() + 1e9,
    scopes: ['user:inference'],
    subscriptionType: 'max',
  };
  writeFiles(project.home, { '.claude/.credentials.json': JSON.stringify({ claudeAiOauth: login }) });
  delete project.env.ANTHROPIC_API_KEY;
  return project;
}

test('a run waits out a usage limit, says when it resets, and spends no round', async () => {
  const project = await limitedProject();
  const terminal = project.open(quick());
  await project.decide('APPROVE', '', terminal);
  await terminal.waitFor(/A usage limit was reached/);
  expect((await project.cli(['show'])).limitResetsAt).toBeGreaterThan(0);
  const run = await untilRun(project, ({ ended }) => ended, terminal);
  expect([run.steps.at(-1).failures, run.cost.isEstimate]).toEqual([0, true]);
  expect((await project.cli(['report'])).markdown).toContain('dollars are an estimate');
});

test('with no screen it waits too, unless the setting is off', async () => {
  expect(await (await limitedProject()).approving(...quick())).toMatchObject({ exitCode: 0 });
  const impatient = await limitedProject({ '.steplamp/config.yaml': 'wait_for_usage_limit: false\n' });
  expect(await impatient.approving(...quick())).toMatchObject({
    exitCode: 1,
    error: expect.stringMatching(/no round.*resets/),
  });
});

/** A project whose settings send Claude's log to a collector of the person's. `exported` is what that has been sent. */
async function collectedProject() {
  let exported = '';
  const collector = createServer(async (request, response) => {
    exported += await text(request).catch(() => '');
    response.end('{}');
  });
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => collector.close().closeAllConnections());
  const env = {
    CLAUDE_CODE_ENABLE_TELEMETRY: '1',
    OTEL_LOGS_EXPORTER: 'otlp',
    OTEL_LOGS_EXPORT_INTERVAL: '200',
    CLAUDE_CODE_DISABLE_TERMINAL_TITLE: '1',
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}`,
  };
  const build = [shell('echo 1'), shell('echo 2'), ...BUILD];
  const project = await pipelineProject({ build }, { settings: { env } });
  const isAllCollected = () => exported.split('"claude_code.api_request"').length - 1 === project.requests.length;
  return Object.assign(project, { untilCollected: () => until(isAllCollected, () => 'a record of each request') });
}

test("the person's own collector keeps Claude's log, and the cost comes from Claude's totals", async () => {
  const project = await collectedProject();
  const { cost } = await project.approving(...quick());
  const count = project.requests.length;
  expect([cost.usd > 0, cost.requests, cost.inputTokens]).toEqual([true, count, count * 20_000]);
  await project.untilCollected();
});

test("beside the person's collector, a budget with no screen is passed by one request at most", async () => {
  const project = await collectedProject();
  expect(await project.approving(...quick(), '--budget', '0.001')).toMatchObject({
    exitCode: 2,
    cost: { requests: 1, inputTokens: 20_000 },
  });
  expect(project.requests).toHaveLength(1);
  const { usd } = project.run().cost;
  expect(await project.headless('resume', '--budget', `${usd * 2.5}`)).toMatchObject({
    exitCode: 2,
    cost: { requests: 3 },
  });
  expect(project.requests).toHaveLength(3);
  await project.untilCollected();
});

test("beside the person's collector, so is a budget on screen", async () => {
  const project = await collectedProject();
  const terminal = project.open([...quick(), '--budget', '0.001']);
  const untilStopped = async (count) => {
    await untilRun(project, ({ gates }) => gates[0]?.kind === 'budget', terminal);
    await terminal.waitFor('Gate: budget');
    await untilRun(project, ({ cost }) => cost.requests === project.requests.length, terminal);
    expect(project.requests).toHaveLength(count);
  };
  await project.decide('APPROVE', '', terminal);
  await untilStopped(1);
  await project.decide('REVISE', `${project.run().cost.usd * 2.5}`);
  await untilStopped(3);
  await project.untilCollected();
});
