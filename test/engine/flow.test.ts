import { describe, expect, test } from 'vitest';
import { chainSteps, readChainStep, weaknessesOf } from '../../src/engine/chain.ts';
import { readReply } from '../../src/engine/keywords.ts';
import { staleProofs } from '../../src/engine/proofs.ts';
import { lampOf } from '../../src/engine/status.ts';
import { approvedManifest, dueChecks } from '../../src/engine/steps.ts';
import { stepsNeedingWorker } from '../../src/engine/workers.ts';
import { Bench, manifestFile, PIPELINES, task } from '../support/engine.ts';

const BLOCKER = { findings: [{ severity: 'blocker', title: 'loses data', evidence: 'a.ts:1' }] };
const ids = (steps) => steps.map(({ id }) => id);

describe('a chain', () => {
  test('ends its steps as claimed, proven or skipped, by the evidence', () => {
    const bench = Bench.chain(['Design|agreed', 'Build|tests green|npm test', 'Ship|live|./smoke']).finish('1');
    expect(lampOf(bench.run)).toBe('Step 2/3 active: Build — condition: tests green');
    bench.finish('2').issue('person', { type: 'advance', step: '3', tree: 't0' }).close();
    expect(['1', '2', '3'].map((id) => bench.status(id))).toEqual(['claimed', 'proven', 'skipped']);
  });

  test('lets only a person advance past a proof', () => {
    expect(() => Bench.chain(['A|a|p']).issue('lead', { type: 'advance', step: '1', tree: 't0' })).toThrow(
      'Only a person',
    );
  });

  test('goes to the person after three failures, with the step open and failed', () => {
    const bench = Bench.chain(['A|a|p']);
    for (let round = 0; round < 3; round++) bench.handIn('1').check('1', 'failed');
    expect([bench.gate.kind, bench.status('1'), bench.step('1').phase]).toEqual(['takeover', 'failed', 'working']);
    expect(() => bench.handIn('1')).toThrow("waits for a person's decision");
    expect(bench.decide('REVISE', 'use the cache').step('1').feedback.at(-1)).toContain('use the cache');
    expect(bench.finish('1').status('1')).toBe('proven');
  });

  test('that Claude proposes is held until one approval', () => {
    const bench = Bench.chain(['A|a|p', 'B|b|q'], { actor: 'lead' });
    expect(bench.gate.commands).toEqual([['p'], ['q']]);
    expect(() => bench.handIn('1')).toThrow("waits for a person's decision");
    expect(bench.decide('APPROVE').finish('1').finish('2').close().run).toMatchObject({
      ended: 'completed',
      decisions: [{}],
    });
  });

  test('reopens a step whose stale proof fails at the end', () => {
    const bench = Bench.chain(['A|a|p', 'B|b|q']).finish('1');
    bench.tree = 't1';
    bench.finish('2');
    expect(ids(staleProofs(bench.run, 't1'))).toEqual(['1']);
    expect(bench.close({ proofs: bench.proofs('1', 'failed') }).status('1')).toBe('active');
  });

  test('names the step whose proof needs a shell, and lints weak ones', () => {
    expect(() => chainSteps([readChainStep('Build|green|npm test | tee log')])).toThrow(/step 1 \(Build\).*\|/);
    const problems = weaknessesOf(Bench.chain(['A', 'B|b|true', 'C|c|npm test']).run);
    expect(problems.map(({ step }) => step)).toEqual(['A', 'A', 'B']);
  });
});

describe('a gate', () => {
  test('refuses a decision on what is no longer shown', () => {
    const bench = Bench.pipeline('quick').finish('manifest');
    const { id, hash } = bench.gate;
    bench.issue('steplamp', { type: 'see-manifest', manifest: manifestFile({ allowed_paths: ['.'] }), tree: 't0' });
    expect(() =>
      bench.issue('person', { type: 'decide', gate: id, hash, keyword: 'APPROVE', note: '', via: 'key', tree: 't0' }),
    ).toThrow('has changed');
  });

  test("is opened again by a changed manifest, but not by a person's amendment", () => {
    const change = { type: 'see-manifest', manifest: manifestFile({ checks: [['true']] }), tree: 't0' };
    const voided = Bench.pipeline('quick').playTo('build').issue('steplamp', change);
    expect([voided.gate.kind, approvedManifest(voided.run), voided.status('build')]).toEqual([
      'manifest-changed',
      undefined,
      'waiting',
    ]);
    expect(approvedManifest(voided.decide('REVERT').run).checks).toEqual([['npm', 'test']]);
    const amended = Bench.pipeline('quick').playTo('build').issue('person', change);
    expect([amended.gate, approvedManifest(amended.run).checks]).toEqual([undefined, [['true']]]);
  });

  test('parks the run on BLOCK, and is there again on resume', () => {
    const bench = Bench.pipeline('quick').finish('manifest').decide('BLOCK');
    expect(() => bench.decide('APPROVE')).toThrow('parked');
    expect(bench.issue('person', { type: 'resume' }).decide('APPROVE').status('build')).toBe('active');
  });

  test('parks a plan-only run once the plan is approved', () => {
    const bench = Bench.pipeline('feature', { planOnly: true }).playTo('plan').finish('plan').decide('APPROVE');
    expect([bench.run.parked, bench.status('tests')]).toEqual([true, 'queued']);
  });

  test('shows the pipeline that the drafter proposed', () => {
    const bench = Bench.pipeline('quick', { spec: { openPipeline: true } });
    const report = { status: 'CLEAN', summary: 's' };
    bench.issue('lead', {
      type: 'hand-in',
      step: 'manifest',
      tree: 't0',
      report,
      manifest: manifestFile(),
      pipeline: PIPELINES.get('bugfix'),
    });
    expect(bench.gate.details).toContain('Pipeline: bugfix');
  });

  test.each([
    ['approve', 'APPROVE', ''],
    [' Approve: but be quick\nplease', 'APPROVE', 'but be quick\nplease'],
    ['revise keep the API', 'REVISE', 'keep the API'],
    ['approve only if it is safe', undefined, undefined],
    ['approved', undefined, undefined],
    ['approve?', undefined, undefined],
    ['I approve', undefined, undefined],
    ['view the logs', undefined, undefined],
  ])('reads %j as %s', (prompt, keyword, note) => {
    expect(readReply(prompt)).toEqual(keyword && { keyword, note });
  });
});

