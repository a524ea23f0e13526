import type { ScreenInput } from '../../src/terminal/host.ts';
import { textOfKey } from '../../src/terminal/input/key-names.ts';
import { refuse } from '../actions/act.ts';
import { insertText } from '../actions/dialogs.ts';
import { openPage } from '../actions/viewing.ts';
import type { Session } from '../state/session.ts';
import { hasKeys, isFrozen, pendingOf } from '../state/state.ts';
import { type Binding, keyLabel } from './binding.ts';
import { handleMouse } from './mouse.ts';
import { activeGroups } from './table.ts';

export function dispatch(session: Session, input: ScreenInput): void {
  // A key acts on what is true now, even if the screen is a moment behind.
  session.refresh();
  if (session.state.notice?.tone !== 'busy') session.update({ notice: undefined });
  if (input.kind === 'key') handleKey(session, input.name);
  else if (input.kind === 'paste') handlePaste(session, input.text);
  else handleMouse(session, input);
}

function handlePaste(session: Session, text: string): void {
  if (session.state.dialog) {
    insertText(session, text);
    return;
  }
  session.guard.disturb();
  refuse(session, 'The paste was dropped: nothing here takes text.');
}

function handleKey(session: Session, key: string): void {
  const { state, guard } = session;
  const { dialog, view } = state;
  if (!hasKeys(state)) return;
  const character = textOfKey(key);
  if (character && dialog && (dialog.kind === 'prompt' || dialog.filter !== undefined)) {
    insertText(session, character);
    return;
  }

  const pending = pendingOf(view);
  const binding = bindingFor(session, key);
  // A letter straight after another is probably part of a word, except in a viewer or menu, where letters navigate.
  const isInWord = guard.followsLetter(/^\p{L}$/u.test(key) && !state.viewer && !dialog);
  if (isInWord && binding?.decides) guard.disturb();
  const readiness = pending ? guard.stateFor(pending.id) : 'armed';
  if (!dialog && (!binding || readiness === 'typing')) guard.disturb();
  // During a halt every key waits for a pause, so that text meant for Claude does not open things.
  const isHeld = binding?.decides || (isFrozen(view) && !state.viewer && !dialog);
  if (isHeld && readiness === 'typing') {
    refuse(session, `${keyLabel(key)} was ignored, as you were still typing. Press it again.`);
  } else if (binding?.decides && readiness === 'unseen') {
    openPage(session, { kind: 'card' });
    refuse(session, 'A new question arrived while you were reading. Look at it first.');
  } else if (binding?.decides && session.settling === pending?.id) {
    refuse(session, 'Your answer is already on its way.');
  } else if (binding) {
    const reason = binding.disabled?.(state);
    if (reason) refuse(session, reason);
    else void session.guarded(binding.run)(session, key);
  } else if (!dialog) {
    refuse(session, `${keyLabel(key)} does nothing here. ? lists the keys.`);
  }
}

function bindingFor(session: Session, key: string): Binding | undefined {
  return activeGroups(session.state)
    .flatMap((group) => group.bindings)
    .find(({ keys }) => keys.includes(key));
}
