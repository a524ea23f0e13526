import { allNeeds, checkoutsOf, isShown, nextNeed } from '../state/needs.ts';
import type { Session } from '../state/session.ts';
import { refuse } from './act.ts';

/** Shows another checkout's run, with its panes. False if that cannot be done now. */
export function showCheckout(session: Session, root: string | undefined): boolean {
  const { view } = session.state;
  if (root === undefined || root === view.root) return true;
  if (view.halt?.readOnly) {
    refuse(session, 'The other runs are frozen. Release the halt first.');
    return false;
  }
  session.controller.show(root);
  session.host.showGroup(root);
  session.refresh();
  return true;
}

export function turnRun(session: Session, by: 1 | -1): void {
  const checkouts = checkoutsOf(session.state);
  const at = checkouts.findIndex((view) => isShown(view, session.state));
  showCheckout(session, checkouts.at((at + by) % checkouts.length)?.root);
}

/** Goes to the next thing that waits for the person, and puts the keys where it is answered. */
export function goToNeed(session: Session): void {
  session.refresh();
  const { state } = session;
  const [first] = allNeeds(state);
  // A card in this run comes first, unless the person is already at it.
  const need = state.focus === 'pane' ? first : (nextNeed(state) ?? first);
  if (state.view.halt) refuse(session, 'Release the halt first.');
  else if (!need) refuse(session, 'Nothing else needs you.');
  else {
    showCheckout(session, need.view.root);
    if (need.pane) session.showPane(need.pane);
    session.moveFocus(need.pane ? 'pane' : 'sidebar');
  }
}
