import { alreadyFailingText, instructionsText, quoted, runContext } from '../../agents/claude/brief.ts';
import { nextMove, STANDING_RULES } from '../../agents/claude/next-move.ts';
import { namedServers } from '../../agents/claude/role-flags.ts';
import { toolName } from '../../agents/claude/tool-names.ts';
import { CHAIN } from '../../engine/chain.ts';
import { standingInstructions } from '../../engine/instructions.ts';
import type { Run, Step } from '../../engine/run.ts';
import { awaitsStart } from '../../engine/start.ts';
import { holdingGate, isLive, needsReport, writes } from '../../engine/steps.ts';
import { briefing, reportsOf } from '../runs/briefing.ts';
import { MEMORY_HEADING, memoryBrief } from '../runs/remembered.ts';
import { reviewEvidence } from '../runs/review-evidence.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { Worker } from './worker.ts';

// The text that is sent to a worker. Each function records what it sent in `worker.told`, so nothing is sent twice.

export const STATUS_REPLY =
  'Reply with your review. Its last line must be "STATUS: CLEAN", "STATUS: DONE_WITH_CONCERNS — what", or "STATUS: ERRORS_REMAINING — what must be fixed".';

const CONTEXT_LEVELS = [60, 70, 80];

const INTERRUPT_ADVICE: Record<string, string> = {
  pause: `Call ${toolName('acknowledge')} with where you stand. Your writes are held until the person continues.`,
  report_status: `Call ${toolName('acknowledge')} with where you stand, then carry on.`,
};

