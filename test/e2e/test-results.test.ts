import { expect, test } from 'vitest';
import { FIXED, nodeTest, RED } from '../proof/support.ts';
import { pipelineProject, yamlFile } from '../support/flows.ts';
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
