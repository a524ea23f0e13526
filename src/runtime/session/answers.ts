import { quoted } from '../../agents/claude/brief.ts';
import { Refusal } from '../../engine/errors.ts';
import type { Gate } from '../../engine/run.ts';
import { isLive } from '../../engine/steps.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { Caller } from './caller.ts';

const WIDENING = { APPROVE: 'The person widened the scope.', REVISE: 'The person refused. Stay within the scope.' };
const ANSWERING = { APPROVE: 'The person takes your recommendation.', REVISE: 'The person answers:' };

/** Holds the call until the person decides, and carries their answer. */
export async function answerTo(
  { session, signal, agent }: Caller,
  handle: RunHandle,
  gate: Gate | undefined,
): Promise<string> {
  const leave = agent ? 'End now.' : 'End your turn.';
  if (!gate || !session.isAttended)
    throw new Refusal(`Nobody is here to answer. The question stays open for the person. ${leave}`);
  const { outbox, follower } = session;
  outbox.awaited.add(gate.id);
  follower.changed();
  try {
    await follower.until(
      () => (handle.run.gates.some(({ id }) => id === gate.id) && isLive(handle.run) ? undefined : true),
      signal,
    );
    const { keyword, note } = handle.run.decisions.find((each) => each.gate === gate.id) ?? {};
    if (keyword !== 'APPROVE' && keyword !== 'REVISE')
      throw new Refusal(`The run has moved on without an answer. ${leave}`);
    handle.issue('steplamp', { type: 'acknowledge', gate: gate.id });
    const said = (gate.kind === 'widen' ? WIDENING : ANSWERING)[keyword];
    return note ? `${said}\n${quoted(note)}` : said;
  } finally {
    outbox.awaited.delete(gate.id);
  }
}
