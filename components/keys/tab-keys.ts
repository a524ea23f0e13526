import type { PaneId } from '../../src/terminal/host.ts';
import { refuse } from '../actions/act.ts';
import { goToNeed, turnRun } from '../actions/switching.ts';
import { nextNeed } from '../state/needs.ts';
import type { Session } from '../state/session.ts';
import { isFrozen, type ScreenState } from '../state/state.ts';
import { tabsOf } from '../tabs.ts';
import { type KeyGroup, unless } from './binding.ts';

function cannotSwitch(state: ScreenState): string | undefined {
  return (
    unless(tabsOf(state).length > 1, 'No worker has a tab here.') ??
    unless(!state.view.halt?.readOnly, 'The other workers are frozen. Release the halt first.')
  );
}

/** Shows a pane, and gives it the keys. */
export function enterPane(session: Session, id: PaneId | undefined): void {
  const reason = cannotSwitch(session.state) ?? unless(id, 'There is no such tab.');
  if (reason || !id) {
    refuse(session, reason ?? '');
    return;
  }
  session.showPane(id);
  if (!isFrozen(session.state.view)) session.moveFocus('pane');
}

function turn(session: Session, by: 1 | -1): void {
  const tabs = tabsOf(session.state);
  const next = tabs.at((tabs.findIndex(({ id }) => id === session.state.shownPane) + by) % tabs.length);
  if (next) session.showPane(next.id);
}

export const TAB_KEYS: KeyGroup = {
  title: 'Workers’ tabs',
  about:
    'With the focus in the sidebar. A click on a tab works from anywhere. The pane follows whoever is working, but never while you type, have a draft or are scrolled back.',
  bindings: [
    {
      keys: ['tab', ']', 'right'],
      does: 'Show the next worker',
      hint: 'next tab',
      disabled: cannotSwitch,
      run: (session) => turn(session, 1),
    },
    {
      keys: ['shift+tab', '[', 'left'],
      does: 'Show the one before',
      disabled: cannotSwitch,
      run: (session) => turn(session, -1),
    },
    {
      keys: [...'123456789'],
      label: '1–9',
      does: 'Go to that tab, ready to type',
      disabled: cannotSwitch,
      run: (session, key) => enterPane(session, tabsOf(session.state)[Number(key) - 1]?.id),
    },
  ],
};

export const RUN_KEYS: KeyGroup = {
  title: 'Several runs',
  about:
    'With the focus in the sidebar. A click on a run in the list shows it. Every other key acts on the run that the footer names, except the halt key, which pauses them all.',
  bindings: [
    {
      keys: ['space'],
      does: 'Go to the next run or worker that needs you',
      hint: (state) => (nextNeed(state) && !state.view.halt ? 'next waiting' : undefined),
      run: goToNeed,
    },
    { keys: ['J'], does: 'Show the next run', hint: 'next run', run: (session) => turnRun(session, 1) },
    { keys: ['K'], does: 'Show the run before', run: (session) => turnRun(session, -1) },
  ],
};
