import { expect, test } from 'vitest';
import { TOTAL } from '../../src/demo/sample-project.ts';
import { FEATURE, MANIFEST } from '../../src/demo/stories/discount.ts';
import { WORKFLOW } from '../../src/demo/stories/tasks.ts';
import { call, noFindings, pipelineProject, report, shell, yamlFile } from '../support/flows.ts';
import { git } from '../support/scratch.ts';

// What a real model sends: absolute paths, backticks, nulls, and second thoughts about the scope.

test('a planner widens the draft, owns a package file by its absolute path, and the lockfile is committed', async () => {
  const task = (path) => ({
    id: 1,
    title: 'Log tokens as [redacted]',
    owns: [path],
    proof: '`node --test`',
    generator: '',
  });
  const plan = (path) => report('One task.', { status: 'clean', question: null, tasks: [task(path)] });
  const cited = { severity: 'Minor', title: 'Terse', evidence: 'plan.md:1 says little' };
  const project = await pipelineProject({
    ...WORKFLOW.scenes,
    plan: [
      plan('src/cart/new.js (new)'),
      plan('package.json'),
      call('widen_scope', { paths: ['package.json'], reason: 'A dependency' }),
      () => plan(`${project.root}/package.json`),
    ],
    'attack plan': [report('Fine.', { findings: [cited] })],
    '1 brief': [report('Add it.')],
    '1 vet': [noFindings('Clear.')],
    '1 build': [shell('echo >> package.json; echo {} > package-lock.json'), report('Added.')],
    '1 probe': [noFindings('Sound.')],
  });
  await project.headless('run', 'Add a dependency', '--pipeline', 'workflow');
  let gate = await project.decide();
  while (!gate.approvesManifest) gate = await project.headless('resume').then(() => project.decide());
  expect(gate.details).toContain('Claude added package.json to the scope: A dependency');
  const result = await project.approving('resume');
  expect(result, JSON.stringify(result)).toMatchObject({ exitCode: 0 });
  expect(project.heardBy('plan')).toMatch(/a path and a remark[\s\S]*outside the manifest[\s\S]*in the draft scope/);
  expect(project.run().steps.flatMap(({ result }) => result?.findings ?? [])).toMatchObject([{ title: 'Terse' }]);
  expect(git(project.root, 'show', '--format=%s', '--name-only').split(/\n+/)).toEqual([
    'Log tokens as [redacted]',
    'package-lock.json',
    'package.json',
  ]);
});

test('later workers get the plan and the request unmasked, in a brief that fits', async () => {
  const filler = 'A line of prose that fills the page.\n'.repeat(300);
  const project = await pipelineProject({
    ...FEATURE.scenes,
    research: [report('Read.', { body: filler })],
    plan: [report('Planned.', { body: `Test with SECRET_KEY="dev-123".\n${filler}`, tasks: [] })],
  });
  const request = `Refuse api_key="test-key-123".\n${filler}${filler}`;
  await project.approving('run', request, '--pipeline', 'feature', '--manifest', yamlFile(MANIFEST));
  expect(project.artifact('plan.md')).toMatch(/SECRET_KEY="\[redacted\]"(?![\s\S]*## Tasks)/);
  expect(project.heardBy('write tests')).toMatch(/test-key-123[\s\S]*dev-123[\s\S]*## Handing in/);
  expect(project.requests.map(({ news }) => news).join()).not.toContain('Output too large');
});

test('a draft is made in plan mode, and sent back if it forbids its own file', async () => {
  const draft = (fields) => report('Drafted.', { manifest: { ...MANIFEST, rollback_plan: '', ...fields } });
  const project = await pipelineProject({
    manifest: [draft({ allowed_paths: [TOTAL], forbidden_paths: ['*.js'] }), draft()],
  });
  await project.headless('run', 'Add it', '--pipeline', 'quick', '--', '--permission-mode', 'plan');
  const offered = project.requestsOf('lead')[0].body.tools.find(({ name }) => name.endsWith('__report'));
  expect(offered.input_schema).toMatchObject({ required: ['status', 'summary'], properties: { manifest: {} } });
  expect(project.heardBy('lead')).toContain(`covers ${TOTAL}`);
  expect(project.run().gates).toMatchObject([{ question: 'Approve this scope?' }]);
});

test('a check that failed before any work is named at the next gate', async () => {
  const project = await pipelineProject(FEATURE.scenes, { files: { 'test/old.test.js': 'process.exit(1)' } });
  await project.headless('run', 'Add it', '--pipeline', 'feature', '--manifest', yamlFile(MANIFEST));
  await project.decide();
  await project.headless('resume');
  expect(JSON.stringify(await project.cli(['gate', 'view']))).toContain('`node --test` failed before any work began');
});
