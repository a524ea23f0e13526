import type { AgentEvent, Reply } from '../../agents/agent.ts';
import { toolName } from '../../agents/claude/tool-names.ts';
import type { Step } from '../../engine/run.ts';
import { statusOf } from '../../engine/status.ts';
import { currentGate, isLive, stepOf } from '../../engine/steps.ts';
import { endingOfTurn, endsAfterBatch } from '../../engine/turn.ts';
import { handIn } from '../runs/hand-in.ts';
import type { DrivenRun } from '../supervision.ts';
import { termsOf } from './gate-terms.ts';
import {
  orientation,
  STATUS_REPLY,
  takeContextWarning,
  takeEvidence,
  takeInstructions,
  takeInterrupts,
  takeSetback,
  takeStartResults,
} from './news.ts';
import { reportInProse } from './prose-report.ts';
import { BUDGET_SPENT, isOutOfBudget, waitOutLimit } from './spending.ts';
import type { Worker } from './worker.ts';

type EventOf<Type> = Extract<AgentEvent, { type: Type }>;

const MOST_REMINDERS = 2;
/** Claude Code ignores the ninth Stop hook in a row that keeps a turn going, so we start a new turn well before. */
const MOST_TIMES_SENT_ON = 5;

/**
 * Runs just before the next model request: adds anything new to it, or ends the turn if the request would be wasted.
 */
export async function onBatchEnded(worker: Worker): Promise<Reply> {
  worker.shared.calls.endAllOf(worker.id);
  const { turn, role } = worker;
  worker.advance({ type: 'batch-ended' });
  if (isOutOfBudget(worker)) return stopForBudget(worker);
  // A queued prompt of ours goes to the model with this batch, and must not be dropped with it.
  if (!turn.isBehind && endsAfterBatch(worker.driven()?.handle.run, role?.step, turn))
    return stopTurn(worker, turn.hasHandedOver ? 'steplamp takes it from here.' : 'This step waits.');
  // The person may have decided so fast that the lead, just told to wait, has its next step already.
  const hasNewMove =
    turn.hasHandedOver && worker.move && worker.driven()?.handle.run.decisions.at(-1)?.delivered === false;
  const brief = role || hasNewMove ? await orientation(worker) : undefined;
  return {
    context: [
      takeInstructions(worker),
      takeInterrupts(worker),
      takeStartResults(worker),
      takeContextWarning(worker),
      takeEvidence(worker),
      brief,
    ],
  };
}

/** The worker wants to end its turn. If its step is unfinished the proof runs, whatever the worker has claimed. */
export async function onTurnEnding(
  worker: Worker,
  event: EventOf<'turn-ending'>,
  signal: () => AbortSignal,
): Promise<Reply> {
  const { calls, halts, isAttended } = worker.shared;
  await worker.untilNotFrozen(signal);
  calls.endAllOf(worker.id);
  const driven = worker.driven();
  await driven?.writes.flush();
  // A message that is on its way starts the next turn, and may change the next move.
  const mayRest = halts.current || worker.isPaused || (isAttended && worker.outbox.hasMail);
  const ending = endingOfTurn(driven?.handle.run, worker.role?.step, worker.turn);
  if (!driven || mayRest || ending.kind === 'rest') return rest(worker);
  if (ending.kind === 'repeat') return sendOn(worker, await orientation(worker));
  const commands = event.commands.filter((id) => !worker.told.overdue.includes(id));
  if (event.helpers.length > 0 || commands.length > 0) return onBackgroundWork(worker, commands);
  const news = [takeInstructions(worker), takeInterrupts(worker)].filter((text) => text !== undefined);
  if (news.length > 0) {
    const reply = sendOn(worker, ...news);
    if (!reply.context) worker.told.unsent.push(...news);
    return reply;
  }
  if (worker.role) return onMissingReport(worker, driven, ending.step, event.lastMessage);
  return onOpenStep(worker, driven, ending.step, ending.kind === 'prove');
}

/** The turn was ended by Esc, or by an error such as an outage. Neither is the worker's fault, so no round is spent. */
export function onTurnCutShort(worker: Worker, { error }: EventOf<'turn-cut-short'>): Reply {
  worker.shared.calls.endAllOf(worker.id);
  const awaitsMove = isInLiveRun(worker) && (!worker.move || hasUnheardMove(worker));
  if (!error) worker.forgetUnansweredPrompt();
  worker.advance({ type: 'ended', awaitsMove });
  worker.state.set({ error });
  waitOutLimit(worker);
  return {};
}

/** Ends the turn from our side, with no further request. */
export function stopTurn(worker: Worker, why: string): Reply {
  return { ...rest(worker), endTurn: why };
}

/** The worker is woken when the budget is raised, and is then told its step again. */
export function stopForBudget(worker: Worker): Reply {
  const reply = stopTurn(worker, BUDGET_SPENT);
  worker.told.attempt = undefined;
  worker.advance({ type: 'awaits', awaitsMove: isInLiveRun(worker) });
  return reply;
}

