import { useEffect } from 'react';
import { dispatch } from '../components/keys/dispatch.ts';
import type { Session } from '../components/state/session.ts';
import { isFrozen } from '../components/state/state.ts';
import { messageOf } from '../src/engine/errors.ts';
import type { Focus } from '../src/terminal/host.ts';

/** Takes the terminal's size, focus and input. */
export function useHost(session: Session): void {
  useEffect(() => {
    const { host } = session;
    // The host has no way to remove a listener.
    let isMounted = true;
    const guarded =
      <Args extends unknown[]>(listener: (...args: Args) => void) =>
      (...args: Args): void => {
        try {
          if (isMounted) listener(...args);
        } catch (error) {
          // This thread also serves Claude's hooks, and must outlive a fault in the screen.
          session.update({ failure: { of: 'input', text: messageOf(error) } });
        }
      };
    host.on(
      'layout',
      guarded((layout) => session.update({ layout })),
    );
    host.on(
      'input',
      guarded((input) => dispatch(session, input)),
    );
    host.on(
      'focus',
      guarded((focus) => followFocus(session, focus)),
    );
    host.on(
      'halt',
      guarded(() => {
        session.haltedHere = true;
        session.guard.disturb();
      }),
    );
    return () => {
      isMounted = false;
    };
  }, [session]);
}

function followFocus(session: Session, focus: Focus): void {
  if (focus === session.state.focus) return;
  session.takeFocus(focus);
  if (focus === 'pane') return;
  // A halt moves the focus too, in the midst of typing.
  if (!isFrozen(session.controller.view())) session.guard.arrive();
  session.controller
    .act({ kind: 'refresh' })
    .catch((error: unknown) => session.update({ failure: { of: 'refresh', text: messageOf(error) } }));
}
