import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Refusal } from '../../src/engine/errors.ts';
import { choicesAt } from '../../src/engine/gates.ts';
import { KEYWORDS } from '../../src/engine/keywords.ts';
import { staleCommands } from '../../src/engine/proofs.ts';
import { resultOf } from '../../src/engine/result.ts';
import { awaitsStart } from '../../src/engine/start.ts';
import { dueChecks, isClosing, proofOf, workableSteps } from '../../src/engine/steps.ts';
import { Bench, manifestFile, PIPELINES } from '../support/engine.ts';

const tally = (fields) => ({
  passed: 3,
  failed: 0,
  skipped: 0,
  newFailures: 0,
  failing: [],
  alreadyFailing: [],
  ...fields,
});
const NEW_FAILURE = tally({ failed: 1, newFailures: 1, failing: ['new'] });

/** What is true of each tree. The engine learns it only from the checks that a story runs. */
const TRUTH = {
  t0: { outcome: 'passed', tests: tally() },
  good: { outcome: 'passed', tests: tally() },
  exitCodeOnly: { outcome: 'passed' },
  failing: { outcome: 'failed', tests: NEW_FAILURE },
  timeout: { outcome: 'timeout' },
  oldFailure: { outcome: 'failed', tests: tally({ failed: 1, alreadyFailing: ['old'] }) },
  noTests: { outcome: 'passed', tests: tally({ passed: 0 }), doubt: '0 tests ran' },
  hiddenFailure: { outcome: 'passed', tests: NEW_FAILURE, doubt: 'exits with 0' },
  gone: { outcome: 'passed', tests: tally(), found: { gone: ['a'] }, doubt: 'no longer run' },
  weakened: { outcome: 'passed', tests: tally(), found: { broken: ['a'] }, doubt: 'as they were approved' },
  ignoredFile: { outcome: 'passed', tests: tally(), found: { uncommitted: ['a'] }, doubt: 'would not commit' },
};

const BLOCKER = {
  findings: [{ severity: 'blocker', title: 'bad', evidence: 'a:1' }],
  criteria: [{ text: 'c', result: 'not_met', evidence: 'a:1' }],
};

const pick = (items, at) => items[at % items.length];

/** Plays the disk, the workers and the person, and keeps its own record of what was run and what the person saw. */
class World extends Bench {
  /** The latest outcome of each command on each tree. */
  ran = new Map();
  accepted = [];
  givenUp = new Set();

  runCommands(jobs, flakes = false) {
    const { outcome, tests } = flakes ? TRUTH.failing : TRUTH[this.tree];
    return jobs.map(({ step, argv }) => this.proof(step, argv, outcome, tests));
  }

  issue(actor, command) {
    const gate = command.type === 'decide' && command.keyword === 'APPROVE' && this.run.gates[0];
    const failed = gate?.kind === 'takeover' ? gate.steps.filter((id) => this.step(id).failures > 0) : [];
    const from = this.log.length;
    super.issue(actor, command);
    for (const { argv, tree, outcome } of (command.check ?? command.closing)?.proofs ?? [])
      this.ran.set(`${tree} ${argv}`, outcome);
    if (gate) this.accepted.push([gate.question, ...(gate.details ?? [])].join());
    for (const id of failed) this.givenUp.add(id);
    // Only doing a step again takes its failure away.
    for (const { event } of this.log.slice(from)) {
      if (event.type === 'sent-back') for (const id of [event.step, ...event.later]) this.givenUp.delete(id);
      if (event.type === 'undone') this.givenUp.clear();
    }
    return this;
  }

  compared() {
    return this.comparison({ fixed: ['new'], ...TRUTH[this.tree].found });
  }

  checkStep(step, flakes) {
    const jobs = this.proofs(step.id, 'passed');
    if (step.expect === 'fail') return this.check(step.id, 'failed', { proofs: this.runCommands(jobs, true) });
    const comparison = step.action === 'promote' || step.report === 'decision' ? this.compared() : undefined;
    return this.check(step.id, 'passed', { proofs: this.runCommands(jobs, flakes), comparison });
  }

  forward(at) {
    const [due, workable] = [dueChecks(this.run), workableSteps(this.run)];
    if (this.run.parked) this.issue('person', { type: 'resume' });
    else if (awaitsStart(this.run)) this.start('passed', tally());
    else if (due.length > 0) this.checkStep(pick(due, at), false);
    else if (workable.length > 0) this.handIn(workable[0].id);
    else if (this.gate) this.decide(choicesAt(this.run, this.gate).APPROVE ? 'APPROVE' : 'REVISE', 'note');
    else if (isClosing(this.run))
      this.close({ proofs: this.runCommands(staleCommands(this.run, this.tree)), comparison: this.compared() });
  }
}

const onStep = (steps, act) => (world, at) => {
  const step = pick(steps(world.run), at);
  if (step) act(world, step);
};

