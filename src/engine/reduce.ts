import type { CourseEvent, EvidenceEvent, Handlers, RunEvent, ScopeEvent } from './events.ts';
import { type Argv, sameCommand } from './manifest.ts';
import { DELIVERY_REDUCERS } from './reduce-delivery.ts';
import { isReview, queued, STEP_REDUCERS } from './reduce-step.ts';
import type { Ending, GateSpec, ProofRecord, Run, RunSpec, Step } from './run.ts';
import { NO_SPENDING } from './spending.ts';
import type { Stamp } from './stamp.ts';
import { expectsRed, isOpen } from './steps.ts';
import { isSameCode } from './tree-id.ts';

type Reducers<Event extends { type: string }> = Handlers<Event, [Run], [Stamp], Partial<Run>>;

export const VERDICTS_KEPT = 200;

export function reduce(run: Run | undefined, event: RunEvent, stamp: Stamp): Run {
  if (event.type === 'created') {
    if (run) throw new Error('the run was created twice');
    return started(event, stamp);
  }
  if (!run) throw new Error('the run was never created');
  const reducer = REDUCERS.get(event.type) as ((run: Run, event: RunEvent, stamp: Stamp) => Partial<Run>) | undefined;
  if (!reducer) throw new Error(`unknown event ${event.type}; a newer steplamp may have written it`);
  return { ...run, ...reducer(run, event, stamp), updatedAt: stamp.at };
}

function started(spec: RunSpec, { at }: Stamp): Run {
  return {
    ...spec,
    steps: spec.steps.map(queued),
    updatedAt: at,
    baseline: spec.tree,
    start: { tree: spec.tree, commit: spec.head },
    messages: [],
    commits: [],
    reopenings: [],
    cost: NO_SPENDING,
    pins: [],
    approvedCommands: [],
    amendments: [],
    grants: [],
    weakenedEarlier: [],
    earlierPins: [],
    tasks: [],
    gates: [],
    gatesOpened: 0,
    decisions: [],
    proofs: [],
    proofTimes: [],
    acceptedDoubts: [],
    acceptedFailures: [],
    flaky: [],
    draftAdditions: [],
    proofOutputs: [],
    edits: [],
    knownWrites: [],
    strays: [],
    refinement: { rounds: 0, selfResolved: 0, humanResolved: 0 },
    stalls: [],
    notes: [],
    instructions: [],
    verdicts: [],
    verdictCounts: { allow: 0, block: 0, revise: 0, escalate: 0 },
    refusedCalls: 0,
    allowedActions: [],
  };
}

const SCOPE_REDUCERS: Reducers<ScopeEvent> = {
  'manifest-drafted': (_, { manifest }) => ({ manifest }),
  'manifest-source-read': (_, { path, text }) => ({ manifestSource: { path, text } }),
  'manifest-approved': (run, { tree }) => ({ approvedManifest: run.manifest, tree, ...underNewChecks(run) }),
  'commands-approved': (run, { commands }) => ({ approvedCommands: [...run.approvedCommands, ...commands] }),
  'scope-amended': (run, { paths, granted }) => ({
    amendments: union(run.amendments, paths),
    grants: granted ? [...run.grants, ...paths.map((path) => ({ path, ...granted }))] : run.grants,
  }),
  'draft-widened': (run, { paths, reason }) => ({ draftAdditions: [...run.draftAdditions, { paths, reason }] }),
  'siblings-covered': (run, { baseline, tree }) => ({ baseline, tree, pins: union(run.pins, [tree]) }),
  'baseline-taken': (run, { tree, branch, weakened = [] }, { at }) => ({
    pinnedAt: at,
    weakenedEarlier: union(run.weakenedEarlier, weakened),
    earlierPins: weakened.length > 0 ? union(run.earlierPins, run.pins) : run.earlierPins,
    baseline: tree,
    start: undefined,
    head: undefined,
    tree,
    branch,
    steps: run.steps.map((step) => (isOpen(step) ? { ...step, startTree: tree } : step)),
    strays: [],
    pins: run.pins.length > 0 ? [tree] : [],
  }),
  'directive-bound': (_, { path, hash }) => ({ directive: { path, hash } }),
  'action-allowed': (run, { digest }) => ({ allowedActions: union(run.allowedActions, [digest]) }),
};