/** A role's brief if it lacks one, or the lead's next move with all that the move needs. */
export async function orientation(worker: Worker): Promise<string> {
  const handle = worker.driven()?.handle;
  if (!handle) return '';
  const { told, move, role } = worker;
  if (role)
    return move && !knowsAttempt(worker, move)
      ? briefOf(worker, handle, move, told.step === keyOf(handle.run, move))
      : '';
  const { run } = handle;
  const trouble = worker.shared.checkout.problems.get('drive');
  if (trouble) return `[steplamp] ${trouble}\nNext: tell the person, and end your turn.`;
  const isNew = told.run !== run.id;
  told.run = run.id;
  const getsBrief = move && run.pipeline !== CHAIN && (told.step !== keyOf(run, move) || hasStartedOver(worker, move));
  const setback = move && !getsBrief && move.failures + move.returns > 0 ? takeSetback(worker, move) : undefined;
  const isReadingOnly = run.ended === 'completed' && !run.steps.some(writes);
  return [
    isNew && isLive(run) && STANDING_RULES,
    setback,
    nextMove(run),
    isNew && (!getsBrief || run.notes.length > 0) && runContext(run),
    getsBrief && (await briefOf(worker, handle, move, told.step === keyOf(run, move))),
    takeChainMemory(worker),
    isReadingOnly && reportsOf(handle),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** `isFollowUp` leaves out what the worker's earlier brief for the step has already. */
export async function briefOf(worker: Worker, handle: RunHandle, step: Step, isFollowUp = false): Promise<string> {
  const { role, told } = worker;
  const { run, setup } = handle;
  const instructions = standingInstructions(run).map((each) => `${run.id} ${each.id}`);
  const withdrawn = takeWithdrawn(worker, run);
  Object.assign(told, { step: keyOf(run, step), attempt: step.attempt, instructions });
  told.awaitsStartOf = awaitsStart(run) ? run.id : undefined;
  told.evidence = reviewEvidence(handle, step);
  const roleName = role ? role.isFork && step.worker : step.report === 'manifest' && 'drafter';
  // Only a role's own list of tools spells out its report.
  const lacksSchema = role ? role.isFork : needsReport(step) || step.publishes;
  const listing = lacksSchema && !isFollowUp ? await import('../../agents/claude/tool-listing.ts') : undefined;
  const brief = await briefing(handle, step, {
    role: roleName || role?.repliesInProse ? setup.roles.get(roleName || step.worker) : undefined,
    handBack: role?.repliesInProse ? STATUS_REPLY : undefined,
    reportSchema: listing && JSON.stringify(listing.reportSchema(step.report ?? 'notes')),
    isFollowUp,
    hasMemory: told.memoryOf === run.id,
  });
  if (run.pipeline === CHAIN) told.memoryOf = run.id;
  // A fork keeps the lead's system prompt, so it hears of its role's servers here.
  const isNewFork = role?.isFork && !role.repliesInProse && !isFollowUp;
  const servers = isNewFork ? namedServers(step.tools ?? setup.roles.get(step.worker)?.tools ?? []) : [];
  return [withdrawn, brief, ...servers].filter(Boolean).join('\n\n');
}

/** A chain's lead is sent no brief, so what earlier runs learned goes with the first step that it is told of. */
export function takeChainMemory({ told, move, driven }: Worker): string | undefined {
  const handle = driven()?.handle;
  if (!move || handle?.run.pipeline !== CHAIN || told.memoryOf === handle.id) return undefined;
  told.memoryOf = handle.id;
  const entries = memoryBrief(handle, move);
  return entries && `## ${MEMORY_HEADING}\n${entries}`;
}

/** Why a step that the worker handed in is open again, if it has not been told. */
export function takeSetback(worker: Worker, step: Step): string | undefined {
  const run = worker.driven()?.handle.run;
  if (!run || step.phase !== 'working' || step.feedback.length === 0 || knowsAttempt(worker, step)) return undefined;
  noteAttempt(worker, step);
  const rounds =
    holdingGate(run, step)?.kind === 'takeover'
      ? 'The person takes over now.'
      : `That was round ${step.failures || step.returns || 1} of ${step.rounds}. Fix the cause, and hand in again.`;
  return `${step.title} is not finished.\n${quoted(step.feedback.at(-1) ?? '')}\n${rounds}`;
}

export function noteAttempt(worker: Worker, step: Step): void {
  const run = worker.driven()?.handle.run;
  if (run) Object.assign(worker.told, { step: keyOf(run, step), attempt: step.attempt });
}

/** The instructions that the person has given or withdrawn since the worker last heard. */
export function takeInstructions(worker: Worker): string | undefined {
  const run = worker.driven()?.handle.run;
  // A run that is over stays in the foreground, and has no say in later conversation.
  if (!run || run.instructions.length === 0 || (!isLive(run) && worker.turn.run !== run.id)) return undefined;
  const { told } = worker;
  const withdrawn = takeWithdrawn(worker, run);
  const fresh = standingInstructions(run).filter(({ id }) => !told.instructions.includes(`${run.id} ${id}`));
  told.instructions.push(...fresh.map(({ id }) => `${run.id} ${id}`));
  const given = fresh.length > 0 && `[steplamp] From the person. ${instructionsText(fresh)}`;
  return [withdrawn, given].filter(Boolean).join('\n\n') || undefined;
}

/** What the extra runs have shown since a reviewer got its brief. It goes with a call's result, and costs no request. */
export function takeEvidence({ told, move, driven }: Worker): string | undefined {
  const [handle, known] = [driven()?.handle, told.evidence];
  if (!handle || !move || !known) return undefined;
  const all = reviewEvidence(handle, move);
  told.evidence = all;
  const fresh = all.filter((paragraph) => !known.includes(paragraph));
  return fresh.length > 0 ? `[steplamp] ${fresh.join('\n\n')}` : undefined;
}

/** The tests that already fail, for a worker that was briefed while the checks first ran. */
export function takeStartResults({ told, driven }: Worker): string | undefined {
  const run = driven()?.handle.run;
  if (!run || told.awaitsStartOf !== run.id || awaitsStart(run)) return undefined;
  told.awaitsStartOf = undefined;
  const text = alreadyFailingText(run);
  return text && `[steplamp] Already failing:\n${text}`;
}

/** A role's undelivered interrupts. They are added to a call's result, so that no call has to be cancelled for them. */
export function takeInterrupts(worker: Worker): string | undefined {
  if (!worker.role) return undefined;
  const { store } = worker.shared.checkout;
  const waiting = store.state().messages.filter(({ to, state }) => to === worker.address && state === 'undelivered');
  const texts = waiting.map(({ id, text, interrupt = '' }) => {
    const advice = interrupt === 'pause' && !worker.isPaused ? undefined : INTERRUPT_ADVICE[interrupt];
    store.issue('steplamp', { type: 'mark', id, state: advice ? 'sent' : 'acknowledged' });
    return [text, advice].filter(Boolean).join('\n');
  });
  return texts.join('\n\n') || undefined;
}

export function acknowledgeInterrupts({ shared, address }: Worker): void {
  const { store } = shared.checkout;
  for (const { id, to, state } of store.state().messages)
    if (to === address && state === 'sent') store.issue('steplamp', { type: 'mark', id, state: 'acknowledged' });
}

/** Each level is reported once, until the context is compacted or cleared. */
export function takeContextWarning({ state, told }: Worker): string | undefined {
  const used = state.now.usage?.contextPercent;
  if (used === undefined) return undefined;
  const [before, level] = [told.contextLevel, CONTEXT_LEVELS.findLast((percent) => used >= percent) ?? 0];
  told.contextLevel = level;
  if (level <= before) return undefined;
  return `[steplamp] Your context is over ${level}% full. A run's goal, step and decisions come back after compaction; put anything else worth keeping in ${toolName('note')}.`;
}

function takeWithdrawn({ told }: Worker, run: Run): string | undefined {
  const gone = run.instructions.filter(
    ({ id, isWithdrawn }) => isWithdrawn && told.instructions.includes(`${run.id} ${id}`),
  );
  told.instructions = told.instructions.filter((key) => !gone.some(({ id }) => key === `${run.id} ${id}`));
  const texts = gone.map(({ text }) => quoted(text));
  return gone.length > 0
    ? ['[steplamp] The person has withdrawn this, so it no longer applies:', ...texts].join('\n')
    : undefined;
}

function knowsAttempt(worker: Worker, step: Step): boolean {
  const run = worker.driven()?.handle.run;
  return run !== undefined && worker.told.step === keyOf(run, step) && worker.told.attempt === step.attempt;
}

/** A later step or the person sent it back. A failure of its own proof needs no new brief. */
function hasStartedOver(worker: Worker, step: Step): boolean {
  return !knowsAttempt(worker, step) && step.failures === 0;
}

function keyOf(run: Run, step: Step): string {
  return `${run.id} ${step.id}`;
}
