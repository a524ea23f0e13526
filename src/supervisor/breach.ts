import { isDeepStrictEqual } from 'node:util';
import type { HookEvent } from '../claude/hook-events.ts';
import { judgeCall } from '../judge/judge.ts';
import { standingOf, toolCallOf } from './guard.ts';
import type { OpenCall } from './open-calls.ts';
import type { Session } from './session.ts';

/** Looks at a call that has run. One that we denied, or would have, halts the project. */
export function checkForBreach(session: Session, event: HookEvent): void {
  const open = session.calls.get(event.tool_use_id);
  const call = toolCallOf(event);
  if (open && !open.wasDenied && (!open.judged || isDeepStrictEqual(open.input, call.input))) return;

  // The user's own hooks may rewrite a call, so what really ran is judged again.
  const { step, context } = standingOf(session, event.agent_id);
  const ruling = judgeCall(call, open?.judged?.context ?? context);
  if (ruling.mayWrite) {
    const writing = {
      step: step?.id ?? '',
      knownWrites: ruling.writes,
      isShell: false,
      mayWrite: (): boolean => true,
      startedAt: Date.now(),
      isOver: false,
    };
    session.writes.begin(writing);
    void session.writes.end(writing);
  }
  if (!open?.wasDenied && (ruling.verdict === 'allow' || isSameMatter(open, ruling.verdict, ruling.reason))) return;
  const how = open?.wasDenied ? 'ran although steplamp denied it' : 'ran in a form that steplamp would have denied';
  session.halts.halt(
    'steplamp',
    `Breach: ${call.tool} ${ruling.action.slice(0, 200)} ${how}. A mod or hook may override steplamp; see steplamp doctor.`,
  );
}

/** The rewrite raises the very objection that was reviewed and let through. */
function isSameMatter(open: OpenCall | undefined, verdict: string, reason: string): boolean {
  return open?.judged?.ruling.verdict === verdict && open.judged.ruling.reason === reason;
}
