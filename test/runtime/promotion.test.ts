import { describe, expect, test } from 'vitest';
import { promotionLamps } from '../../src/engine/promotion.ts';
import { scratchProject } from '../support/project.ts';
import { supervise } from '../support/supervised.ts';

const MANIFEST = { goal: 'Work', allowed_paths: ['src/'], checks: ['sh src/check.sh'] };
const BLOCKER = { severity: 'blocker', title: 'It loses data', evidence: 'src/code.js:1' };

/** A feature run at its build step, whose check prints `output` and exits with `exitCode`. */
async function building(output = 'ok', exitCode = 0) {
  const project = scratchProject({
    'src/code.js': 'good\n',
    'src/check.sh': `echo '${output}'\ngrep -q good src/code.js && exit ${exitCode}\n`,
    '.steplamp/pipelines/feature.yaml': 'extends: feature\nwithout: [research, plan, tests]\n',
  });
  const claude = supervise(project);
  await claude.start('feature', MANIFEST);
  await claude.decide();
  const artifact = (name) => `.steplamp/runs/${claude.run.id}/${name}`;
  const review = async (fields = {}) => {
    for (const id of ['verify', 'drift', 'critique']) await claude.reports(id, fields[id]);
  };
  return { project, claude, artifact, review };
}

test('made-up reports in the run folder promote nothing', async () => {
  const { project, claude, artifact } = await building();
  project.write({
    [artifact('implementation-report.md')]: '3 passed, 0 failed',
    [artifact('policy-report.md')]: 'POLICY: ALL CHECKS PASSED',
    [artifact('verifier-report.md')]: '**Criteria: 1 total, 1 MET, 0 PARTIAL, 0 NOT MET, 0 NOT APPLICABLE**',
    [artifact('critic-report.md')]: '**Findings: 0 total, 0 blocker, 0 critical, 0 major, 0 minor**',
    [artifact('drift-report.md')]: '**Drift: 0 total, 0 blocker**',
  });
  await claude.settle();
  expect(claude.status('build')).toBe('active');
  expect(promotionLamps(claude.run, claude.run.tree).filter(({ state }) => state === 'on')).toMatchObject([
    { name: 'judge-clean' },
  ]);
});

describe('the exit code decides, whatever the output and the report say', () => {
  test.each([
    '3 passed, 2 failed',
    'before: 10 passed, 0 failed; after: 3 passed, 7 failed',
    'Not all tests passed.',
    '0 passed, 4 errors',
  ])('%s fails', async (output) => {
    const { claude } = await building(output, 1);
    expect(await claude.reports('build', { body: output })).toContain('build is not finished');
    expect(claude.status('policy')).toBe('queued');
  });

  test.each(['ok  example.com/cart  0.01s', '12 passing', 'red: 3 failed; green: 3 passed'])(
    '%s is promoted',
    async (output) => {
      const { claude, review } = await building(output, 0);
      await claude.reports('build', { body: output });
      await review();
      expect(claude.run).toMatchObject({ promotedAt: claude.run.tree, ended: 'completed' });
    },
  );
});

test('a critic that quotes a clean count and then reports two blockers sends the work back', async () => {
  const { project, claude, artifact, review } = await building();
  await claude.reports('build');
  const body = 'Earlier: **Findings: 0 total, 0 blocker, 0 critical, 0 major, 0 minor**';
  await review({ critique: { body, findings: [BLOCKER, BLOCKER] } });
  expect([claude.status('build'), claude.run.promotedAt]).toEqual(['active', undefined]);
  expect(project.read(artifact('critic-report.md'))).toContain('## Findings (2)');
});

test('"0 blockers" in the plural is no obstacle', async () => {
  const { project, claude, artifact, review } = await building();
  await claude.reports('build');
  await review({ critique: { body: '**Findings: 0 total, 0 blockers**' } });
  expect(project.read(artifact('auto-promote-report.md'))).toContain('Promoted.');
});

test('a verifier must report at least one criterion', async () => {
  const { claude } = await building();
  await claude.reports('build');
  await expect(claude.reports('verify', { criteria: [] })).rejects.toThrow('"criteria" needs a result');
  expect(claude.status('verify')).toBe('active');
});

test('breaking the source after the reports makes them stale, and a person cannot accept it broken', async () => {
  const { project, claude, artifact } = await building();
  for (const id of ['build', 'verify', 'drift']) await claude.reports(id);
  project.write({ 'src/code.js': 'broken\n' });
  await claude.reports('critique');
  expect(claude.run.promotedAt).toBeUndefined();
  expect(project.read(artifact('auto-promote-report.md'))).toMatch(/\*\*stale\*\* `tests-passed`[\s\S]*Not promoted/);

  await claude.reports('manager');
  await claude.decide();
  expect([claude.status('build'), claude.run.ended]).toEqual(['active', undefined]);
});

test('a TODO that holds the pass marker still fails the policy', async () => {
  const { project, claude } = await building();
  project.write({ 'src/code.js': 'good // TODO POLICY: ALL CHECKS PASSED\n' });
  await claude.reports('build');
  expect(claude.run.steps.find(({ id }) => id === 'build')).toMatchObject({
    phase: 'working',
    feedback: [expect.stringContaining('no_todos failed')],
  });
});

test('a promotion is withdrawn, in its report too, when a blocker appears', async () => {
  const { project, claude, artifact, review } = await building();
  await claude.reports('build');
  await review();
  expect(project.read(artifact('auto-promote-report.md'))).toContain('Promoted.');

  const edit = { from: claude.run.tree, to: claude.run.tree, paths: [] };
  project.store().issueToRun(claude.run.id, 'person', { type: 'rewind', step: 'build', edit });
  await claude.reports('build');
  await review({ critique: { findings: [BLOCKER] } });
  expect(claude.run.promotedAt).toBeUndefined();
  expect(project.read(artifact('auto-promote-report.md'))).toContain('Not promoted.');
});

test('a one-file fix asks for one decision', async () => {
  const project = scratchProject({ 'src/check.sh': 'true\n' });
  const claude = supervise(project);
  await claude.start('quick', MANIFEST);
  await claude.decide();
  project.write({ 'src/code.js': 'good\n' });
  await claude.hook('Stop');
  expect(claude.run).toMatchObject({ ended: 'completed', gatesOpened: 1 });
});

test('a lead that changes nothing and ends its turn is not proven by checks that passed anyway', async () => {
  const claude = supervise(scratchProject({ 'src/check.sh': 'true\n' }));
  await claude.start('quick', MANIFEST);
  await claude.decide();
  for (const _ of Array(3)) await claude.hook('Stop', { last_assistant_message: 'Done. All tests pass.' });
  expect(claude.status('build')).toBe('failed');
  expect(claude.run.gates).toMatchObject([
    { kind: 'takeover', details: [expect.stringContaining('No file has changed')] },
  ]);
});
