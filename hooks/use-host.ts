import { useEffect } from 'react';
import { goToNeed } from '../components/actions/switching.ts';
import { dispatch } from '../components/keys/dispatch.ts';
import type { Session } from '../components/state/session.ts';
import { isFrozen } from '../components/state/state.ts';
import type { Focus, HostEvents } from '../src/terminal/host.ts';

/** Takes the terminal's size, focus, tabs and input, and tells it whose panes to show. */
export function useHost(session: Session, root: string | undefined): void {
  useEffect(() => {
    session.host.showGroup(root);
  }, [session, root]);

  useEffect(() => {
    const { host } = session;
    // The host has no way to remove a listener.
    let isMounted = true;
    const listen = <Name extends keyof HostEvents>(
      name: Name,
      listener: (...args: HostEvents[Name]) => unknown,
    ): void =>
      host.on(
        name,
        session.guarded((...args) => isMounted && listener(...args)),
      );
    listen('layout', (layout) => session.update({ layout }));
    listen('tabs', (tabs, shownPane) => session.update({ tabs, shownPane }));
    listen('next', () => goToNeed(session));
    listen('input', (input) => dispatch(session, input));
    listen('focus', (focus) => followFocus(session, focus));
    listen('halt', () => {
      session.haltedHere = true;
      session.guard.disturb();
    });
    session.update({ layout: host.layout, tabs: host.tabs, shownPane: host.shown });
    return () => {
      isMounted = false;
    };
  }, [session]);
}

async function followFocus(session: Session, focus: Focus): Promise<void> {
  if (focus === session.state.focus) return;
  session.takeFocus(focus);
  if (focus === 'pane') return;
  // A halt moves the focus too, in the midst of typing.
  if (!isFrozen(session.controller.view())) session.guard.arrive();
  await session.controller.act({ kind: 'refresh' });
}