const MOVES = [
  ...Array(24).fill((world, at) => world.forward(at)),
  ...Array(3).fill((world, at) => Object.assign(world, { tree: pick(Object.keys(TRUTH), at) })),
  onStep(dueChecks, (world, step) => world.checkStep(step, true)),
  onStep(workableSteps, (world, { id }) => world.handIn(id, BLOCKER)),
  onStep(workableSteps, (world, { id }) => world.handIn(id, { status: 'DONE_WITH_CONCERNS' })),
  onStep(workableSteps, (world, { id }) => world.issue('lead', { type: 'advance', step: id, tree: world.tree })),
  onStep(
    (run) => run.steps.filter(({ phase }) => phase !== 'queued'),
    (world, { id }) => {
      const edit = { from: world.tree, to: world.tree, paths: [] };
      world.issue('person', { type: 'rewind', step: id, edit });
    },
  ),
  (world) => world.issue('person', { type: 'undo', tree: world.tree }),
  (world, at) => world.gate && world.decide(pick(KEYWORDS, at), 'note'),
  (world) => world.gate && world.decide('APPROVE', '', 'lead'),
  // A closing that claims to be finished without having run or compared anything.
  (world) => world.close({ proofs: [], comparison: undefined }),
  (world) => world.close({ proofs: [], comparison: world.compared() }),
  (world, at) =>
    world.run.approvedManifest &&
    world.issue('person', {
      type: 'see-manifest',
      manifest: manifestFile({ checks: [[`check${at % 2}`]] }),
      tree: world.tree,
    }),
];

const quick = PIPELINES.get('quick').steps;
const OUTLINES = {
  ...Object.fromEntries(['quick', 'standard', 'bugfix', 'release', 'team'].map((name) => [name, PIPELINES.get(name)])),
  gated: { steps: quick.with(-1, { ...quick.at(-1), gate: 'Go on?' }), taskSteps: [] },
};

const stories = fc.record({
  kind: fc.constantFrom('chain', ...Object.keys(OUTLINES)),
  moves: fc.array(fc.tuple(fc.nat(MOVES.length - 1), fc.nat(1000)), { minLength: 20, maxLength: 160, size: 'max' }),
});

function begin(kind) {
  const { steps, taskSteps } = OUTLINES[kind] ?? Bench.chain(['A|a|npm test', 'B|b|npm test', 'C|c|lint']).run;
  return new World().create({ pipeline: kind, steps, taskSteps }, {}, 'person');
}

function expectTrueToEvidence(world, seen) {
  const { run, tree, ran, accepted, givenUp } = world;
  const { verdict, steps } = resultOf(run, tree);
  const truth = TRUTH[tree];
  const sawOf = (words) => accepted.some((shown) => shown.includes(words));
  for (const { step, status, stale } of steps) {
    const commands = step.expect === 'fail' ? [] : proofOf(run, step);
    const outcomes = commands.map((argv) => ran.get(`${tree} ${argv}`));
    if (givenUp.has(step.id)) expect(status, `${step.id} was given up on`).toBe('failed');
    if (stale || commands.length === 0) continue;
    if (status === 'proven') {
      expect(outcomes, `${step.id} is proven on ${tree}`).toEqual(commands.map(() => 'passed'));
      expect(['noTests', 'hiddenFailure']).not.toContain(tree);
      if (truth.doubt && run.comparison?.tree === tree) expect(sawOf(truth.doubt), truth.doubt).toBe(true);
    }
    if (verdict === 'done' && status !== 'skipped') {
      seen.add(`done on ${tree}`);
      if (outcomes.some((outcome) => outcome !== 'passed'))
        expect([tree, sawOf('no new failures')]).toEqual(['oldFailure', true]);
      if (truth.doubt) expect(sawOf(truth.doubt), `done on ${tree}`).toBe(true);
    }
  }
  if (verdict === 'done')
    expect([givenUp.size, steps.some(({ stale, step }) => stale && step.proof)]).toEqual([0, false]);
  if (run.promotedAt) {
    expect(TRUTH[run.promotedAt].outcome).toBe('passed');
    expect(run.steps.filter(({ outcome, result }) => outcome === 'failed' && result?.findings?.length)).toEqual([]);
  }
  seen.add(run.promotedAt ? 'promoted' : verdict);
}

test('no sequence of commands shows a step as proven, or a run as done, against its evidence', () => {
  const seen = new Set();
  const holds = fc.property(stories, ({ kind, moves }) => {
    const world = begin(kind);
    for (const [move, at] of moves) {
      try {
        MOVES[move](world, at);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
      }
      expectTrueToEvidence(world, seen);
    }
  });
  fc.assert(holds, { seed: 20270104, numRuns: 600 });
  // The stories must reach the cases that matter, or the property would hold for want of them.
  const endings = ['good', 'oldFailure', 'noTests', 'gone', 'weakened', 'ignoredFile'].map((tree) => `done on ${tree}`);
  expect([...seen]).toEqual(expect.arrayContaining([...endings, 'failed', 'stale', 'promoted']));
});
