import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Refusal } from '../../src/engine/errors.ts';
import { STATUS_WORDS } from '../../src/engine/evidence.ts';
import { choicesAt } from '../../src/engine/gates.ts';
import { KEYWORDS } from '../../src/engine/keywords.ts';
import { permissionsFor } from '../../src/engine/permissions.ts';
import { reduce } from '../../src/engine/reduce.ts';
import { lampOf } from '../../src/engine/status.ts';
import {
  approvedManifest,
  commandsOf,
  dueChecks,
  isClosing,
  isLive,
  isOpen,
  isRoleStep,
  unapproved,
  workableSteps,
} from '../../src/engine/steps.ts';
import { endingOfTurn, endsAfterBatch, moveOf, NO_TURN, nextTurn } from '../../src/engine/turn.ts';
import { keepsWorker, stepsNeedingWorker } from '../../src/engine/workers.ts';
import { Bench, manifestFile, PIPELINES } from '../support/engine.ts';

const SEEDED = { seed: 20270102, numRuns: 400 };
const BLOCKER = {
  findings: [{ severity: 'blocker', title: 'bad', evidence: 'a:1' }],
  criteria: [{ text: 'c', result: 'not_met', evidence: 'a:1' }],
};

const pick = (items, at) => items[at % items.length];
const onStep = (steps, act) => (bench, at) => {
  const step = pick(steps(bench.run), at);
  if (step) act(bench, step, at);
};

const forward = (bench, at) => {
  const [due, workable] = [dueChecks(bench.run), workableSteps(bench.run)];
  if (bench.run.parked) bench.issue('person', { type: 'resume' });
  else if (due.length > 0) bench.check(pick(due, at).id);
  else if (workable.length > 0) bench.handIn(workable[0].id);
  else if (bench.gate) bench.decide(choicesAt(bench.run, bench.gate).APPROVE ? 'APPROVE' : 'REVISE', 'note');
  else bench.close();
};

const MOVES = [
  ...Array(12).fill(forward),
  onStep(dueChecks, (bench, { id }, at) => bench.check(id, pick(['failed', 'timeout', 'not-run', 'passed'], at))),
  onStep(dueChecks, (bench, { id }, at) =>
    bench.check(id, 'passed', { kind: 'drift', own: at % 2 ? ['x'] : [], unattributed: ['y'] }),
  ),
  onStep(dueChecks, (bench, { id }) => bench.check(id, 'passed', { kind: 'obstacle', details: ['no'] })),
  onStep(workableSteps, (bench, { id }) => bench.handIn(id, BLOCKER)),
  onStep(workableSteps, (bench, { id }, at) => bench.handIn(id, { status: pick(STATUS_WORDS, at) })),
  onStep(workableSteps, (bench, { id }) =>
    bench.issue('role', { type: 'ask', step: id, question: 'q', recommended: 'r' }),
  ),
  onStep(workableSteps, (bench, { id }) =>
    bench.issue('role', { type: 'ask-to-widen', step: id, paths: ['z'], reason: 'r' }),
  ),
  onStep(
    (run) => run.steps,
    (bench, { id }, at) => bench.issue(pick(['person', 'lead'], at), { type: 'advance', step: id, tree: bench.tree }),
  ),
  onStep(
    (run) => run.steps.filter(({ phase }) => phase !== 'queued'),
    (bench, { id }) =>
      bench.issue('person', { type: 'rewind', step: id, edit: { from: bench.tree, to: bench.tree, paths: [] } }),
  ),
  onStep(stepsNeedingWorker, (bench, { id }, at) =>
    bench.issue('steplamp', { type: 'fail-worker', step: id, reason: 'r', isItsFault: at % 2 === 0 }),
  ),
  onStep(stepsNeedingWorker, (bench, { id }, at) =>
    bench.issue(pick(['person', 'lead'], at), { type: 'abort-step', step: id, reason: 'r' }),
  ),
  (bench, at) => bench.gate && bench.decide(pick(KEYWORDS, at), 'note'),
  (bench, at) => bench.gate && bench.decide('APPROVE', '', pick(['lead', 'role', 'steplamp'], at)),
  (bench, at) =>
    bench.run.manifest &&
    bench.issue('steplamp', {
      type: 'see-manifest',
      manifest: manifestFile({ checks: [['check', `${at}`]] }),
      tree: bench.tree,
    }),
  (bench) => bench.issue('steplamp', { type: 'stall', tree: bench.tree }),
  (bench) => bench.issue('person', { type: 'undo', tree: bench.tree }),
  (bench, at) =>
    isClosing(bench.run) &&
    bench.close(at % 2 ? { comparison: bench.comparison({ modified: ['a.test.js'] }) } : { changedSinceReview: ['a'] }),
  (bench, at) => Object.assign(bench, { tree: `t${at}` }),
];

