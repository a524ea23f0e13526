import { isDeepStrictEqual } from 'node:util';
import type { HookEvent } from '../../agents/claude/hook-events.ts';
import { judgeCall } from '../../judge/judge.ts';
import type { Session } from '../session/session.ts';
import { isSameMatter } from './hearing.ts';
import { standingOf, toolCallOf } from './standing.ts';

/** Looks at a call that has run. One that we denied, or would have, halts the project. */
export function checkForBreach(session: Session, event: HookEvent): void {
  const { calls, writes } = session;
  const open = calls.get(event.tool_use_id);
  const call = toolCallOf(event);
  if (open && !open.wasDenied && (!open.judged || isDeepStrictEqual(open.input, call.input))) return;

  // The user's own hooks may rewrite a call, so what really ran is judged again.
  const { step, context } = standingOf(session, event.agent_id);
  const ruling = judgeCall(call, open?.judged?.context ?? context);
  if (ruling.mayWrite) void writes.end(writes.begin({ step, knownWrites: ruling.writes, isShell: false }));
  const passes = ruling.verdict === 'allow' || (open?.judged && isSameMatter(open.judged.ruling, ruling));
  if (passes && !open?.wasDenied) return;
  const how = open?.wasDenied ? 'ran although steplamp denied it' : 'ran in a form that steplamp would have denied';
  session.halts.halt(
    'steplamp',
    `Breach: ${call.tool} ${ruling.action.slice(0, 200)} ${how}. A mod or hook may override steplamp; see steplamp doctor.`,
  );
}
