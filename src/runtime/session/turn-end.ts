import { roleOfAgentType } from '../../agents/claude/agents.ts';
import { type HookAnswer, type HookEvent, NO_OPINION, showPerson, tell } from '../../agents/claude/hook-events.ts';
import { hasLeadMove } from '../../agents/claude/next-move.ts';
import { LEAD } from '../../engine/run.ts';
import { currentGate, isLive, leadStep, needsReport, proofOf, stepOf, stepsAwaitingAgent } from '../../engine/steps.ts';
import { stepOfLead } from '../guard/write-limits.ts';
import { handIn } from '../runs/hand-in.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { termsOf } from './gate-terms.ts';
import type { Session } from './session.ts';
import { setbackOf } from './setbacks.ts';

/** Claude wants to end its turn. On an unfinished step the proof decides, whatever Claude has said. */
export async function onStop(session: Session, event: HookEvent, signal: () => AbortSignal): Promise<HookAnswer> {
  await session.untilNotFrozen(signal);
  const running =
    event.background_tasks?.filter(({ type, status }) => type === 'subagent' && status === 'running') ?? [];
  session.calls.endAllOf(LEAD);
  session.crew.release((agent) => !running.some(({ id }) => id === agent), { lost: false });
  const isStarting = running.some(
    ({ id, agent_type = '' }) =>
      !session.crew.isEnlisted(id) && (roleOfAgentType(agent_type) !== undefined || agent_type === 'fork'),
  );
  if (!isStarting) session.crew.forgetStarts();
  const hasHelpers = running.some(({ id }) => !session.crew.isEnlisted(id));
  await session.writes.flush();

  const handle = session.follower.live;
  const reason = handle && !hasHelpers && !mayRest(session) ? await reasonToGoOn(session, handle) : undefined;
  if (reason) {
    session.turn.byPerson = false;
    return tell(event, reason);
  }
  endTurn(session);
  const gate = session.isAttended && handle && currentGate(handle.run);
  const terms = gate && termsOf(handle, gate);
  return terms ? showPerson(terms) : NO_OPINION;
}

export async function startTurn(session: Session): Promise<void> {
  session.hookActivity = 'working';
  session.turn.waitsForPerson = false;
  await session.writes.flush();
  session.turn.changesAtStart = session.writes.changesSeen;
}

export function endTurn(session: Session): void {
  const run = session.follower.live?.run;
  session.hookActivity = 'idle';
  session.turn.isBehind = false;
  session.turn.waitsForPerson = run !== undefined && !hasLeadMove(run);
}

function mayRest({ turn, writes, halts, outbox, store, isAttended }: Session): boolean {
  const wasOnlyAsked = turn.byPerson && writes.changesSeen === turn.changesAtStart;
  // A message that is on its way starts the next turn, and may change the next move.
  return (
    wasOnlyAsked || halts.current !== undefined || store.state().paused.includes(LEAD) || (isAttended && outbox.hasMail)
  );
}

async function reasonToGoOn(session: Session, handle: RunHandle): Promise<string | undefined> {
  const { driver, turn } = session;
  const hadMove = hasLeadMove(handle.run);
  if (turn.isBehind && hadMove) {
    turn.isBehind = false;
    return session.nextMove();
  }
  const own = turn.byPerson ? stepOfLead(handle.run) : leadStep(handle.run);
  const toProve = own?.worker === LEAD && !needsReport(own) && proofOf(handle.run, own).length > 0 ? own : undefined;
  if (toProve) await handIn(handle, toProve, { actor: 'steplamp' });
  else if (hadMove) await countStall(handle);
  await driver.settle();
  const { run } = handle;
  if (driver.failure || !isLive(run) || !hasLeadMove(run)) return undefined;
  const setback = toProve && setbackOf(handle, toProve);
  // The person sees this in Claude's pane, so the move is not repeated while it stays the same.
  if (setback && stepsAwaitingAgent(run).length === 0) return setback;
  const proven = toProve && stepOf(run, toProve.id).phase === 'ended' && `${toProve.title} is proven.`;
  return [proven || setback, session.nextMove()].filter(Boolean).join('\n\n');
}

async function countStall(handle: RunHandle): Promise<void> {
  const tree = await handle.workspace.snapshot();
  const { run } = handle;
  if (isLive(run) && (leadStep(run) || stepsAwaitingAgent(run).length > 0))
    handle.issue('steplamp', { type: 'stall', tree });
}
