import type { Handlers, StepEvent } from './events.ts';
import { sameCommand } from './manifest.ts';
import type { StepSpec } from './pipeline.ts';
import { LEAD, type Run, STEPLAMP, type Step } from './run.ts';
import type { Stamp } from './stamp.ts';
import { commandsOf, stepOf } from './steps.ts';

const FEEDBACK_KEPT = 6;

export const STEP_REDUCERS: Handlers<StepEvent, [Run], [Stamp], Partial<Run>> = {
  'step-started': (run, { step }, { at }) => ({
    stalls: [],
    ...patch(run, step, (old) => ({ ...restarted(old), startedAt: at, startTree: old.startTree ?? run.tree })),
  }),
  'worker-started': () => ({ isSupervised: true }),
  'agent-bound': (run, { step, agent }) => ({
    stalls: [],
    isSupervised: true,
    ...patch(run, step, () => ({ agentId: agent })),
  }),
  'agent-released': () => ({}),
  'work-handed-in': (run, { step, report, tree }, { actor }) => ({
    stalls: [],
    instructions: run.instructions.map((each) => ({ ...each, isHeard: true })),
    ...(report?.recall?.length && stepOf(run, step).report === 'manifest' ? { recallGuesses: report.recall } : {}),
    ...patch(run, step, (old) => ({
      phase: 'checking',
      result: report ?? old.result,
      tree,
      isUnclaimed: actor === 'steplamp' && old.worker === LEAD,
    })),
  }),
  'report-edited': (run, { step, report }) => patch(run, step, () => ({ result: report })),
  'step-checked': (run, { step, tree, policy, commitId, releaseTree }) => ({
    tree,
    // New results cancel what the person accepted at the closing gate.
    acceptedTree: undefined,
    ...patch(run, step, (old) => ({
      // A review keeps the tree that the reviewer saw, even if files changed before this check.
      tree: isReview(old) ? (old.tree ?? tree) : tree,
      policy: policy ?? old.policy,
      commitId: commitId ?? old.commitId,
      proofs: proofsOf(run, old),
      releaseTree,
    })),
  }),
  'step-reopened': (run, { step, feedback, counts }) =>
    patch(run, step, (old) => ({
      ...restarted(old),
      failures: old.failures + Number(counts),
      feedback: told(old, feedback ? [feedback] : []),
    })),
  'step-rejected': (run, { step, feedback }) => patch(run, step, () => ({ phase: 'rejected', feedback: [feedback] })),
  'sent-back': (run, { step, later, feedback, counts }) => {
    const queuedAgain = new Set(later);
    const steps = run.steps.map((old): Step => {
      if (old.id !== step) return queuedAgain.has(old.id) ? requeued(old) : old;
      return { ...requeued(old), result: old.result, returns: counts ? old.returns + 1 : 0, feedback };
    });
    return { steps, promotedAt: undefined };
  },
  'rounds-renewed': (run, { step }) => ({ stalls: [], ...patch(run, step, () => ({ failures: 0, returns: 0 })) }),
  'foreign-commit-allowed': (run, { step }) => patch(run, step, () => ({ mayCommitForeign: true })),
  'step-gated': (run, { step, outcome }) => patch(run, step, () => ({ phase: 'gated', outcomeAtGate: outcome })),
  'step-ended': (run, { step, outcome }, { at }) =>
    patch(run, step, (old) => ({
      phase: 'ended',
      outcome,
      endedAt: at,
      endTree: run.tree,
      tree: old.tree ?? run.tree,
    })),
};

export function queued(spec: StepSpec): Step {
  return { ...upgraded(spec), phase: 'queued', attempt: 0, failures: 0, returns: 0, feedback: [] };
}

/** Format 1 stored a Codex review as the action `codex`. It is now a role's step with a `program`. */
function upgraded(spec: StepSpec): StepSpec {
  const action: string | undefined = spec.action;
  return action === 'codex' ? { ...spec, action: undefined, worker: 'verifier', program: action } : spec;
}

export function isReview(step: StepSpec): boolean {
  return step.report === 'findings' || step.report === 'criteria';
}

function patch(run: Run, id: string, change: (step: Step) => Partial<Step>): Pick<Run, 'steps'> {
  const index = run.steps.findIndex((step) => step.id === id);
  const step = run.steps[index];
  if (!step) throw new Error(`no step ${id}`);
  return { steps: run.steps.with(index, { ...step, ...change(step) }) };
}

/** A command that several steps share runs once, under the name of one of them. */
function proofsOf(run: Run, step: Step): Step['proofs'] {
  return commandsOf(run, step).flatMap((argv) => run.proofs.find((proof) => sameCommand(proof.argv, argv)) ?? []);
}

function restarted(step: Step): Partial<Step> {
  const phase = step.worker === STEPLAMP ? 'checking' : 'working';
  return {
    phase,
    attempt: step.attempt + 1,
    outcome: undefined,
    endedAt: undefined,
    endTree: undefined,
    tree: undefined,
  };
}

function requeued(step: Step): Step {
  const forgotten = {
    outcome: undefined,
    proofs: undefined,
    result: undefined,
    policy: undefined,
    tree: undefined,
  };
  return { ...step, ...forgotten, phase: 'queued', failures: 0, feedback: [], endedAt: undefined, endTree: undefined };
}

function told(step: Step, feedback: string[]): string[] {
  return [...step.feedback, ...feedback].slice(-FEEDBACK_KEPT);
}