describe('red', () => {
  test.each([
    ['failed', 'proven'],
    ['passed', 'active'],
    ['timeout', 'active'],
    ['not-run', 'active'],
  ])('a check that %s leaves the test step %s', (outcome, status) => {
    expect(Bench.pipeline('feature').playTo('tests').handIn('tests').check('tests', outcome).status('tests')).toBe(
      status,
    );
  });

  test('is only claimed where the check failed before any work', () => {
    const bench = Bench.pipeline('feature').playTo('preflight').start('failed').playTo('tests');
    expect(bench.finish('tests').status('tests')).toBe('claimed');
  });
});

describe('reviews', () => {
  test('all finish before the builder hears them, three times at most', () => {
    const bench = Bench.pipeline('feature');
    for (let round = 1; round <= 3; round++) {
      bench.playTo('critique').finish('critique', BLOCKER);
      expect(bench.status('build')).toBe('proven');
      bench.finish('verify').finish('drift');
      if (round < 3) expect(bench.step('build').feedback.join()).toContain('loses data');
    }
    expect([bench.gate.kind, bench.status('critique')]).toEqual(['takeover', 'failed']);
  });

  test('cannot come from the lead', () => {
    const bench = Bench.pipeline('feature').playTo('critique');
    const forged = {
      type: 'hand-in',
      step: 'critique',
      tree: 't0',
      report: { status: 'CLEAN', summary: 's', findings: [] },
    };
    expect(() => bench.issue('lead', forged)).toThrow('Only the critic');
  });

  test('cannot be waved away by the lead', () => {
    const bench = Bench.pipeline('feature').playTo('critique');
    expect(bench.issue('lead', { type: 'abort-step', step: 'critique', reason: 'slow' }).gate.kind).toBe('takeover');
  });
});

describe('a plan', () => {
  const planned = (tasks) => Bench.pipeline('team').playTo('plan').finish('plan', { tasks });

  test.each([
    [[task('A', { blockedBy: ['B'] }), task('B', { blockedBy: ['A'] })], 'cycle'],
    [[task('A', { owns: ['src'] }), task('B')], 'both own'],
    [[task('A', { owns: ['docs'] })], 'outside the manifest'],
    [[task('A', { blockedBy: ['Z'] })], 'not in the plan'],
    [[task('A'), task('A', { phase: 2 })], 'used twice'],
  ])('goes back to the planner: %#', (tasks, fault) => {
    expect(() => planned(tasks)).toThrow(fault);
  });

  test('runs a phase side by side, behind blockers, but not behind sharers of a path', () => {
    const shared = ['src/index.ts'];
    const tasks = [
      task('A', { shared }),
      task('B'),
      task('C', { blockedBy: ['B'] }),
      task('D', { shared }),
      task('E', { phase: 2 }),
    ];
    expect(ids(stepsNeedingWorker(planned(tasks).playTo('A.build').run))).toEqual(['A.build', 'B.build', 'D.build']);
  });

  test('has its tasks proven only when every writer has handed in', () => {
    const bench = planned([task('A'), task('B')])
      .playTo('A.build')
      .handIn('A.build');
    expect(dueChecks(bench.run)).toEqual([]);
    expect(ids(dueChecks(bench.handIn('B.build').run))).toEqual(['A.build', 'B.build']);
  });

  test('is refined for a limited number of rounds, counting both kinds of answer', () => {
    const bench = Bench.pipeline('team', { spec: { refineRounds: 3 } }).playTo('clarify');
    const round = {
      status: 'PARTIAL',
      settled: [{ question: 'q', answer: 'a' }],
      question: { text: 'which?', recommended: 'this' },
    };
    bench
      .finish('clarify', round)
      .decide('APPROVE')
      .finish('clarify', round)
      .decide('REVISE', 'that')
      .finish('clarify', round);
    expect([bench.status('clarify'), bench.run.refinement]).toEqual([
      'claimed',
      { rounds: 3, selfResolved: 3, humanResolved: 2 },
    ]);
  });
});

test('undoing a revert drops the drift gate that was drawn without those files', () => {
  const drift = (unattributed) => ({ kind: 'drift', own: [], unattributed });
  const bench = Bench.chain(['A|a|p'], { manifest: manifestFile() })
    .handIn('1')
    .check('1', 'passed', drift(['x', 'y']));
  const { id, hash } = bench.gate;
  const reverted = { from: 't0', to: 't1', paths: ['x'] };
  bench.issue('person', {
    type: 'decide',
    gate: id,
    hash,
    keyword: 'REVERT',
    note: '',
    via: 'cli',
    tree: 't0',
    reverted,
  });
  bench.check('1', 'passed', drift(['y'])).issue('person', { type: 'undo', tree: 't0' });
  expect([bench.gate, ids(dueChecks(bench.run))]).toEqual([undefined, ['1']]);
});
