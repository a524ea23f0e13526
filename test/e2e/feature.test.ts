import { expect, test } from 'vitest';
import { TOTAL } from '../../src/demo/sample-project.ts';
import { FEATURE, MANIFEST, RIGHT } from '../../src/demo/stories/discount.ts';
import { call, noFindings, pipelineProject, read, report, shell, type, write, yamlFile } from '../support/flows.ts';
import { untilRun } from '../support/project.ts';

const SMOOTH = {
  ...FEATURE.scenes,
  build: [read(TOTAL), write(TOTAL, RIGHT), report('Built.')],
  critique: [noFindings('Fine.')],
};
const RUN = ['run', 'Add a discount', '--pipeline', 'feature'];
const bindingOf = (project, title) => {
  const [{ body, tools }] = project.requestsOf(title);
  return { model: body.model, effort: body.output_config?.effort, tools };
};

test('each role gets its own tools, model and effort, and nothing that the builder said', async () => {
  const override = `extends: feature
steps:
  - {id: research, model: inherit}
  - {id: verify, model: haiku, tools: [Read]}
  - {id: drift, model: claude-sonnet-4-6, effort: low}
  - {id: critique, effort: max, tools: [Read, Bash, WebSearch]}
`;
  const project = await pipelineProject(
    {
      ...SMOOTH,
      build: [read(TOTAL), ['BUILDER-SAYS', write(TOTAL, RIGHT)], report('BUILDER-SAYS', { body: 'BUILDER-SAYS' })],
      verify: SMOOTH.verify,
      critique: [shell(`echo edited >> ${TOTAL}`), shell(`perl -pi -e s/total/sum/ ${TOTAL}`), noFindings('Fine.')],
    },
    {
      files: {
        '.steplamp/pipelines/feature.yaml': override,
        '.steplamp/roles/planner.md': '---\nmodel: sonnet\n---\n',
      },
    },
  );
  expect(await project.approving(...RUN)).toMatchObject({ exitCode: 0 });

  const leadsModel = bindingOf(project, 'manifest').model;
  expect(bindingOf(project, 'research')).toMatchObject({ model: leadsModel, effort: 'medium' });
  expect(bindingOf(project, 'plan')).toMatchObject({ model: expect.stringMatching(/sonnet/), effort: 'high' });
  expect(bindingOf(project, 'verify').model).toMatch(/haiku/);
  expect(bindingOf(project, 'drift')).toMatchObject({ model: 'claude-sonnet-4-6', effort: 'low' });
  expect(bindingOf(project, 'critique')).toMatchObject({ model: leadsModel, effort: 'max' });
  expect(bindingOf(project, 'build').tools).toEqual(expect.arrayContaining(['Write', 'Edit', 'Bash']));
  expect(bindingOf(project, 'critique').tools.filter((tool) => /^(?:Write|Edit|Agent)$/.test(tool))).toEqual([]);

  expect(bindingOf(project, 'verify').tools).not.toContain('Bash');
  expect(project.heardBy('critique').match(/is read-only/g)).toHaveLength(2);
  expect(project.read(TOTAL)).toBe(RIGHT);
  const seenByCritic = JSON.stringify(project.requestsOf('critique').map(({ body }) => body));
  expect(seenByCritic).not.toMatch(/BUILDER-SAYS/);
  expect(project.briefs.critique[0]).toMatch(/\+export function total\(items, percentOff/);
  expect(project.briefs.critique[0]).toContain(
    '`node --test`: passed when steplamp ran it, on the files as they are now',
  );
  expect(project.run().promotedAt).toBe(project.run().tree);
  expect(project.requestsOf('lead')).toEqual([]);
});

test('workers get auto mode, and high risk raises the effort and asks the person', async () => {
  const project = await pipelineProject(
    {
      ...SMOOTH,
      manifest: [report('Scope.', { manifest: { ...MANIFEST, risk: 'high' } })],
      manager: [report('Only the risk stands in the way.', { decision: 'PROMOTE' })],
    },
    {
      settings: { permissions: { defaultMode: 'auto' } },
      // The classifier's verdict.
      intercept: ({ thread, body }) =>
        thread === 'side' && JSON.stringify(body).includes('<block>') ? '<block>no</block>' : undefined,
    },
  );
  const terminal = project.open(RUN);
  const asked = [];
  for (const _ of Array(3)) asked.push((await project.decide('APPROVE', '', terminal)).steps[0]);
  await untilRun(project, ({ ended }) => ended, terminal);

  expect(asked).toEqual(['manifest', 'plan', 'manager']);
  expect(bindingOf(project, 'build')).toMatchObject({ effort: 'xhigh' });
  await terminal.waitFor('auto mode on');
  expect(project.run().steps.filter(({ failures }) => failures > 0)).toEqual([]);
  expect(project.briefs.manager[0]).toContain('the risk is high');
  expect(project.statuses()).toMatchObject({
    tests: 'proven',
    build: 'proven',
    promote: 'skipped',
    manager: 'approved',
  });
});

test('a failed review goes back with its findings, and after three rounds the person takes over', async () => {
  const findings = (take) => [
    { severity: 'blocker', title: `Fault number ${take}`, evidence: `${TOTAL}:1` },
    { severity: 'minor', title: 'A lesser remark', evidence: `${TOTAL}:1` },
  ];
  const project = await pipelineProject({
    ...SMOOTH,
    critique: (take) => [report('No.', { findings: findings(take) })],
  });
  const result = await project.approving(...RUN);

  expect(result).toMatchObject({
    exitCode: 2,
    error: expect.stringMatching(/still fails after round 3[\s\S]*Fault number 3/),
  });
  expect(project.briefs.build).toHaveLength(3);
  expect(project.briefs.build[1]).toMatch(/## Put this right\n[^#]*Fault number 1[\s\S]*A lesser remark/);
  expect(project.briefs.build[2]).toContain('Fault number 2');
  expect(project.briefs.critique[1]).toContain('Fault number 1');
  expect(project.statuses()).toMatchObject({ critique: 'failed', promote: 'queued' });
});

test('REVISE, REPLAN and BLOCK reach their workers with the note, and a question is asked in the sidebar', async () => {
  const project = await pipelineProject({
    ...SMOOTH,
    research: [call('ask', { question: 'Round up or down?', recommended: 'Up' }), report('Mapped.')],
  });
  const terminal = project.open(RUN);
  const decided = (count) => untilRun(project, ({ decisions }) => decisions[count - 1]?.delivered, terminal);
  await terminal.waitFor(/GATE +Approve this scope/);
  await terminal.waitFor('waiting for you');
  await type(terminal, 'revise: leave the banner alone');
  await decided(1);
  await project.decide('APPROVE', 'mind the rounding', terminal);
  expect(project.briefs.manifest[1]).toMatch(/Put this right\n.*leave the banner alone/);

  await terminal.waitFor(/│ Round up or down\?[\s\S]*Recommended: Up/);
  await project.decide('REVISE', 'Down, always', terminal);
  await project.decide('REPLAN', 'use basis points', terminal);
  await project.decide('BLOCK', 'not this week', terminal);
  await decided(5);
  expect(project.heardBy('research')).toMatch(/The person answers:\n> Down, always/);
  expect(project.briefs.plan[1]).toMatch(/use basis points[\s\S]*mind the rounding[\s\S]*Down, always/);
  expect(project.run().parked).toBe(true);
  expect(project.requestsOf('lead')).toEqual([]);
  expect(project.briefs['write tests']).toBeUndefined();
});

test('--plan-only parks the run after the plan, and resume builds it', async () => {
  const project = await pipelineProject(SMOOTH);
  await project.headless(...RUN, '--plan-only', '--manifest', yamlFile(MANIFEST));
  await project.decide();
  expect(await project.headless('resume')).toMatchObject({ exitCode: 2 });
  await project.decide();
  expect(project.run()).toMatchObject({ parked: true });
  expect(Object.keys(project.briefs)).toEqual(['research', 'plan']);

  expect(await project.headless('resume')).toMatchObject({ exitCode: 0 });
  expect(project.briefs.plan).toHaveLength(1);
  expect(project.briefs.build[0]).toContain('### plan.md');
});
