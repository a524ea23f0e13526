import { expect, test } from 'vitest';
import { Bench, CLEAN, manifestFile, PIPELINES, task } from '../support/engine.ts';

test.each(['team', 'workflow', 'execute'])(
  '%s, when the drafter proposes it, is shown at a gate before any agent starts',
  (name) => {
    const bench = Bench.pipeline('quick', { spec: { openPipeline: true } });
    const [manifest, pipeline] = [manifestFile({ type: name }), PIPELINES.get(name)];
    bench.issue('lead', { type: 'hand-in', step: 'manifest', tree: bench.tree, report: CLEAN, manifest, pipeline });
    expect(bench.gate.details).toContain(`Pipeline: ${name}`);
    expect(bench.run.steps.filter(({ phase }) => phase !== 'queued')).toHaveLength(1);

    bench.playTo('approve').finish('approve').decide('REVISE', 'Fewer tasks');
    expect([bench.status('manifest'), bench.status('plan')]).toEqual(['approved', 'active']);
    expect(bench.playTo().close().run.ended).toBe('completed');
  },
);

test.each([
  ['quick', 'build'],
  ['feature', 'build'],
  ['team', 'integrate'],
])("in %s, what a pack's reviewer finds goes back to %s", (name, writer) => {
  const bench = Bench.pipeline(name, { spec: { packReviewers: ['accountant'] } }).playTo('pack-review-1');
  bench.finish('pack-review-1', { findings: [{ severity: 'blocker', title: 'Lost cents', evidence: 'a:1' }] });
  expect(bench.playTo(writer).step(writer).feedback).toEqual([expect.stringContaining('Lost cents')]);
});

test('a proof that is tried first starts the worker only when it fails, and that spends no round', () => {
  const [passing, failing] = ['passed', 'failed'].map((outcome) =>
    Bench.pipeline('team').playTo('integrate').check('integrate', outcome),
  );
  expect(passing.status('integrate')).toBe('proven');
  expect(failing.step('integrate')).toMatchObject({ phase: 'working', failures: 0 });
  expect(failing.handIn('integrate').check('integrate', 'failed').step('integrate').failures).toBe(1);
});

test('a refinement asks only through its report, so that every question is a round', () => {
  const bench = Bench.pipeline('team').playTo('clarify');
  expect(() => bench.issue('role', { type: 'ask', step: 'clarify', question: 'Why?' })).toThrow('in your report');
});

test('an aborted task is neither reviewed nor committed', () => {
  const bench = Bench.pipeline('workflow')
    .playTo('plan')
    .finish('plan', { tasks: [task('T1')] })
    .playTo('T1.build');
  bench.issue('person', { type: 'abort-step', step: 'T1.build', reason: 'Not needed' });
  const outcomes = ['build', 'inline', 'probe', 'commit'].map((id) => bench.step(`T1.${id}`).outcome);
  expect(outcomes).toEqual(['skipped', 'omitted', 'skipped', 'skipped']);
});
