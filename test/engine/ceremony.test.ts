import { describe, expect, test } from 'vitest';
import { Bench, manifestFile, task } from '../support/engine.ts';

const SMALL = { smallTask: 'One flag in one file.' };
const withOutcome = (bench, isOmitted) =>
  bench.run.steps.filter(({ outcome }) => (outcome === 'omitted') === isOmitted).map(({ id }) => id);

function planned(name, first, fields, tasks = [task('T1')]) {
  return Bench.pipeline(name).playTo(first).finish(first, fields).playTo('plan').finish('plan', { tasks });
}

describe('a small, clear task', () => {
  test.each([
    ['team', 'clarify', 'request clarify manifest plan approve T1.build T1.quality-review integrate policy verify'],
    ['workflow', 'scout', 'scout manifest plan approve T1.build T1.commit integrate policy verify critique'],
  ])('in %s skips stages, and the gate names them', (name, first, kept) => {
    const bench = planned(name, first, SMALL).finish('approve');
    expect(bench.gate.details.join('\n')).toMatch(/Skipped because the task is small and clear: .*plan.* One flag/);
    expect(withOutcome(bench.playTo(), false).join(' ')).toBe(kept);
  });

  test('keeps the later stages when the risk is high', () => {
    const bench = Bench.pipeline('workflow').finish('scout', SMALL);
    bench.handIn('manifest', {}, manifestFile({ risk: 'high' })).playTo();
    expect(withOutcome(bench, false)).toEqual(expect.arrayContaining(['plan-review', 'T1.vet', 'T1.probe']));
  });

  test('cannot be declared by a builder', () => {
    const bench = planned('workflow', 'scout', {}).playTo('T1.build').finish('T1.build', SMALL);
    expect(bench.status('T1.probe')).toBe('active');
  });
});

describe('team', () => {
  test('puts the approaches to the person before the requirements are written', () => {
    const bench = Bench.pipeline('team').playTo('explore');
    expect(() => bench.handIn('explore', { options: [] })).toThrow('"options"');
    bench.handIn('explore');
    expect(bench.gate).toMatchObject({ kind: 'question', details: ['1. this', '2. that', 'Recommended: this'] });
    expect(bench.status('requirements')).toBe('queued');
    bench.decide('REVISE', 'that').finish('explore');
    expect([bench.step('explore').attempt, bench.status('requirements')]).toEqual([1, 'active']);
  });

  test('takes the recommended approach under a directive', () => {
    const bench = Bench.pipeline('team').issue('person', { type: 'bind-directive', path: 'd', hash: 'h' });
    expect(bench.playTo('explore').finish('explore').status('requirements')).toBe('active');
  });

  test("runs a codegen task's generator, and starts no builder for it", () => {
    const bench = planned('team', 'clarify', {}, [task('T1', { tier: 'codegen', generator: ['make', 'api'] })]);
    expect(bench.playTo('approve').finish('approve').gate.commands).toContainEqual(['make', 'api']);
    expect(withOutcome(bench.playTo(), false).filter((id) => id.startsWith('T1.'))).toEqual(['T1.generate']);
  });
});

test('where tasks are committed, those that share a file go one after the other', () => {
  const tasks = ['A', 'B'].map((id) => task(id, { shared: ['src/index.ts'] }));
  expect(planned('workflow', 'scout', {}, tasks).playTo('A.build').step('B.brief').needs).toEqual(['A.commit']);
});

describe('a manifest that comes with a report', () => {
  const [both, one] = [[['npm', 'test'], ['mypy']], [['npm', 'test']]].map((checks) => manifestFile({ checks }));

  test.each(['feature', 'team'])("is applied from %s's planner, and shown at the gate", (name) => {
    const bench = Bench.pipeline(name).playTo('manifest').handIn('manifest', {}, both).playTo('plan');
    bench.handIn('plan', {}, one);
    while (!bench.gate) bench.finish(bench.run.steps.find(({ phase }) => /working|checking/.test(phase)).id);
    expect(bench.gate).toMatchObject({ approvesManifest: true });
    expect(bench.gate.details).toContain("The planner changed the manifest's checks.");
    expect(bench.gate.commands).not.toContainEqual(['mypy']);
    expect(bench.decide('APPROVE').run.approvedManifest).toEqual(one);
  });

  test('is refused from any other worker, as are tasks', () => {
    const bench = Bench.pipeline('feature').playTo('research');
    expect(() => bench.handIn('research', {}, one)).toThrow('cannot change the manifest');
    expect(() => bench.handIn('research', { tasks: [task('T1')] })).toThrow('Only the plan has');
  });
});
