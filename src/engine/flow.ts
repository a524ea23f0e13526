import { watchBudget } from './budget.ts';
import type { Draft } from './draft.ts';
import { openGate, openStepGate, openTakeover, withdrawGates } from './gates.ts';
import type { Condition } from './pipeline.ts';
import { LEAD, type Outcome, type Run, type Step } from './run.ts';
import { whySmall } from './small-task.ts';
import {
  commandsOf,
  holdingGate,
  isLive,
  isOpen,
  isTriedFirst,
  stepOf,
  stepsAfter,
  taskOf,
  unapproved,
  writes,
} from './steps.ts';

const MOST_AGENTS = 8;

/** Applies every transition that needs no worker or person: starts ready steps, and opens gates. */
export function settle(draft: Draft): void {
  for (let before = -1; before < draft.events.length && isLive(draft.run); ) {
    before = draft.events.length;
    returnRejected(draft);
    startReadySteps(draft);
    openStepGates(draft);
    askAboutCommands(draft);
    watchBudget(draft);
  }
}

/** A step's work is over: it goes to its gate, or ends. */
export function conclude(draft: Draft, step: Step, outcome: Outcome): void {
  draft.emit({ type: step.gate === undefined ? 'step-ended' : 'step-gated', step: step.id, outcome });
}

/** Restarts a failed step. Once it has used all its rounds, a gate asks the person to take over. */
export function retry(draft: Draft, step: Step, feedback: string, counts: boolean): void {
  draft.emit({ type: 'step-reopened', step: step.id, feedback, counts });
  const { failures, rounds, title } = stepOf(draft.run, step.id);
  if (failures >= rounds) openTakeover(draft, [step], `${title} has failed ${failures} times. What now?`, [feedback]);
}

export function sendBack(draft: Draft, target: Step, feedback: string[], counts: boolean): void {
  const dropsTasks = !target.task && stepsAfter(draft.run, target.id).some((step) => step.task);
  const moot = new Set([target, ...stepsAfter(draft.run, target.id)].map(({ id }) => id));
  withdrawGates(
    draft,
    (gate) => gate.kind !== 'manifest-changed' && (gate.steps.length === 0 || gate.steps.some((id) => moot.has(id))),
  );
  if (dropsTasks) draft.emit({ type: 'tasks-dropped' });
  const later = stepsAfter(draft.run, target.id).filter((step) => step.phase !== 'queued');
  draft.emit({ type: 'sent-back', step: target.id, later: later.map(({ id }) => id), feedback, counts });
}

/** The step that must fix what this one found. */
export function returnTarget(run: Run, step: Step): Step | undefined {
  const named = step.backTo === undefined ? undefined : stepOf(run, step.backTo);
  if (named?.outcome !== 'omitted') return named;
  return run.steps.findLast(
    (other) => other.task === step.task && writes(other) && other.outcome !== 'omitted' && other.phase === 'ended',
  );
}

/** The step that fixes problems found at the end. It is never a publishing step, which would publish again. */
export function lastWriter(run: Run): Step | undefined {
  return run.steps.findLast(
    (step) => writes(step) && !step.action && !step.publishes && step.phase !== 'queued' && step.outcome !== 'omitted',
  );
}

export function applies(run: Run, step: Step): boolean {
  return (step.when ?? []).every((condition) => holds(run, step, condition));
}

/**
 * Sends failed reviews back to the builder. It waits for parallel reviews, so that all findings arrive in one round.
 */
function returnRejected(draft: Draft): void {
  const { run } = draft;
  for (const step of run.steps.filter((each) => each.phase === 'rejected' && !holdingGate(run, each))) {
    const target = returnTarget(run, step) ?? step;
    const open = stepsAfter(run, target.id).filter(isOpen);
    if (open.some((other) => other.phase !== 'rejected')) continue;
    const rejected = open.length > 0 ? open : [step];
    const feedback = rejected.flatMap((each) => each.feedback);
    if (target.returns + 1 < step.rounds && !target.action) sendBack(draft, target, feedback, true);
    else
      openTakeover(draft, rejected, `${step.title} still fails after round ${target.returns + 1}. What now?`, feedback);
    return;
  }
}

function startReadySteps(draft: Draft): void {
  const ended = new Set(draft.run.steps.flatMap((step) => (step.phase === 'ended' ? step.id : [])));
  for (const step of draft.run.steps) {
    if (step.phase !== 'queued' || !step.needs.every((need) => ended.has(need))) continue;
    if (!applies(draft.run, step)) {
      draft.emit({ type: 'step-ended', step: step.id, outcome: 'omitted' });
      ended.add(step.id);
    } else if (hasRoom(draft.run, step)) {
      draft.emit({ type: 'step-started', step: step.id });
      const isDrafted = step.report === 'manifest' && draft.run.manifest && step.feedback.length === 0;
      if (isDrafted) conclude(draft, step, 'claimed');
      else if (isTriedFirst(draft.run, step)) draft.emit({ type: 'work-handed-in', step: step.id });
    }
  }
}

function hasRoom(run: Run, step: Step): boolean {
  const working = run.steps.filter(({ phase }) => phase === 'working');
  return step.worker === LEAD ? !working.some(({ worker }) => worker === LEAD) : working.length < MOST_AGENTS;
}

function holds(run: Run, step: Step, condition: Condition): boolean {
  const task = taskOf(run, step);
  switch (condition) {
    case 'not-promoted':
      return run.promotedAt === undefined;
    case 'not-small':
      return whySmall(run) === undefined;
    case 'not-codegen':
      return task?.tier !== 'codegen';
    case 'security-audit':
      return run.steps.some(({ result }) => result?.securityAudit);
    case 'claude-verifier':
    case 'codex-verifier':
      return condition === `${task?.verifier ?? 'claude'}-verifier`;
    default:
      return condition === (task?.tier ?? 'full');
  }
}

function openStepGates(draft: Draft): void {
  for (const step of draft.run.steps) {
    if (step.phase === 'gated' && !holdingGate(draft.run, step)) openStepGate(draft, step);
  }
}

/** Asks about any command that no person has approved, whichever file it came from. */
function askAboutCommands(draft: Draft): void {
  for (const step of draft.run.steps) {
    if (step.phase !== 'checking' || holdingGate(draft.run, step)) continue;
    const commands = unapproved(draft.run, commandsOf(draft.run, step));
    if (commands.length > 0)
      openGate(draft, { kind: 'commands', question: `Run these for ${step.title}?`, steps: [step.id], commands });
  }
}
