import { expect, test } from 'vitest';
import { choicesAt } from '../../src/engine/gates.ts';
import { permissionsFor } from '../../src/engine/permissions.ts';
import { promotionObjections } from '../../src/engine/promotion.ts';
import { staleProofs } from '../../src/engine/proofs.ts';
import { NO_TURN } from '../../src/engine/turn.ts';
import { Bench, manifestFile } from '../support/engine.ts';

const NO_EDIT = { from: 't0', to: 't0', paths: [] };
const stale = (bench) => staleProofs(bench.run, bench.tree).map(({ id }) => id);

test('a check that a person adds later must pass before promotion and before the end', () => {
  const bench = Bench.pipeline('feature').playTo('promote');
  bench.issue('steplamp', { type: 'record-comparison', comparison: bench.comparison() });
  expect([promotionObjections(bench.run, 't0'), stale(bench)]).toEqual([[], []]);
  bench.issue('person', {
    type: 'see-manifest',
    manifest: manifestFile({ checks: [['npm', 'test'], ['e2e']] }),
    tree: 't0',
  });
  expect([promotionObjections(bench.run, 't0'), stale(bench)]).toEqual([
    [expect.stringContaining('tests-passed')],
    ['build'],
  ]);
});

test("the project's policy commands go stale like any proof", () => {
  const bench = Bench.pipeline('feature', { spec: { policyCommands: [['lint']] } }).playTo('the end');
  bench.tree = 't1';
  expect(stale(bench)).toEqual(['build', 'policy']);
});

test('red tests stay pinned until the step that wrote them is rewound', () => {
  const bench = Bench.pipeline('feature').playTo('tests');
  bench.tree = 'red';
  bench.playTo('policy');
  expect(bench.issue('person', { type: 'rewind', step: 'build', edit: NO_EDIT }).run.pins).toEqual(['t0', 'red']);
  expect(bench.issue('person', { type: 'rewind', step: 'tests', edit: NO_EDIT }).run.pins).toEqual(['t0']);
});

test('a new baseline does not hide a test that Claude had changed', () => {
  const bench = Bench.chain(['A|a|p']).issue('person', { type: 'take-baseline', tree: 't0', weakened: ['a.test.js'] });
  expect(bench.finish('1').close().gate).toMatchObject({ kind: 'closing', paths: ['a.test.js'] });
});

test('a proof that ended an earlier step does not end one that nobody has begun', () => {
  const stopped = (bench, step) =>
    bench.issue('steplamp', { type: 'hand-in', step, tree: 't0' }).check(step).status(step);
  const bench = Bench.chain(['A|a|npm test', 'B|b|npm test']);
  expect([stopped(bench, '1'), stopped(bench, '2')]).toEqual(['proven', 'active']);
});

test('a wider scope goes to the task that asked, and a kept change to nobody', () => {
  const bench = Bench.pipeline('team').playTo('T1.build');
  bench.issue('role', { type: 'ask-to-widen', step: 'T1.build', paths: ['lib/x'], reason: 'r' }).decide('APPROVE');
  const mayWrite = (roleStep) => permissionsFor(bench.run, { roleStep, turn: NO_TURN }).granted.includes('lib/x');
  expect([mayWrite('T1.build'), mayWrite('T2.build')]).toEqual([true, false]);
  bench
    .handIn('T1.build')
    .handIn('T2.build')
    .check('T1.build', 'passed', { kind: 'drift', own: [], unattributed: ['prod.yaml'] })
    .decide('APPROVE');
  expect(bench.run).toMatchObject({ amendments: ['lib/x', 'prod.yaml'], grants: [{ path: 'lib/x' }] });
});

test('a release that is sent back at the end is rehearsed again before it is published again', () => {
  const bench = Bench.pipeline('release').playTo('the end');
  bench.close({ comparison: bench.comparison({ gone: ['adds'] }) }).decide('REVISE', 'restore the test');
  expect(['build', 'rehearse', 'publish'].map((id) => bench.status(id))).toEqual(['active', 'queued', 'queued']);
});

test('a run cannot move on without its manifest', () => {
  const bench = Bench.pipeline('feature').handIn('manifest', { status: 'BLOCKED' });
  expect(Object.keys(choicesAt(bench.run, bench.gate))).toEqual(['REVISE', 'REPLAN', 'BLOCK']);
});

test("a pack's reviewers see a team's finished work", () => {
  const bench = Bench.pipeline('team', { spec: { packReviewers: ['theirs'] } });
  expect(bench.step('pack-review-1').needs).toEqual(bench.step('verify').needs);
});

test.each(['rehearse', 'publish'])('REVISE at a change outside the scope does not run %s again', (id) => {
  const bench = Bench.pipeline('release').playTo(id).handIn(id);
  const { attempt } = bench.step(id);
  bench.check(id, 'passed', { kind: 'drift', own: [], unattributed: ['shop.tgz'] }).decide('REVISE');
  expect(bench.step(id)).toMatchObject({ attempt, phase: 'checking' });
  expect(bench.run.amendments).toEqual([]);
});
