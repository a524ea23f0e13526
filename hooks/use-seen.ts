import { useEffect } from 'react';
import { regionsOf } from '../components/state/regions.ts';
import type { Session } from '../components/state/session.ts';
import { hasKeys, pendingOf, type ScreenState } from '../components/state/state.ts';

/** Records what the person has had the chance to see, since only that may be decided by a key. */
export function useSeen(session: Session, state: ScreenState): void {
  const { id, kind } = pendingOf(state.view) ?? {};
  const isInFull = state.viewer?.page.kind === 'card' && hasKeys(state);
  const isVisible = kind === 'halted' || isInFull || regionsOf(state).sidebar !== undefined;

  useEffect(() => {
    session.guard.show(id, isVisible);
    if (isInFull) session.readInFull = id;
  }, [session, id, isVisible, isInFull]);

  // This card takes the focus by itself, since no Claude has started that the person could be typing to.
  useEffect(() => {
    if (kind === 'contested') session.moveFocus('sidebar');
  }, [session, kind]);
}
