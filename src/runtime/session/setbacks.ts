import { quoted } from '../../agents/claude/brief.ts';
import type { Run, Step } from '../../engine/run.ts';
import { holdingGate, leadStep } from '../../engine/steps.ts';
import type { RunHandle } from '../runs/run-handle.ts';

/** A step gets a new list of feedback with each failure, so the list stands for that failure. */
const told = new WeakSet<Step['feedback']>();

/** What a failed step's worker must hear, if it is to go on. */
export function setbackOf({ run }: RunHandle, before: Step): string | undefined {
  const now = run.steps.find(({ id }) => id === before.id);
  if (now?.phase !== 'working' || now.feedback === before.feedback || now.feedback.length === 0) return undefined;
  const rounds =
    holdingGate(run, now)?.kind === 'takeover'
      ? 'The person takes over now.'
      : `That was round ${now.failures || now.returns || 1} of ${now.rounds}. Fix the cause, and hand in again.`;
  return `${tell(now)}\n${rounds}`;
}

/** A failure of the lead's step that came while it was not waiting for one, as when a stale proof is run again. */
export function untoldSetback(run: Run): string | undefined {
  const step = leadStep(run);
  const hasFailed = step && step.failures + step.returns > 0 && step.feedback.length > 0;
  return hasFailed && !told.has(step.feedback) ? tell(step) : undefined;
}

function tell({ title, feedback }: Step): string {
  told.add(feedback);
  return `${title} is not finished.\n${quoted(feedback.at(-1) ?? '')}`;
}
