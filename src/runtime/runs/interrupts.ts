import { Refusal } from '../../engine/errors.ts';
import type { InterruptAction } from '../../engine/keywords.ts';
import type { Message } from '../../engine/project-state.ts';
import { LEAD, type Run, type Step } from '../../engine/run.ts';
import type { Actor } from '../../engine/stamp.ts';
import { isLive, isOpen, isRoleStep } from '../../engine/steps.ts';
import { clip, listSome, oneLine } from '../../engine/text.ts';
import { workerId } from '../../engine/workers.ts';
import type { Store } from '../../store/store.ts';
import type { RunHandle } from './run-handle.ts';

export interface Interrupt {
  action: InterruptAction;
  reason: string;
  /** A worker's id, task, step or role. Without it, the lead. */
  agent?: string;
}

export function interrupt(
  store: Store,
  handle: RunHandle | undefined,
  actor: Actor,
  { action, reason, agent }: Interrupt,
): Pick<Message, 'id' | 'to'> {
  const step = agent === undefined || agent === LEAD ? undefined : findWorker(handle?.run, agent);
  const to = handle && step ? workerId(handle, step) : LEAD;
  const why = clip(oneLine(reason), 500) || 'no reason given';
  if (action === 'abort' && to === LEAD && actor !== 'person') throw new Refusal('Only a person can abort the lead.');
  const text = action === 'continue' ? `CONTINUE: ${why}` : `INTERRUPT: ${why}\nAction: ${action}`;
  // The step is closed first, or a new worker would be started for it as the old one ends.
  if (action === 'abort' && handle && isLive(handle.run))
    handle.issue(actor, step ? { type: 'abort-step', step: step.id, reason: why } : { type: 'park' });
  const { messages } = store.issue(actor, { type: 'send', to, text, interrupt: action });
  return { id: messages.at(-1)?.id ?? '', to };
}

function findWorker(run: Run | undefined, name: string): Step {
  const open = run?.steps.filter((step) => isRoleStep(step) && isOpen(step) && step.phase !== 'rejected') ?? [];
  const wanted = name.toLowerCase();
  const fitting = open.filter((step) =>
    [run && workerId(run, step), step.id, step.title, step.task, step.worker].some(
      (each) => each?.toLowerCase() === wanted,
    ),
  );
  const [only] = fitting;
  if (only && fitting.length === 1) return only;
  throw new Refusal(
    `"${name}" names ${fitting.length > 1 ? 'several workers' : 'no running worker'}. At work now: ${listSome(open.map(({ id }) => id)) || 'none'}.`,
  );
}
