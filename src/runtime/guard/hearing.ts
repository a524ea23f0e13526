import type { HookEvent } from '../../agents/claude/hook-events.ts';
import type { Verdict } from '../../engine/evidence.ts';
import { judgeCall } from '../../judge/judge.ts';
import type { Ruling, ToolCall } from '../../judge/ruling.ts';
import { whyNotPublishable } from '../checks/release.ts';
import type { Session } from '../session/session.ts';
import type { OpenCall } from './open-calls.ts';
import { reviewCall } from './review-call.ts';
import { HALTED, isSameStanding, type Standing, standingOf, toolCallOf } from './standing.ts';

export interface Hearing extends Standing {
  call: ToolCall;
  ruling: Ruling;
  verdict: Verdict;
}

type Signal = () => AbortSignal;

/** Reaches the verdict on a call. One that acts then waits its turn, and is heard again if the run has moved meanwhile. */
export async function hear(
  session: Session,
  event: HookEvent,
  open: OpenCall,
  signal: Signal,
  earlier?: Hearing,
): Promise<Hearing> {
  const call = toolCallOf(event);
  const standing = standingOf(session, event.agent_id);
  const ruling = judgeCall(call, standing.context);
  const verdict =
    byRules(session, standing, call, ruling) ??
    (standing.step?.publishes ? await byProof(session, standing, call, ruling) : undefined) ??
    (earlier && isSameMatter(earlier.ruling, ruling)
      ? earlier.verdict
      : await reviewCall(session, call, ruling, signal()));
  const hearing = { ...standing, call, ruling, verdict };
  const onlyReads = ruling.class === 'read_only' && !ruling.mayWrite;
  if (verdict.verdict !== 'allow' || onlyReads) return hearing;

  const hasWaited = await untilItsTurn(session, hearing, open, signal);
  if (!hasWaited && verdict.by === 'rules') return hearing;
  await session.untilNotPaused(open.caller, signal);
  await session.untilNotFrozen(signal);
  const hasMoved = !isSameStanding(standing, standingOf(session, event.agent_id));
  return hasMoved ? hear(session, event, open, signal, hearing) : hearing;
}

/** The rules raise the very objection that was reviewed before. */
export function isSameMatter(reviewed: Ruling, ruling: Ruling): boolean {
  return reviewed.verdict === ruling.verdict && reviewed.reason === ruling.reason;
}

/** Gives nothing where the call needs a review. */
function byRules(session: Session, standing: Standing, { tool }: ToolCall, ruling: Ruling): Verdict | undefined {
  const { verdict, reason } = ruling;
  const about = { tool, action: ruling.action, class: ruling.class, by: 'rules' } as const;
  if (verdict === 'block' || verdict === 'revise') return { ...about, verdict, reason };
  const untimely = whyNotNow(session, standing, ruling);
  if (untimely) return { ...about, verdict: 'block', reason: untimely };
  return verdict === 'allow' ? { ...about, verdict, reason } : undefined;
}

/** Hours may pass between the approval of a release and its commands. */
async function byProof(
  session: Session,
  { handle, step }: Standing,
  { tool }: ToolCall,
  ruling: Ruling,
): Promise<Verdict | undefined> {
  if (!handle || !step) return undefined;
  await session.writes.flush();
  const reason = await whyNotPublishable(handle, step);
  return reason
    ? { tool, action: ruling.action, class: ruling.class, by: 'rules', verdict: 'block', reason }
    : undefined;
}

/** Nothing acts during a halt, or leaves the machine ahead of the step whose job that is. */
function whyNotNow({ halts }: Session, { handle }: Standing, ruling: Ruling): string | undefined {
  if (ruling.class === 'read_only') return undefined;
  if (halts.current) return HALTED;
  if (ruling.class === 'reversible_write') return undefined;
  const publishing = handle?.run.steps.find(({ publishes, phase }) => publishes && phase === 'queued');
  return (
    publishing &&
    `${ruling.reason} Nothing like that runs before "${publishing.title}". Say in your report that it is needed.`
  );
}

/** Says whether there was anything to wait for. As a rule there is not. */
async function untilItsTurn(session: Session, hearing: Hearing, open: OpenCall, signal: Signal): Promise<boolean> {
  const { calls, writes } = session;
  const { handle, call, ruling } = hearing;
  const isTracked = handle !== undefined && ruling.mayWrite;
  const waits = [
    // A paused agent must not sit on the shell, so that wait comes first.
    () => session.untilNotPaused(open.caller, signal),
    () => isTracked && typeof call.input.command === 'string' && calls.takeShell(open, signal),
    () => isTracked && writes.hasUnseenEdit(ruling.writes) && writes.look(),
  ];
  let hasWaited = false;
  for (const wait of waits) {
    const pending = wait();
    if (!pending) continue;
    hasWaited = true;
    await pending;
  }
  return hasWaited;
}