const stories = fc.record({
  kind: fc.constantFrom('chain', 'proposed chain', ...PIPELINES.keys()),
  moves: fc.array(fc.tuple(fc.nat(MOVES.length - 1), fc.nat(1000)), { minLength: 10, maxLength: 150, size: 'max' }),
});

/** Plays a story, and calls back after each move. Only a Refusal may be thrown. */
function play({ kind, moves }, afterMove = () => {}) {
  const steps = ['A|a|prove a', 'B|b', 'C|c|prove c'];
  const bench = kind.endsWith('chain')
    ? Bench.chain(steps, { actor: kind === 'chain' ? 'person' : 'lead' })
    : Bench.pipeline(kind);
  for (const [move, at] of moves) {
    try {
      MOVES[move](bench, at);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
    afterMove(bench);
  }
  return bench;
}

const always = (holds, numRuns = SEEDED.numRuns) =>
  fc.assert(
    fc.property(stories, (story) => void play(story, holds)),
    { ...SEEDED, numRuns },
  );

test('a live run always has a move for a worker, for steplamp or for a person', () => {
  always(({ run }) => {
    const hasMove =
      run.ended ||
      run.parked ||
      run.gates.length + workableSteps(run).length + dueChecks(run).length > 0 ||
      isClosing(run);
    expect(Boolean(hasMove), lampOf(run)).toBe(true);
  });
});

test('no command falls due before a person has approved it', () => {
  always(({ run }) => expect(dueChecks(run).flatMap((step) => unapproved(run, commandsOf(run, step)))).toEqual([]));
});

test('every gate holds steps that exist and have not ended', () => {
  always(({ run }) => {
    const unfinished = new Set(run.steps.filter(({ phase }) => phase !== 'ended').map(({ id }) => id));
    expect(run.gates.flatMap(({ steps }) => steps.filter((id) => !unfinished.has(id)))).toEqual([]);
  });
});

test('a step opens only after all that it needs', () => {
  always(({ run }) => {
    const ended = new Set(run.steps.filter(({ phase }) => phase === 'ended').map(({ id }) => id));
    // A stale proof can reopen one step of a finished run, and then nothing else is open.
    expect(
      run.steps.filter((step) => isOpen(step) && !step.needs.every((need) => ended.has(need))).map(({ id }) => id),
    ).toEqual([]);
  });
});

test('whatever has happened, good work and approvals complete the run', () => {
  const completes = fc.property(stories, (story) => {
    const bench = play(story);
    for (let moves = 0; moves < 500 && !bench.run.ended; moves++) forward(bench, 0);
    expect(bench.run.ended, lampOf(bench.run)).toBe('completed');
  });
  fc.assert(completes, SEEDED);
});

test('the journal shows a check by steplamp behind each proven step, and a person behind each decision, made once', () => {
  const isSound = fc.property(stories, (story) => {
    const { log, run } = play(story);
    let checked = new Set();
    const beforeRewinds = [];
    for (const { event, stamp } of log) {
      if (event.type === 'step-started' || event.type === 'step-reopened') checked.delete(event.step);
      if (event.type === 'step-checked' && stamp.actor === 'steplamp') checked.add(event.step);
      if (event.type === 'rewound' || event.type === 'reverted') beforeRewinds.push(event.step && new Set(checked));
      if (event.type === 'undone') checked = beforeRewinds.pop() ?? checked;
      if (event.type === 'step-ended' && event.outcome === 'proven') expect(checked).toContain(event.step);
      if (['gate-decided', 'manifest-approved', 'commands-approved', 'scope-amended'].includes(event.type))
        expect(stamp.actor).toBe('person');
    }
    const decided = run.decisions.map(({ gate }) => gate);
    expect(new Set(decided).size).toBe(decided.length);
  });
  fc.assert(isSound, SEEDED);
});

test('a run that is read back from its journal is the run that the commands left in memory', () => {
  const isWhole = fc.property(stories, (story) => {
    const bench = play(story);
    expect(bench.unstored.reduce((run, { event, stamp }) => reduce(run, event, stamp), undefined)).toEqual(bench.run);
  });
  fc.assert(isWhole, { ...SEEDED, numRuns: 100 });
});

/** Turns as they come about: the run's own, the person's, and one that began under another run. */
const TURNS = [
  [{ type: 'prompt', from: 'steplamp', run: 'r' }],
  [{ type: 'prompt', from: 'person', text: 'hi', run: 'r', isAside: false }],
  [{ type: 'prompt', from: 'person', text: 'hi', run: 'r', isAside: false }, { type: 'wrote' }],
  [
    { type: 'prompt', from: 'steplamp', run: 'r' },
    { type: 'handed-over', run: 'r' },
  ],
  [
    { type: 'prompt', from: 'steplamp', run: 'earlier' },
    { type: 'call', run: 'r' },
  ],
].map((events) => events.reduce(nextTurn, NO_TURN));

const callersOf = (run) =>
  [undefined, ...run.steps.filter(isRoleStep).map(({ id }) => id)].flatMap((roleStep) =>
    TURNS.map((turn) => ({ roleStep, turn })),
  );

test('a worker may write only for an open step of its own, in its own live run, under an approved manifest', () => {
  always(({ run }) => {
    const faults = callersOf(run).filter(({ roleStep, turn }) => {
      const { paths, step } = permissionsFor(run, { roleStep, turn, isHalted: false });
      if (paths.length === 0) return false;
      const isOwn = roleStep === undefined ? step?.worker === 'lead' || turn.byPerson : step?.id === roleStep;
      const isApproved = run.pipeline === 'chain' && !run.manifest ? true : approvedManifest(run);
      const isDue = workableSteps(run).includes(step) || turn.byPerson;
      const isHalted = permissionsFor(run, { roleStep, turn, isHalted: true }).paths.length === 0;
      return !(
        isOwn &&
        isApproved &&
        isDue &&
        isHalted &&
        isLive(run) &&
        turn.run === run.id &&
        step.phase === 'working' &&
        step.owns.length > 0
      );
    });
    expect(faults).toEqual([]);
  }, 80);
});

test('a worker with a move is kept, is never cut off, and rests only if it was just asked something', () => {
  always(({ run }) => {
    const faults = callersOf(run).filter(({ roleStep, turn }) => {
      if (!moveOf(run, roleStep) || turn.run !== run.id) return false;
      const rests = endingOfTurn(run, roleStep, turn).kind === 'rest';
      const isDropped = roleStep !== undefined && !keepsWorker(run, roleStep);
      return isDropped || endsAfterBatch(run, roleStep, turn) || rests !== (turn.byPerson && !turn.hasWritten);
    });
    expect(faults).toEqual([]);
  }, 80);
});

test('only a prompt or a new run frees a turn from the run that it works for', () => {
  const events = fc.constantFrom(
    { type: 'call', run: 'other' },
    { type: 'call' },
    { type: 'prompt', from: 'notification' },
    { type: 'prompt', from: 'notification', run: 'other' },
    { type: 'ended', awaitsMove: true },
    ...['wrote', 'batch-ended', 'sent-on'].map((type) => ({ type })),
  );
  fc.assert(
    fc.property(fc.array(events), (later) => later.reduce(nextTurn, TURNS[0]).run === 'r'),
    SEEDED,
  );
});
