import { Refusal } from '../../engine/errors.ts';
import type { InterruptAction } from '../../engine/keywords.ts';
import type { Message } from '../../engine/project-state.ts';
import { LEAD, type Run } from '../../engine/run.ts';
import type { Actor } from '../../engine/stamp.ts';
import { isLive } from '../../engine/steps.ts';
import { clip, listSome, oneLine } from '../../engine/text.ts';
import { stepOfAgent } from '../../engine/work.ts';
import { redact } from '../../judge/redact.ts';
import type { Store } from '../../store/store.ts';
import type { RunHandle } from './run-handle.ts';

export interface Interrupt {
  action: InterruptAction;
  reason: string;
  /** An agent's id, task, step or role. Without it, the lead. */
  agent?: string;
}

export function interrupt(
  store: Store,
  handle: RunHandle | undefined,
  actor: Actor,
  { action, reason, agent }: Interrupt,
): Pick<Message, 'id' | 'to'> {
  const to = agent === undefined || agent === LEAD ? LEAD : findAgent(handle?.run, agent);
  const why = clip(oneLine(redact(reason)), 500) || 'no reason given';
  if (action === 'abort' && to === LEAD && actor !== 'person') throw new Refusal('Only a person can abort the lead.');
  const text = action === 'continue' ? `CONTINUE: ${why}` : `INTERRUPT: ${why}\nAction: ${action}`;
  store.issue(actor, { type: 'send', to, text, interrupt: action });
  const id = store.state().messages.at(-1)?.id ?? '';
  if (action === 'abort' && handle && isLive(handle.run)) abort(handle, actor, to, why);
  return { id, to };
}

function abort(handle: RunHandle, actor: Actor, to: string, why: string): void {
  const step = stepOfAgent(handle.run, to);
  handle.issue(actor, to === LEAD ? { type: 'park' } : { type: 'abort-agent', agent: to, reason: why });
  // The lead would otherwise wait for the agent to end, and one that is stuck never does.
  if (step && actor === 'person')
    handle.store.issue(actor, { type: 'send', to: LEAD, text: `CONTINUE the run: I aborted ${oneLine(step.title)}.` });
}

function findAgent(run: Run | undefined, name: string): string {
  const running = run?.steps.filter(({ agent }) => agent) ?? [];
  const wanted = name.toLowerCase();
  const fitting = running.filter(({ agent, id, task, worker }) =>
    [agent?.id, id, task, worker].some((each) => each?.toLowerCase() === wanted),
  );
  const [only] = fitting;
  if (only?.agent && fitting.length === 1) return only.agent.id;
  throw new Refusal(
    `"${name}" names ${fitting.length > 1 ? 'several agents' : 'no running agent'}. At work now: ${listSome(running.map(({ id }) => id)) || 'none'}.`,
  );
}
