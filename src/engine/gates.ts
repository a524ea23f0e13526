import { createHash } from 'node:crypto';
import { type Doubt, describeDoubts, openDoubts } from './doubts.ts';
import type { Draft } from './draft.ts';
import type { Keyword } from './keywords.ts';
import { expandTasks, planBefore } from './plan.ts';
import { commitBranchOf } from './reduce-delivery.ts';
import type { Gate, GateKind, GateSpec, Run, Step } from './run.ts';
import { skippedAsSmall } from './small-task.ts';
import {
  acceptsWork,
  allCommands,
  approvedManifest,
  commandsOf,
  distinct,
  hasFailed,
  unapproved,
  writes,
} from './steps.ts';
import { listSome } from './text.ts';

export type Choices = Partial<Record<Keyword, string>>;

const PARK = 'park the run';

const CHOICES: Record<GateKind, Choices> = {
  step: { APPROVE: 'go on', REVISE: 'send it back', REPLAN: 'plan again', BLOCK: PARK },
  chain: {
    APPROVE: 'go on',
    REVISE: 'park it, and ask for changes',
    REPLAN: 'park it, and ask for other steps',
    BLOCK: PARK,
  },
  commands: { APPROVE: 'run them', REVISE: 'send it back', REPLAN: 'plan again', BLOCK: PARK },
  risk: { APPROVE: 'run it anyway', REVISE: 'send it back', REPLAN: 'plan again', BLOCK: PARK },
  check: {
    APPROVE: 'drop the check',
    REVISE: 'edit it: the note is the new command; with no note, keep it',
    BLOCK: PARK,
  },
  'old-failures': { APPROVE: 'accept no new failures', REVISE: 'have them fixed', REPLAN: 'plan again', BLOCK: PARK },
  'manifest-changed': { APPROVE: 'use the new one', REVERT: 'put it back', BLOCK: PARK },
  takeover: { APPROVE: 'move on, unproven', REVISE: 'try again', REPLAN: 'plan again', BLOCK: PARK },
  drift: {
    APPROVE: 'keep them',
    REVERT: 'revert them',
    REVISE: 'send the step back',
    REPLAN: 'plan again',
    BLOCK: PARK,
  },
  widen: { APPROVE: 'widen the scope', REVISE: 'refuse', REPLAN: 'plan again', BLOCK: PARK },
  closing: { APPROVE: 'accept and finish', REVISE: 'send it back', REPLAN: 'plan again', BLOCK: PARK },
  commit: { APPROVE: 'commit them too', REVISE: 'leave it uncommitted', REPLAN: 'plan again', BLOCK: PARK },
  budget: { APPROVE: 'allow more', REVISE: 'set a new total', BLOCK: PARK },
  repository: { APPROVE: 'carry on from here', REVISE: 'check git again', BLOCK: PARK },
  question: { APPROVE: 'take the recommendation', REVISE: 'answer', REPLAN: 'plan again', BLOCK: PARK },
};

/** What each keyword does at a gate. A keyword that is missing does not apply. */
export function choicesAt(run: Run, gate: GateSpec): Choices {
  if (gate.kind === 'manifest-changed' && !gate.approvesManifest) return { APPROVE: 'go on', BLOCK: PARK };
  // During an unfinished merge or rebase the files cannot become a baseline, so APPROVE is not offered.
  if (gate.kind === 'repository' && !gate.tree) return { REVISE: 'check git again', BLOCK: PARK };
  const canBeRedone = gate.kind !== 'drift' || driftWriter(run, gate) !== undefined;
  const { APPROVE, ...others } = canBeRedone
    ? CHOICES[gate.kind]
    : { ...CHOICES.drift, REVISE: 'tell Claude, and ask again' };
  const isUnreadable = gate.approvesManifest && !run.manifest?.value;
  const hasNothingToTake = gate.kind === 'question' && !gate.recommended;
  const lacksResult =
    gate.kind === 'takeover' && run.steps.some((step) => gate.steps.includes(step.id) && isMissed(run, step));
  return isUnreadable || hasNothingToTake || lacksResult ? others : { APPROVE, ...others };
}

/** The step that REVISE sends back at a drift gate. Never a publishing step, since it would publish again. */
export function driftWriter(run: Run, gate: GateSpec): Step | undefined {
  return run.steps.find((step) => gate.steps.includes(step.id) && writes(step) && !step.action && !step.publishes);
}

