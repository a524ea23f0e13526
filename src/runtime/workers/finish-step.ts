import { quoted } from '../../agents/claude/brief.ts';
import { toolName } from '../../agents/claude/tool-names.ts';
import type { ToolInput } from '../../agents/claude/tool-schemas.ts';
import { Refusal } from '../../engine/errors.ts';
import type { Gate, Step } from '../../engine/run.ts';
import { isLive } from '../../engine/steps.ts';
import { visible } from '../../engine/text.ts';
import { handIn } from '../runs/hand-in.ts';
import type { DrivenRun } from '../supervision.ts';
import { acknowledgeInterrupts, noteAttempt, orientation, takeInstructions, takeSetback } from './news.ts';
import { failWorker } from './turn-end.ts';
import type { Worker } from './worker.ts';

const MOST_BAD_REPORTS = 6;

const WIDENING = { APPROVE: 'The person widened the scope.', REVISE: 'The person refused. Stay within the scope.' };
const ANSWERING = { APPROVE: 'The person takes your recommendation.', REVISE: 'The person answers:' };

/** Refuses a hand-in because the person has given an instruction that the worker has not seen yet. */
class NotHeard extends Refusal {}

export function liveRun(worker: Worker): DrivenRun {
  const driven = worker.driven();
  if (!driven || !isLive(driven.handle.run))
    throw new Refusal(worker.role ? 'Your step is over. End your turn.' : 'No run is under way.');
  return driven;
}

/** Hands the worker's step in, waits for its check, and says what came of it. */
export async function finishStep(
  worker: Worker,
  signal: AbortSignal,
  { commit_message: message }: ToolInput<'step_done'>,
  report?: Omit<ToolInput<'report'>, 'commit_message'>,
): Promise<string> {
  const driven = liveRun(worker);
  const { handle, writes, driver } = driven;
  const stepNow = (id: string | undefined): Step | undefined => handle.run.steps.find((each) => each.id === id);
  const step = worker.role ? stepNow(worker.role.step) : worker.move;
  if (!step) throw new Refusal(`No step is yours to hand in.\n${await orientation(worker)}`);
  if (worker.role && !report) throw new Refusal(`A role hands in with ${toolName('report')}.`);
  // The worker must see new instructions before it hands in, since no later step may be left to act on them.
  const refuseIfBehind = (): void => {
    const unseen = takeInstructions(worker);
    if (unseen) throw new NotHeard(`${unseen}\nTake that in first, then hand in again.`);
  };
  refuseIfBehind();
  worker.advance({ type: 'handed-over', run: handle.id });
  acknowledgeInterrupts(worker);
  noteAttempt(worker, step);
  // Before the hand-in, since the commit may follow at once.
  const text = visible(message ?? '').trim();
  if (text && step.owns.length > 0) handle.issue(worker.actor, { type: 'propose-message', step: step.id, text });
  await writes.flush();
  await handIn(handle, step, { actor: worker.actor, lastCheck: refuseIfBehind }, report).catch((error: unknown) => {
    const isBadReport = error instanceof Refusal && !(error instanceof NotHeard);
    if (worker.role && isBadReport && ++worker.lapses.badReports >= MOST_BAD_REPORTS)
      failWorker(worker, `The last ${step.worker} could not get a report accepted. ${error.message}`);
    throw error;
  });
  worker.lapses = { reminders: 0, badReports: 0 };

  const question = handle.run.gates.find(({ kind, steps }) => kind === 'question' && steps.includes(step.id));
  // A `choice` step is finished once its question is asked, so its worker need not wait for the answer.
  if (question && stepNow(step.id)?.phase === 'working') {
    const answer = await answerTo(worker, driven, question, signal);
    noteAttempt(worker, stepNow(step.id) ?? step);
    return `${answer}\nTake that in, and call ${toolName('report')} again.`;
  }
  await driver.settle(() => worker.role !== undefined && stepNow(step.id)?.phase !== 'checking');
  const now = stepNow(step.id);
  const isReopened = now?.phase === 'working' && now.startedAt === step.startedAt;
  const setback = isReopened && now.feedback !== step.feedback ? takeSetback(worker, now) : undefined;
  if (!worker.role) return [setback ?? 'Handed in.', await orientation(worker)].join('\n\n');
  if (!isReopened || !worker.move) return setback ?? 'Handed in.';
  noteAttempt(worker, now);
  return setback ?? `Go on with the next round, and call ${toolName('report')} again.`;
}

/** Holds the call until the person decides, and carries their answer. */
export async function answerTo(
  worker: Worker,
  { handle, awaitedGates }: DrivenRun,
  gate: Gate | undefined,
  signal: AbortSignal,
): Promise<string> {
  const giveUp = (why: string): Refusal => {
    worker.advance({ type: 'handed-over', run: handle.id });
    return new Refusal(`${why} End your turn.`);
  };
  if (!gate || !worker.shared.isAttended)
    throw giveUp('Nobody is here to answer. The question stays open for the person.');
  awaitedGates.add(gate.id);
  try {
    const isOpen = (): boolean => handle.run.gates.some(({ id }) => id === gate.id) && isLive(handle.run);
    await worker.shared.checkout.changes.waitFor(
      () => !isOpen(),
      () => signal,
    );
    const { keyword, note } = handle.run.decisions.find((each) => each.gate === gate.id) ?? {};
    if (keyword !== 'APPROVE' && keyword !== 'REVISE') throw giveUp('The run has moved on without an answer.');
    handle.issue('steplamp', { type: 'acknowledge', gate: gate.id });
    const said = (gate.kind === 'widen' ? WIDENING : ANSWERING)[keyword];
    return note ? `${said}\n${quoted(note)}` : said;
  } finally {
    awaitedGates.delete(gate.id);
  }
}
