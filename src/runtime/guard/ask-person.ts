import { randomUUID } from 'node:crypto';
import type { Escalation } from '../../engine/project-state.ts';
import type { Checkout } from '../checkout.ts';

/** Holds a call until the person has answered, on this screen or any other. */
export async function askPerson(
  { changes, store }: Checkout,
  shown: Pick<Escalation, 'tool' | 'action' | 'reason' | 'question' | 'opens'>,
  signal: AbortSignal,
): Promise<NonNullable<Escalation['answer']>> {
  const id = randomUUID();
  store.issue('steplamp', { type: 'escalate', escalation: { ...shown, id, supervisor: process.pid } });
  try {
    return await changes.until(() => store.state().escalations.find((each) => each.id === id)?.answer, signal);
  } finally {
    store.issue('steplamp', { type: 'drop-escalation', id });
  }
}