const EVIDENCE_REDUCERS: Reducers<EvidenceEvent> = {
  'proofs-ran': (run, { proofs, outputs }, { at }) => {
    const isReplaced = (argv: Argv): boolean => proofs.some((proof) => sameCommand(proof.argv, argv));
    return {
      proofs: [...run.proofs.filter(({ argv }) => !isReplaced(argv)), ...proofs.map((proof) => ({ ...proof, at }))],
      ...afterProofs(run, proofs, outputs, at),
    };
  },
  'start-measured': ({ proofs }) => ({ startResults: proofs }),
  'start-ran': (run, { proofs, outputs }, { at }) => ({
    startResults: proofs,
    lastStartResults: proofs,
    ...afterProofs(run, proofs, outputs, at),
  }),
  'start-forgotten': () => ({ startResults: undefined }),
  'tests-compared': (run, { comparison }) => ({
    comparison,
    acceptedDoubts: isSameCode(run.comparison?.tree, comparison.tree) ? run.acceptedDoubts : [],
  }),
  'doubts-accepted': (run, { doubts }) => ({ acceptedDoubts: union(run.acceptedDoubts, doubts) }),
  'old-failures-accepted': (run, { commands }) => ({ acceptedFailures: [...run.acceptedFailures, ...commands] }),
  'tests-pinned': (run, { tree }, { at }) => ({ pins: union(run.pins, [tree]), pinnedAt: run.pinnedAt ?? at }),
  'tree-seen': (_, { tree }) => ({ tree }),
  'files-written': (run, { step, edit, known, strays }) => ({
    tree: edit.to,
    edits: edit.paths.length > 0 || edit.byproducts ? [...run.edits, { ...edit, step, known }] : run.edits,
    knownWrites: union(run.knownWrites, known),
    strays: strays.length > 0 ? [...run.strays, { ...edit, paths: strays, step }] : run.strays,
  }),
  'strays-settled': (run, { paths }) => ({
    strays: run.strays.filter((stray) => !stray.paths.every((path) => paths.includes(path))),
  }),
  judged: (run, { verdicts }) => {
    const verdictCounts = { ...run.verdictCounts };
    for (const { verdict } of verdicts) verdictCounts[verdict]++;
    const refused = verdicts.filter(({ verdict, by }) => verdict === 'block' && by !== 'rules');
    return {
      verdicts: [...run.verdicts, ...verdicts].slice(-VERDICTS_KEPT),
      verdictCounts,
      refusedCalls: run.refusedCalls + refused.length,
    };
  },
  refined: ({ refinement }, { selfResolved, asked }) => ({
    refinement: {
      rounds: refinement.rounds + 1,
      selfResolved: refinement.selfResolved + selfResolved,
      humanResolved: refinement.humanResolved + Number(asked),
    },
  }),
  promoted: (_, { tree }) => ({ promotedAt: tree }),
  'tree-accepted': (_, { tree }) => ({ acceptedTree: tree }),
  reverted: ({ undo }, { edit }) => ({ undo: { edit, earlier: undo }, tree: edit.to }),
};

