import { expect, test } from 'vitest';
import { FIXED, nodeTest, RED } from '../proof/support.ts';
import { pipelineProject, report, yamlFile } from '../support/flows.ts';
import { approvedRun, call, TRUSTING } from '../support/puppet.ts';

test('a proof has the variables that hooks export, and an old failure is told to the worker and put to the person', async () => {
  const hook = { type: 'command', command: 'echo "export FROM_HOOK=yes" >> "$CLAUDE_ENV_FILE"' };
  const { project, model, person } = await approvedRun({
    files: {
      ...RED,
      'test/old.test.js': nodeTest("test('is unrelated', () => equal(1, 2));\n"),
      'test/env.test.js': nodeTest(
        "test('is set up', () => equal(process.env.FROM_HOOK + process.env.FROM_SETTINGS, 'yesyes'));\n",
      ),
    },
    settings: { ...TRUSTING, env: { FROM_SETTINGS: 'yes' }, hooks: { SessionStart: [{ hooks: [hook] }] } },
    manifest: { checks: ['npm test'] },
  });
  await model.writes('src/sum.js', FIXED);
  const heard = model.requests.map(({ news }) => news).join('\n');
  expect(heard).toMatch(/failed before any work began: .*is unrelated/);
  expect(heard).not.toContain('is set up');

  expect(await model.does(call('step_done'))).toContain('If they are unrelated');
  expect((await model.handsIn(call('step_done'))).kind).toBe('old-failures');
  await person.sees(/Already failing[\s\S]*unrelated/);
  await person.types('APPROVE');
  expect(await model.hears()).toContain('Fail without the change, pass with it: test/sum.test.js > adds');
  await person.sees(/1 fixed/);
  expect(await project.cli(['show'])).toMatchObject({
    state: 'done',
    tests: { passed: 3, failed: 1, alreadyFailing: ['test/old.test.js > is unrelated'] },
  });
});

test('with no screen, a check that cannot run ends the run with 2 before anything is written', async () => {
  const project = await pipelineProject({});
  const manifest = yamlFile({ goal: 'Fix it', allowed_paths: ['src', 'test'], checks: ['npm test', 'no-such-linter'] });
  await project.headless('run', 'Fix it', '--pipeline', 'quick', '--manifest', manifest);
  await project.decide();
  expect(await project.headless('resume')).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('`no-such-linter` cannot run'),
  });
  expect(project.run().edits).toEqual([]);
});

test('a step that a person moved on from stays failed through its own gate, on every surface', async () => {
  const gated = `steps:
  - { id: manifest, use: feature/manifest }
  - { id: build, use: feature/build, rounds: 1, gate: Accept this build? }
`;
  const files = { '.steplamp/pipelines/gated.yaml': gated };
  const project = await pipelineProject({ build: [report('It all passes.')] }, { files });
  const manifest = yamlFile({ goal: 'Fix it', allowed_paths: ['src'], checks: ['test -f src/missing.js'] });
  await project.headless('run', 'Fix it', '--pipeline', 'gated', '--manifest', manifest);
  await project.decide();
  expect((await project.headless('resume')).exitCode).toBe(2);
  expect((await project.decide()).kind).toBe('takeover');
  expect((await project.decide()).question).toBe('Accept this build?');

  const ending = { verdict: 'failed', lamp: 'Done: 1 approved, 1 failed', steps: [{}, { status: 'failed' }] };
  expect(await project.headless('resume')).toMatchObject({ exitCode: 1, ...ending });
  expect(await project.cli(['show'])).toMatchObject(ending);
  expect((await project.cli(['list'])).runs).toMatchObject([{ lamp: ending.lamp }]);
  expect((await project.cli(['report'])).markdown).toMatch(/build.*failed/i);
});
