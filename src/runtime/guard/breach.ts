import { isDeepStrictEqual } from 'node:util';
import type { Call } from '../../agents/agent.ts';
import { clip } from '../../engine/text.ts';
import { judgeCall } from '../../judge/judge.ts';
import type { Worker } from '../workers/worker.ts';
import { isSameRuling } from './call-rules.ts';

/**
 * Checks a call after it has run. If steplamp denied it, or would have, something overrode the hook: the project halts.
 */
export function checkForBreach(worker: Worker, call: Call): void {
  const { calls, halts } = worker.shared;
  const open = calls.get(call.id);
  if (open && !open.wasDenied && (!open.judged || isDeepStrictEqual(open.call.input, call.input))) return;

  // The user's own hooks may rewrite a call, so what really ran is judged again.
  const { step, context } = worker.situation();
  const ruling = judgeCall(call, open?.judged?.context ?? context);
  if (ruling.mayWrite) void worker.driven()?.writes.begin({ step, knownWrites: ruling.writes, isShell: false })();
  const passes = ruling.verdict === 'allow' || (open?.judged && isSameRuling(open.judged.ruling, ruling));
  if (passes && !open?.wasDenied) return;
  const how = open?.wasDenied ? 'ran although steplamp denied it' : 'ran in a form that steplamp would have denied';
  halts.halt(
    'steplamp',
    `Breach: ${call.tool} ${clip(ruling.action, 200)} ${how}. A mod or hook may override steplamp; see steplamp doctor.`,
  );
}