const COURSE_REDUCERS: Reducers<CourseEvent> = {
  'pipeline-chosen': (_, { pipeline, steps, taskSteps }) => ({ pipeline, steps: steps.map(queued), taskSteps }),
  'tasks-planned': (run, { tasks, after, steps, last }) => ({
    tasks,
    steps: run.steps.flatMap((step) => {
      if (step.id === after) return [step, ...steps.map(queued)];
      return step.needs.includes(after) ? { ...step, needs: [...step.needs, ...last] } : step;
    }),
  }),
  'tasks-dropped': (run) => {
    const kept = run.steps.filter((step) => !step.task);
    const ids = new Set(kept.map((step) => step.id));
    return { tasks: [], steps: kept.map((step) => ({ ...step, needs: step.needs.filter((need) => ids.has(need)) })) };
  },
  'gate-opened': (run, { gate }, { at }) => ({
    gates: [...run.gates, { ...gate, kind: currentKind(gate), openedAt: at }],
    gatesOpened: run.gatesOpened + 1,
  }),
  'gate-withdrawn': (run, { gate }) => ({ gates: run.gates.filter(({ id }) => id !== gate) }),
  'gate-decided': (run, { gate: id, keyword, note, via, turnedDown }, { actor, at }) => {
    const gate = run.gates.find((open) => open.id === id);
    if (!gate) throw new Error(`no gate ${id}`);
    const { kind, question, recommended, paths } = gate;
    return {
      gates: run.gates.filter((open) => open !== gate),
      decisions: [
        ...run.decisions,
        { gate: id, kind, question, recommended, paths, keyword, note, via, by: actor, at, delivered: false },
      ],
      turnedDown: turnedDown ?? run.turnedDown,
    };
  },
  'decision-delivered': (run, { gate }) => ({
    decisions: run.decisions.map((decision) => (decision.gate === gate ? { ...decision, delivered: true } : decision)),
  }),
  stalled: (run, { tree }) => ({ stalls: [...run.stalls, tree] }),
  noted: (run, { text }) => ({ notes: [...run.notes, text] }),
  'instruction-given': (run, { id, text, to }, { at }) => ({
    instructions: [...run.instructions, { id, text, to, at }],
  }),
  'instruction-withdrawn': (run, { id }) => ({
    instructions: run.instructions.map((each) => (each.id === id ? { ...each, isWithdrawn: true } : each)),
  }),
  'session-started': (_, { id, transcript }) => ({ session: { id, transcript }, isSupervised: true }),
  rewound: ({ steps, tasks, edits, pins, undo, ...run }, { edit, dropped }) => ({
    undo: {
      edit,
      before: { steps, tasks, edits, pins, ...endingOf(run) },
      editsLeft: edits.filter(({ step }) => !dropped.includes(step)).length,
      earlier: undo,
    },
    comparison: undefined,
    proofs: run.proofs.map((proof) => (dropped.includes(proof.step) ? { ...proof, isRewound: true } : proof)),
    steps: steps.map((step) => (dropped.includes(step.id) ? { ...step, startTree: undefined } : step)),
    edits: edits.filter(({ step }) => !dropped.includes(step)),
    // Tests that were seen red go with the step that wrote them.
    pins: steps.some((step) => expectsRed(step) && dropped.includes(step.id)) ? pins.slice(0, 1) : pins,
    tree: edit.to,
    ended: undefined,
  }),
  undone: (run, { tree }) => {
    const before = run.undo?.before;
    return {
      ...(before && {
        ...before,
        // What was written after the rewind is still on disk.
        edits: [...before.edits, ...run.edits.slice(run.undo?.editsLeft)],
        ...endingOf(before),
      }),
      undo: run.undo?.earlier,
      tree,
    };
  },
  parked: (run, { planned }) => ({ parked: true, planOnly: run.planOnly && !planned }),
  resumed: (_, { planOnly }) => ({ parked: false, planOnly }),
  // Snapshots, outside paths and undelivered messages came from another user's machine, so they are dropped.
  adopted: (run, { tree }) => ({
    tree,
    baseline: tree,
    start: undefined,
    head: undefined,
    pins: run.pins.length > 0 ? [tree] : [],
    steps: run.steps.map((step) => ({
      ...step,
      tree: isReview(step) ? tree : undefined,
      startTree: step.startTree && tree,
      endTree: step.endTree && tree,
    })),
    proofs: [],
    startResults: run.startResults && [],
    comparison: undefined,
    acceptedDoubts: [],
    acceptedFailures: [],
    edits: [],
    strays: [],
    undo: undefined,
    acceptedTree: undefined,
    decisions: run.decisions.map((decision) => ({ ...decision, delivered: true })),
    session: undefined,
    isSupervised: false,
    manifestSource: undefined,
    directive: undefined,
    allowedActions: [],
    pack: run.pack && { ...run.pack, statePath: undefined },
  }),
  ended: (_, { how, tree }) => ({ ended: how, tree, finishedTree: tree, gates: [] }),
};

const REDUCERS = new Map(
  Object.entries({
    ...STEP_REDUCERS,
    ...SCOPE_REDUCERS,
    ...DELIVERY_REDUCERS,
    ...EVIDENCE_REDUCERS,
    ...COURSE_REDUCERS,
  }),
);

/** When the approved checks change, earlier and running results are outdated. */
function underNewChecks({ steps, manifest, approvedManifest, startResults, edits }: Run): Partial<Run> {
  if (!approvedManifest || JSON.stringify(manifest?.value?.checks) === JSON.stringify(approvedManifest.value?.checks))
    return {};
  const outdated = (step: Step): Step => ({
    ...step,
    tree: undefined,
    attempt: step.attempt + Number(step.phase === 'checking'),
  });
  return {
    acceptedTree: undefined,
    startResults: edits.every(({ paths }) => paths.length === 0) ? undefined : startResults,
    steps: steps.map((step) => (step.proof === 'checks' && !expectsRed(step) ? outdated(step) : step)),
  };
}

/** Names each field, so that one that was absent before a rewind is absent again after its undo. */
function endingOf({ promotedAt, ended, finishedTree, acceptedTree, comparison, acceptedDoubts }: Ending): Ending {
  return { promotedAt, ended, finishedTree, acceptedTree, comparison, acceptedDoubts };
}

function afterProofs(run: Run, proofs: ProofRecord[], outputs: string[], at: number): Partial<Run> {
  const from = Math.min(at, ...proofs.flatMap(({ startedAt, isReused }) => (!isReused && startedAt) || []));
  return {
    proofOutputs: union(run.proofOutputs, outputs),
    proofTimes: [...run.proofTimes, [from, at]],
    flaky: union(
      run.flaky,
      proofs.flatMap(({ tests }) => tests?.flaky ?? []),
    ),
  };
}

/** Earlier versions stored three different questions as the kind `chain`. */
function currentKind({ kind, question, details }: GateSpec): GateSpec['kind'] {
  if (kind !== 'chain' || details) return kind;
  return question.startsWith('Run these') ? 'commands' : 'risk';
}

function union(first: string[], second: string[]): string[] {
  return second.every((item) => first.includes(item)) ? first : [...new Set([...first, ...second])];
}