function rest(worker: Worker): Reply {
  const { halts, isAttended } = worker.shared;
  // A turn that a pause stopped goes on when the pause is lifted.
  const isPaused = worker.isPaused && !halts.current;
  const awaitsMove = isInLiveRun(worker) && (!worker.move || isPaused || hasUnheardMove(worker));
  worker.advance({ type: 'ended', awaitsMove });
  const handle = isAttended ? worker.driven()?.handle : undefined;
  const gate = handle && currentGate(handle.run);
  if (!gate) return {};
  worker.told.gate = gate.hash;
  return { notice: termsOf(handle, gate) };
}

/** True if the worker got a new step while it was answering the person, and has not been told of it yet. */
function hasUnheardMove({ turn, told, moveKey }: Worker): boolean {
  return turn.byPerson && moveKey !== told.moveWhenAsked;
}

function isInLiveRun(worker: Worker): boolean {
  const run = worker.driven()?.handle.run;
  return run !== undefined && isLive(run) && (worker.turn.run ?? run.id) === run.id;
}

function sendOn(worker: Worker, ...context: (string | undefined)[]): Reply {
  if (isOutOfBudget(worker)) return stopForBudget(worker);
  if (worker.turn.timesSentOn < MOST_TIMES_SENT_ON) {
    worker.advance({ type: 'sent-on' });
    return { context };
  }
  worker.told.attempt = undefined;
  worker.told.instructions = [];
  worker.advance({ type: 'ended', awaitsMove: true });
  return {};
}

/**
 * Delays the proof while the worker's background commands run. A server never ends, so the worker is asked once whether
 * it is waiting for each.
 */
function onBackgroundWork(worker: Worker, commands: string[]): Reply {
  const { told, role } = worker;
  const finish = toolName(role ? 'report' : 'step_done');
  if (commands.some((id) => !told.commands.includes(id))) {
    told.commands.push(...commands);
    return sendOn(
      worker,
      `[steplamp] A command is still running in the background. If you are waiting for it, end your turn again. If it will not end by itself, finish your step and call ${finish}.`,
    );
  }
  worker.state.set({ waitsForBackground: true });
  const reply = rest(worker);
  if (!worker.shared.isAttended && commands.length > 0) limitWait(worker, commands);
  return { ...reply, notice: 'steplamp waits for the work in the background. To go on without it, say so here.' };
}

/** In a headless run nobody can end the wait, so a background command gets only as long as a proof would. */
function limitWait(worker: Worker, commands: string[]): void {
  const { turn, told, state, shared } = worker;
  setTimeout(() => {
    if (worker.turn !== turn) return;
    told.overdue.push(...commands);
    state.set({ waitsForBackground: false });
    worker.advance({ type: 'awaits', awaitsMove: true });
  }, shared.checkout.setup.config.proof_timeout_seconds * 1000).unref();
}

async function onOpenStep(
  worker: Worker,
  { handle, driver }: DrivenRun,
  step: Step,
  hasProof: boolean,
): Promise<Reply> {
  if (hasProof) await handIn(handle, step, { actor: 'steplamp' });
  else {
    const tree = await handle.workspace.snapshot();
    if (worker.move) handle.issue('steplamp', { type: 'stall', tree });
  }
  await driver.settle();
  if (driver.failure || !worker.move) return rest(worker);
  const now = handle.run.steps.find(({ id }) => id === step.id);
  // The person sees this in the pane, so the move is not repeated while it stays the same.
  const setback = hasProof && now && now.failures > 0 && takeSetback(worker, now);
  if (setback) return sendOn(worker, setback);
  return sendOn(
    worker,
    hasProof && now?.phase === 'ended' ? `${step.title} is ${statusOf(handle.run, now)}.` : '',
    await orientation(worker),
  );
}

async function onMissingReport(worker: Worker, { handle }: DrivenRun, step: Step, lastMessage: string): Promise<Reply> {
  const report = worker.role?.repliesInProse ? reportInProse(step, lastMessage) : undefined;
  if (report) {
    await handIn(handle, step, { actor: 'role' }, report);
    worker.lapses = { reminders: 0, badReports: 0 };
  } else if (worker.lapses.reminders++ < MOST_REMINDERS) {
    const reminder = `${step.title} is still open. Finish it and call ${toolName('report')}; if you cannot, report BLOCKED.`;
    return sendOn(worker, worker.role?.repliesInProse ? STATUS_REPLY : reminder);
  } else failWorker(worker, `The last ${step.worker} ended its turn without a report.`);
  worker.advance({ type: 'ended', awaitsMove: true });
  return { endTurn: report ? 'steplamp takes it from here.' : `${stepOf(handle.run, step.id).title} got no report.` };
}

/** Spends a round, and leaves the step to a fresh worker. */
export function failWorker(worker: Worker, reason: string): void {
  const step = worker.move;
  if (step) worker.driven()?.handle.issue('steplamp', { type: 'fail-worker', step: step.id, reason, isItsFault: true });
  worker.state.set({ hasFailed: true });
}
