import { toolName } from '../../agents/claude/tool-names.ts';
import type { ToolInput } from '../../agents/claude/tool-schemas.ts';
import { Refusal } from '../../engine/errors.ts';
import { LEAD } from '../../engine/run.ts';
import { holdingGate } from '../../engine/steps.ts';
import { stepOfAgent } from '../../engine/work.ts';
import { handIn } from '../runs/hand-in.ts';
import { answerTo } from './answers.ts';
import { type Caller, liveRun, stepOfCaller } from './caller.ts';
import { setbackOf } from './setbacks.ts';

/** Hands the caller's step in, waits for its check, and says what came of it. */
export async function finishStep(caller: Caller, report: ToolInput<'report'> | undefined): Promise<string> {
  const { session, agent, actor } = caller;
  const handle = liveRun(caller);
  const step = stepOfCaller(caller, handle);
  if (!step) throw new Refusal(`No step is yours to hand in.\n${session.nextMove()}`);
  if (agent && !report) throw new Refusal(`A role hands in with ${toolName('report')}.`);
  session.turn.byPerson &&= agent !== undefined;
  session.outbox.acknowledgeFor(agent ?? LEAD);
  await session.writes.flush();
  await handIn(handle, step, { actor, agent }, report).catch((error: unknown) => {
    const isDismissed = agent && error instanceof Refusal && session.crew.countBadReport(agent);
    throw isDismissed ? new Refusal(`${error.message}\nThat was your last try. End now.`) : error;
  });
  const question = handle.run.gates.find(({ kind, steps }) => kind === 'question' && steps.includes(step.id));
  if (question) {
    const answer = await answerTo(caller, handle, question);
    return `${answer}\nTake that in, and call ${toolName('report')} again.`;
  }
  await session.driver.settle();
  const setback = setbackOf(handle, step);
  if (!agent) return [setback ?? 'Handed in.', session.nextMove()].join('\n\n');
  const now = stepOfAgent(handle.run, agent);
  if (now?.phase === 'working' && !holdingGate(handle.run, now))
    return setback ?? `Go on with the next round, and call ${toolName('report')} again.`;
  return 'Handed in. End now, with one short line.';
}
