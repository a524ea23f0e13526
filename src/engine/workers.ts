import type { CommandOf } from './commands.ts';
import type { Draft } from './draft.ts';
import { applies, retry, returnTarget } from './flow.ts';
import { openTakeover, withdrawGates } from './gates.ts';
import { isReview } from './reduce-step.ts';
import type { Run, Step } from './run.ts';
import { holdingGate, isLive, isOpen, isRoleStep, stepOf, workableSteps, writes } from './steps.ts';

/** Each role's first prompt is this and its step's title. */
export const ROLE_OPENING = 'Do your step: ';

/** The id of a step's worker in tabs and interrupts. It survives a restart of the worker, so a pause does too. */
export function workerId(run: Pick<Run, 'id'>, step: Pick<Step, 'id' | 'agentId'>): string {
  return step.agentId ?? `${run.id}/${step.id}`;
}

/** The steps that a role's worker should be at work on now. */
export function stepsNeedingWorker(run: Run): Step[] {
  return workableSteps(run).filter(isRoleStep);
}

/** Whether a step's worker may be needed again. A builder keeps its conversation; each review starts cold. */
export function keepsWorker(run: Run, id: string): boolean {
  const step = run.steps.find((each) => each.id === id);
  if (!step || !isLive(run)) return false;
  if (isReview(step)) return step.phase === 'working' || step.phase === 'checking';
  if (isOpen(step)) return true;
  if (step.phase === 'queued') return step.feedback.length > 0;
  const maySendBack = (other: Step): boolean => other.phase !== 'ended' && returnTarget(run, other)?.id === id;
  return writes(step) && run.steps.some(maySendBack);
}

export function failWorker(draft: Draft, { step: id, reason, isItsFault }: CommandOf<'fail-worker'>): void {
  const step = stepOf(draft.run, id);
  if (step.phase !== 'working' || holdingGate(draft.run, step)) return;
  if (isItsFault) retry(draft, step, reason, true);
  else openTakeover(draft, [step], `The worker for ${step.title} could not go on. What now?`, [reason]);
}

/** A person's abort skips the task. An abort by the lead opens a gate, so that the lead cannot skip its own reviews. */
export function abortStep(draft: Draft, { step: id, reason }: CommandOf<'abort-step'>): void {
  const step = stepOf(draft.run, id);
  if (step.phase !== 'working') return;
  withdrawGates(draft, (gate) => gate.steps.includes(step.id));
  if (!draft.byPerson || step.gate !== undefined || step.report === 'manifest' || step.report === 'plan') {
    openTakeover(draft, [step], `${step.title} was aborted. What now?`, [reason]);
    return;
  }
  const rest = draft.run.steps.filter((each) => step.task && each.task === step.task && each.phase === 'queued');
  for (const each of [step, ...rest])
    draft.emit({ type: 'step-ended', step: each.id, outcome: applies(draft.run, each) ? 'skipped' : 'omitted' });
  draft.emit({ type: 'noted', text: `${step.title} was aborted, with its work kept: ${reason}` });
}
