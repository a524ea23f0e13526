import { selectedItem } from '../sidebar/contents.ts';
import type { Session } from '../state/session.ts';
import { span } from '../text/line.ts';
import { act } from './act.ts';
import { ask, offer } from './dialogs.ts';

export function tell(session: Session): void {
  const about = 'Every worker gets it, now and in later steps. It outranks the plan, but does not widen the scope.';
  ask(session, { title: 'Tell the workers', about, verb: 'tell', required: 'Say what they should know.' }, (text) =>
    act(session, { kind: 'tell', text }, 'Sending'),
  );
}

/** Offers the instructions, the newest first, with the selected one chosen. */
export function withdraw(session: Session): void {
  const instructions = session.state.view.run?.instructions?.toReversed() ?? [];
  const selected = instructions.findIndex(({ id }) => id === selectedItem(session.state)?.instruction);
  const options = instructions.map(({ id, text }) => ({
    label: [span(text.slice(0, 500).replace(/\s+/g, ' '))],
    about: text,
    choose: () => void act(session, { kind: 'withdraw', id }, 'Withdrawing'),
  }));
  offer(session, 'Withdraw which instruction?', options, { index: Math.max(0, selected) });
}
