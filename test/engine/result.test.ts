import { describe, expect, test } from 'vitest';
import { choicesAt } from '../../src/engine/gates.ts';
import { promotionObjections } from '../../src/engine/promotion.ts';
import { reduce } from '../../src/engine/reduce.ts';
import { describeTests, resultOf } from '../../src/engine/result.ts';
import { Bench, PIPELINES } from '../support/engine.ts';

const finding = (severity) => ({ findings: [{ severity, title: 'loses data', evidence: 'a.ts:1' }] });

/** A built-in pipeline, with each step replaced by what `change` returns. */
const changed = (name, change) => Bench.pipeline(name, { spec: { steps: PIPELINES.get(name).steps.flatMap(change) } });

describe('a failure stays a failure', () => {
  test('through the gate of its own step', () => {
    const bench = changed('quick', (step) => (step.id === 'build' ? { ...step, gate: 'Ship?' } : step)).playTo('build');
    for (let round = 0; round < 3; round++) bench.handIn('build').check('build', 'failed');
    bench.decide('APPROVE');
    expect([bench.status('build'), bench.gate.details[0]]).toEqual([
      'failed',
      expect.stringMatching(/^These steps failed.*build/),
    ]);
    expect(resultOf(bench.decide('APPROVE').close().run, 't0')).toMatchObject({
      verdict: 'failed',
      lamp: 'Done: 1 approved, 1 failed',
    });
  });

  test('through the gate that lets a release out', () => {
    const bench = Bench.pipeline('release');
    const unmet = { criteria: [{ text: 'It installs', result: 'not_met', evidence: 'no' }] };
    while (bench.gate?.kind !== 'takeover') bench.playTo('rehearse').finish('rehearse', unmet);
    bench.decide('APPROVE').playTo('the end').close();
    expect([bench.status('rehearse'), bench.run.promotedAt]).toEqual(['failed', undefined]);
  });
});

describe('promotion', () => {
  const withSecurity = (step) => {
    if (step.id === 'critique')
      return [step, { ...step, id: 'security', title: 'security', worker: 'security-auditor', rounds: 1 }];
    return step.id === 'promote' ? { ...step, needs: [...step.needs, 'security'] } : step;
  };

  test('counts a review of any name', () => {
    const bench = changed('feature', withSecurity).playTo('security').finish('security', finding('blocker'));
    bench.playTo('manager');
    expect([bench.run.promotedAt, bench.status('security')]).toEqual([undefined, 'failed']);
    expect(promotionObjections(bench.run, 't0').join()).toContain('loses data');
  });

  test('does not depend on the ids of the built-in steps', () => {
    const renamed = (id) => (id === 'manifest' ? id : `my-${id}`);
    const bench = changed('feature', (step) => ({
      ...step,
      id: renamed(step.id),
      needs: step.needs.map(renamed),
      backTo: step.backTo && renamed(step.backTo),
    }));
    expect(bench.playTo('the end').run.promotedAt).toBe('t0');
  });
});

test('a review with a major finding shows the count', () => {
  const bench = Bench.pipeline('standard').playTo('review').finish('review', finding('major'));
  expect(resultOf(bench.run, 't0').steps.at(-1).detail).toBe('1 finding');
});

describe('the gate for a risky proof', () => {
  const atRisk = () =>
    Bench.pipeline('feature')
      .playTo('build')
      .handIn('build')
      .check('build', 'passed', { kind: 'risky', commands: [['npm', 'test']] });

  test('plans again on REPLAN, as it says', () => {
    const bench = atRisk();
    expect(choicesAt(bench.run, bench.gate).REPLAN).toBe('plan again');
    expect([bench.decide('REPLAN').run.parked, bench.status('plan')]).toEqual([undefined, 'active']);
  });

  test('is not a directive’s to approve', () => {
    expect(() => atRisk().decide('APPROVE', '', 'directive')).toThrow('A --directive file can approve only');
  });

  test('keeps its meaning in a journal that stored it as a chain’s gate', () => {
    const events = atRisk().log.map(({ event, stamp }) => ({
      event: event.gate?.kind === 'risk' ? { ...event, gate: { ...event.gate, kind: 'chain' } } : event,
      stamp,
    }));
    expect(events.reduce((run, { event, stamp }) => reduce(run, event, stamp), undefined).gates[0].kind).toBe('risk');
  });
});

describe('the test count is about the files as they are now', () => {
  const tally = (passed) => ({ passed, failed: 0, skipped: 0, newFailures: 0, failing: [], alreadyFailing: [] });
  const count = (bench, tree = bench.run.tree) => describeTests(resultOf(bench.run, tree).tests).join(', ');
  const edit = (from, to) => ({ from, to, paths: ['src/a'] });

  function build(bench, tree, passed) {
    bench.tree = tree;
    const proofs = bench.proofs('build', 'passed', tally(passed));
    return bench.handIn('build').check('build', 'passed', { proofs, comparison: bench.comparison({ fixed: ['a'] }) });
  }

  function built() {
    const bench = Bench.pipeline('standard').finish('manifest').decide('APPROVE').start('passed', tally(2));
    return build(bench.playTo('build'), 't1', 5);
  }

  const rewound = (to) => built().issue('person', { type: 'rewind', step: 'build', edit: edit('t1', to) });

  test('after a rewind, and after its undo', () => {
    const bench = rewound('t0');
    expect(count(bench)).toBe('2 pass');
    expect(count(build(bench, 't2', 9))).toBe('9 pass, 1 fixed, 0 gone');
    expect(count(bench.issue('person', { type: 'undo', tree: 't1' }))).toBe('5 pass, 1 fixed, 0 gone');
  });

  test("after a rewind that keeps the person's own edits", () => {
    expect(count(rewound('mine'))).toBe('2 pass on earlier files');
  });

  test('after the work is reverted', () => {
    expect(count({ run: reduce(built().run, { type: 'reverted', edit: edit('t1', 't0') }, { at: 99 }) })).toBe(
      '2 pass',
    );
  });

  test('after a new baseline', () => {
    const bench = built().issue('person', { type: 'move-baseline', trees: { t0: 'pulled' }, tree: 't2' });
    expect(count(bench)).toBe('5 pass on earlier files');
  });

  test('after an edit to a finished run, and when it is reopened', () => {
    const bench = built().playTo('the end').close();
    expect([count(bench), count(bench, 't2')]).toEqual([expect.stringMatching(/^5 pass, /), '5 pass on earlier files']);
    expect(count(bench.issue('person', { type: 'reopen', note: 'More', tree: 't2' }))).toBe('5 pass on earlier files');
  });
});
