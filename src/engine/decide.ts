import { CHAIN } from './chain.ts';
import { recordCheck, recordComparison } from './checks.ts';
import { close } from './closing.ts';
import type { CommandOf, RunCommand } from './commands.ts';
import { decideGate } from './decisions.ts';
import { DELIVERY_HANDLERS } from './delivery.ts';
import { Draft } from './draft.ts';
import { Refusal } from './errors.ts';
import type { Handlers, RunEvent } from './events.ts';
import { sendBack, settle } from './flow.ts';
import { openGate, seeRisks, withdrawGates } from './gates.ts';
import { tell, withdraw } from './instructions.ts';
import {
  approveCommands,
  approveManifest,
  seeManifest,
  seePlan,
  seeSettings,
  withPackReviewers,
} from './manifest-changes.ts';
import { reduce } from './reduce.ts';
import type { Run } from './run.ts';
import type { Actor, Stamp } from './stamp.ts';
import { recordStart } from './start.ts';
import { allCommands, stepOf, stepsAfter } from './steps.ts';
import { advance, ask, askToWiden, handIn, stall } from './work.ts';
import { abortStep, failWorker } from './workers.ts';

type Change = Exclude<RunCommand, { type: 'create' }>;
type CommandType = Change['type'];

export const LONGEST_NOTE = 100_000;

const ONLY_BY: Partial<Record<CommandType, Actor[]>> = {
  decide: ['person', 'directive'],
  tell: ['person'],
  withdraw: ['person'],
  'start-worker': ['steplamp'],
  'fail-worker': ['steplamp'],
  'allow-action': ['person'],
  'bind-directive': ['person'],
  'take-baseline': ['person'],
  'move-baseline': ['person'],
  reopen: ['person'],
  'return-to-builder': ['steplamp'],
  'prove-again': ['steplamp'],
  'ask-about-repository': ['steplamp'],
  'set-budget': ['person'],
  'record-cost': ['steplamp'],
  'record-limit': ['steplamp'],
  'record-commit': ['steplamp'],
  'record-pull-request': ['steplamp'],
  rewind: ['person'],
  undo: ['person'],
  park: ['person'],
  resume: ['person'],
  adopt: ['person'],
  abandon: ['person'],
  'record-check': ['steplamp'],
  'record-proofs': ['steplamp'],
  'record-start': ['steplamp'],
  'record-comparison': ['steplamp'],
  'see-risks': ['steplamp'],
  'cover-siblings': ['steplamp'],
  'widen-draft': ['steplamp'],
  'record-writes': ['steplamp'],
  close: ['steplamp'],
};

/** These only record facts or revive a run, so they are accepted even when it is parked or has ended. */
const AT_ANY_TIME: ReadonlySet<CommandType> = new Set([
  'acknowledge',
  'record-verdicts',
  'record-session',
  'record-writes',
  'record-proofs',
  'record-cost',
  'record-limit',
  'record-commit',
  'record-pull-request',
  'move-baseline',
  'reopen',
  'return-to-builder',
  'prove-again',
  'note',
  'tell',
  'withdraw',
  'rewind',
  'undo',
  'resume',
  'adopt',
  'abandon',
] as const);

/** The events that a command leads to. Throws a Refusal, with the reason, if the command is not allowed. */
export function decide(run: Run | undefined, command: RunCommand, stamp: Stamp): RunEvent[] {
  if (command.type === 'create') {
    if (run) throw new Refusal(`The run ${run.id} exists already.`);
    return create(command, stamp);
  }
  if (!run) throw new Refusal('There is no such run.');
  if (ONLY_BY[command.type]?.includes(stamp.actor) === false) {
    throw new Refusal(`Only ${ONLY_BY[command.type]?.[0] === 'person' ? 'a person' : 'steplamp'} can do that.`);
  }
  if (!AT_ANY_TIME.has(command.type)) refuseUnlessLive(run);
  const draft = new Draft(run, stamp);
  (HANDLERS[command.type] as (draft: Draft, command: Change) => void)(draft, command);
  if (command.type !== 'record-verdicts') settle(draft);
  return draft.events;
}

export function refuseUnlessLive(run: Run): void {
  if (run.ended) throw new Refusal(`The run ${run.id} is ${run.ended}.`);
  if (run.parked)
    throw new Refusal(
      `The run ${run.id} is parked: it was set aside, with its files as they were. Bring it back with: steplamp resume ${run.id}`,
    );
}

function create({ spec, manifest, source, planOnly }: CommandOf<'create'>, stamp: Stamp): RunEvent[] {
  const created: RunEvent = { type: 'created', ...spec, steps: withPackReviewers(spec.steps, spec.packReviewers) };
  const draft = new Draft(reduce(undefined, created, stamp), stamp);
  if (planOnly) draft.emit({ type: 'resumed', planOnly });
  if (manifest) draft.emit({ type: 'manifest-drafted', manifest });
  if (source) draft.emit({ type: 'manifest-source-read', ...source });
  if (spec.pipeline === CHAIN) admitChain(draft);
  settle(draft);
  return [created, ...draft.events];
}