/** True if the step has not produced the manifest or the tasks that later steps need. */
function isMissed(run: Run, { report, result }: Step): boolean {
  return report === 'manifest' ? !run.manifest : report === 'plan' && run.taskSteps.length > 0 && !result?.tasks;
}

export function openGate(draft: Draft, spec: GateSpec): void {
  const { run } = draft;
  const id = `g${run.gatesOpened + 1}`;
  const reports = run.steps.flatMap((step) => step.result?.digest ?? []);
  const shown = JSON.stringify([run.id, id, spec, run.manifest?.text, reports]);
  draft.emit({
    type: 'gate-opened',
    gate: { ...spec, id, hash: createHash('sha256').update(shown).digest('hex').slice(0, 16) },
  });
}

/** Replaces a gate when the judge's risks for its commands change, so that an approval covers only the risks shown. */
export function seeRisks(draft: Draft, { gate: id, risks }: { gate: string; risks: string[] }): void {
  const gate = draft.run.gates.find((open) => open.id === id);
  if (!gate) return;
  withdrawGates(draft, (open) => open === gate);
  openGate(draft, { ...specOf(gate), risks });
}

export function specOf({ id: _id, hash: _hash, openedAt: _openedAt, ...spec }: Gate): GateSpec {
  return spec;
}

export function aboutDoubts(doubts: Doubt[]): { doubts: string[]; paths: string[] } {
  return { doubts: doubts.map(({ text }) => text), paths: [...new Set(doubts.flatMap(({ paths }) => paths))] };
}

export function withdrawGates(draft: Draft, isMoot: (gate: Gate) => boolean): void {
  for (const gate of draft.run.gates.filter(isMoot)) draft.emit({ type: 'gate-withdrawn', gate: gate.id });
}

/** Opens the gate that ends a step. It also covers whatever else is not approved yet, so that a person is asked once. */
export function openStepGate(draft: Draft, step: Step): void {
  const { run } = draft;
  const tasks = planBefore(run, step)?.result?.tasks ?? [];
  const planned = { ...run, tasks };
  const taskCommands = expandTasks(run.taskSteps, tasks, step.id).flatMap((each) => commandsOf(planned, each));
  const approvesManifest = run.manifest !== undefined && !approvedManifest(run);
  const commands = distinct([...allCommands(run), ...taskCommands]);
  const report = step.result?.summary ? [step.result.summary] : [];
  const doubts = acceptsWork(run, step) ? openDoubts(run) : [];
  const failed = run.steps.flatMap((each) => (hasFailed(each) ? each.title : []));
  openGate(draft, {
    kind: 'step',
    question: step.gate ?? `Approve ${step.title}?`,
    steps: [step.id],
    approvesManifest,
    ...(doubts.length > 0 && aboutDoubts(doubts)),
    commands: approvesManifest ? commands : unapproved(run, commands),
    details: [
      ...(failed.length > 0 ? [`These steps failed, and approving does not change that: ${listSome(failed)}`] : []),
      ...describeDoubts(run, doubts),
      ...(approvesManifest ? [run.manifest?.problem ?? `Pipeline: ${run.pipeline}`] : []),
      ...(approvesManifest && !run.approvedManifest ? run.draftAdditions : []).map(
        ({ paths, reason }) => `Claude added ${listSome(paths)} to the scope: ${reason}`,
      ),
      ...plannersChanges(run),
      ...(approvesManifest || tasks.length > 0 ? skippedAsSmall(run) : []),
      ...(approvesManifest || tasks.length > 0 ? commitNotice(run) : []),
      ...(step.result?.decision ? [`Recommended: ${step.result.decision}`] : []),
      ...report,
      ...tasks.map((task) => `${task.id} (phase ${task.phase}, ${task.tier}) ${task.title}: ${task.owns.join(', ')}`),
    ],
  });
}

function plannersChanges(run: Run): string[] {
  const fields = approvedManifest(run) ? [] : run.steps.flatMap(({ result }) => result?.manifestChanges ?? []);
  return fields.length > 0 ? [`The planner changed the manifest's ${listSome(fields)}.`] : [];
}

function commitNotice(run: Run): string[] {
  if (![...run.steps, ...run.taskSteps].some(({ commit }) => commit)) return [];
  const branch = commitBranchOf(run);
  const which = branch === run.branch ? 'the' : 'a new';
  return [`This pipeline makes commits${branch ? `, on ${which} branch ${branch}` : ''}.`];
}

export function openTakeover(draft: Draft, steps: Step[], question: string, details: string[]): void {
  openGate(draft, { kind: 'takeover', question, steps: steps.map(({ id }) => id), details });
}
