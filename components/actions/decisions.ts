import type { Keyword } from '../../src/engine/keywords.ts';
import { clip, oneLine, plural } from '../../src/engine/text.ts';
import type { Choice, EscalationAnswer, GateView, Intent } from '../../src/view/model.ts';
import { sidebarOf } from '../sidebar/contents.ts';
import type { Session } from '../state/session.ts';
import { type Comment, pendingOf, type ScreenState } from '../state/state.ts';
import { act, refuse } from './act.ts';
import { ask } from './dialogs.ts';
import { openPage } from './viewing.ts';

export function choiceOf({ view }: ScreenState, keyword: Keyword): Choice | undefined {
  return view.run?.gate?.choices.find((choice) => choice.keyword === keyword);
}

export function decide(session: Session, keyword: Keyword, withNote: boolean): void {
  const { view, comments } = session.state;
  const gate = view.run?.gate;
  const choice = choiceOf(session.state, keyword);
  if (!gate || !choice) return;
  if ((keyword === 'APPROVE' || keyword === 'REVERT') && showHiddenTerms(session)) return;
  const send = (text: string): Promise<boolean> => sendDecision(session, gate, keyword, noteOf(text, comments));
  if (!withNote && choice.note === 'optional' && comments.length === 0) return void send('');
  const prompt = choice.note === 'required' ? gate.question : 'Type a note, or press Enter to go on without one.';
  const about = comments.length > 0 ? `Your ${plural(comments.length, 'comment')} will be sent too.` : prompt;
  const required = choice.note === 'required' && comments.length === 0 ? 'Claude needs a note to act on.' : undefined;
  ask(session, { title: `${keyword}: ${choice.label}`, about, verb: 'send', required }, send);
}

export function answerEscalation(session: Session, answer: EscalationAnswer): void {
  const { escalation } = session.state.view;
  if (!escalation) return;
  const send = (note: string): Promise<boolean> =>
    settle(session, { kind: 'answer-escalation', id: escalation.id, answer, note }, 'Answering');
  if (answer === 'deny') ask(session, { title: 'Deny: tell Claude why', about: escalation.action, verb: 'deny' }, send);
  else if (!showHiddenTerms(session)) void send('');
}

/** Decides a gate or ends a halt. Keyboard focus then returns to Claude, unless another question is waiting. */
export async function settle(session: Session, intent: Intent, busy: string): Promise<boolean> {
  const settled = pendingOf(session.state.view)?.id;
  const { root } = session.state.view;
  session.settling = settled;
  const isDone = await act(session, intent, busy);
  if (session.settling === settled) session.settling = undefined;
  const { view, dialog } = session.state;
  if (view.root !== root) return isDone;
  const next = pendingOf(view);
  if (isDone && next && next.id !== settled) session.update({ notice: undefined });
  if (isDone && !dialog && (!next || next.id === settled || view.halt?.readOnly)) session.moveFocus('pane');
  return isDone;
}

async function sendDecision(session: Session, gate: GateView, keyword: Keyword, note: string): Promise<boolean> {
  const intent = { kind: 'decide', gate: gate.id, hash: gate.hash, keyword, note } as const;
  const { root } = session.state.view;
  const isDone = await settle(session, intent, `Sending ${keyword}`);
  if (isDone && session.state.view.root === root) session.update({ comments: [], viewer: undefined });
  return isDone;
}

/** If the sidebar had to cut the card short, opens it in full instead of deciding, and returns true. */
function showHiddenTerms(session: Session): boolean {
  const { state } = session;
  if (session.readInFull === pendingOf(state.view)?.id || !sidebarOf(state).hidesTerms) return false;
  openPage(session, { kind: 'card' });
  session.guard.disturb();
  refuse(session, 'The sidebar was too small to show all of this. Read it, then press the key again.');
  return true;
}

function noteOf(text: string, comments: Comment[]): string {
  const lines = comments.map(({ place, quote, text: remark }) => {
    const quoted = clip(oneLine(quote), 160);
    return `- ${oneLine(place)}${quoted ? ` "${quoted}"` : ''}: ${remark}`;
  });
  return [text, ...(lines.length > 0 ? ['Comments on lines:', ...lines] : [])].filter(Boolean).join('\n');
}