/** A chain that a person typed needs no gate, since they have seen its proofs. One that Claude proposed does. */
function admitChain(draft: Draft): void {
  const { run } = draft;
  const commands = allCommands(run);
  if (!draft.byPerson) {
    openGate(draft, {
      kind: 'chain',
      question: 'Approve these steps and their proofs?',
      steps: run.steps.map(({ id }) => id),
      details: run.steps.map(
        ({ title, condition }, index) => `${index + 1}. ${title}${condition ? `: ${condition}` : ''}`,
      ),
      commands,
      approvesManifest: run.manifest !== undefined,
    });
    return;
  }
  approveCommands(draft, commands);
  if (run.manifest) approveManifest(draft, run.tree);
  else draft.emit({ type: 'tests-pinned', tree: run.tree });
}

const HANDLERS: Handlers<Change, [Draft], [], void> = {
  ...DELIVERY_HANDLERS,
  'hand-in': handIn,
  'record-check': recordCheck,
  'record-start': recordStart,
  'record-comparison': (draft, { comparison }) => recordComparison(draft, comparison),
  'see-risks': seeRisks,
  close,
  advance,
  decide: decideGate,
  'see-manifest': seeManifest,
  'see-settings': seeSettings,
  'see-plan': seePlan,
  ask,
  'ask-to-widen': askToWiden,
  'start-worker': (draft, { step }) => draft.emit({ type: 'worker-started', step }),
  'fail-worker': failWorker,
  'abort-step': abortStep,
  tell,
  withdraw,
  stall,
  recheck: (draft) =>
    withdrawGates(draft, ({ kind }) => ['repository', 'drift', 'closing', 'old-failures'].includes(kind)),
  'widen-draft': (draft, command) => draft.emit({ ...command, type: 'draft-widened' }),
  'cover-siblings': (draft, command) => draft.emit({ ...command, type: 'siblings-covered' }),
  'record-proofs': (draft, { run }) => draft.emit({ type: 'proofs-ran', ...run }),
  'see-manifest-source': (draft, command) => draft.emit({ ...command, type: 'manifest-source-read' }),
  'record-writes': (draft, command) => draft.emit({ ...command, type: 'files-written' }),
  'record-verdicts': (draft, command) => draft.emit({ ...command, type: 'judged' }),
  'allow-action': (draft, command) => draft.emit({ ...command, type: 'action-allowed' }),
  'bind-directive': (draft, command) => draft.emit({ ...command, type: 'directive-bound' }),
  note: (draft, { text }) => {
    if (!text.trim() || text.length > LONGEST_NOTE) throw new Refusal(`A note holds 1 to ${LONGEST_NOTE} characters.`);
    draft.emit({ type: 'noted', text });
  },
  park: (draft) => draft.emit({ type: 'parked' }),
  adopt: (draft, { tree }) => draft.emit({ type: 'adopted', tree }),
  acknowledge: (draft, { gate }) => {
    if (draft.run.decisions.some((each) => each.gate === gate && !each.delivered))
      draft.emit({ type: 'decision-delivered', gate });
  },
  'record-session': (draft, command) => {
    if (draft.run.session?.id !== command.id) draft.emit({ ...command, type: 'session-started' });
  },
  'take-baseline': (draft, command) => {
    withdrawGates(draft, ({ kind }) => kind === 'drift');
    draft.emit({ ...command, type: 'baseline-taken' });
  },
  resume: (draft) => {
    const { ended, parked, id, planOnly = false } = draft.run;
    if (ended) throw new Refusal(`The run ${id} is ${ended}.`);
    if (parked) draft.emit({ type: 'resumed', planOnly });
  },
  abandon: (draft) => {
    if (draft.run.ended) throw new Refusal(`The run ${draft.run.id} is ${draft.run.ended}.`);
    draft.emit({ type: 'ended', how: 'abandoned', tree: draft.run.tree });
  },
  rewind: (draft, { step: id, edit }) => {
    const step = stepOf(draft.run, id);
    draft.emit({
      type: 'rewound',
      step: id,
      edit,
      dropped: [step, ...stepsAfter(draft.run, id)].map((each) => each.id),
    });
    sendBack(
      draft,
      step,
      ['The person rewound the run to the start of this step. The work on it, and after it, was taken back.'],
      false,
    );
  },
  undo: (draft, { tree }) => {
    if (!draft.run.undo) throw new Refusal('There is no rewind or revert to undo.');
    const movesPointer = draft.run.undo.before !== undefined;
    withdrawGates(draft, ({ kind }) =>
      movesPointer ? kind !== 'manifest-changed' : kind === 'drift' || kind === 'closing',
    );
    draft.emit({ type: 'undone', tree });
  },
};
