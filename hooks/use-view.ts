import { useEffect } from 'react';
import { openPage } from '../components/actions/viewing.ts';
import type { Session } from '../components/state/session.ts';
import { pendingOf } from '../components/state/state.ts';
import type { View } from '../src/view/model.ts';

const LEAST_GAP_MS = 100;

/** Follows the supervisor: at once after a quiet spell or when a person is needed, else ten times a second. */
export function useView(session: Session): void {
  useEffect(() => {
    const { controller } = session;
    let shownAt = -Infinity;
    const revealed = new Map([[session.state.view.root, session.state.view.reveal?.serial]]);
    let looking: NodeJS.Immediate | undefined;
    let waiting: NodeJS.Timeout | undefined;

    function show(): void {
      clearTimeout(waiting);
      waiting = undefined;
      shownAt = performance.now();
      session.refresh();
      const { reveal, root } = session.state.view;
      if (!reveal || reveal.serial === revealed.get(root)) return;
      revealed.set(root, reveal.serial);
      session.moveFocus('sidebar');
      session.guard.disturb();
      openPage(session, reveal.document);
    }

    function look(): void {
      looking = undefined;
      const wait = shownAt + LEAST_GAP_MS - performance.now();
      if (wait <= 0 || urgencyOf(controller.view()) !== urgencyOf(session.state.view)) show();
      else waiting ??= setTimeout(session.guarded(show), wait);
    }

    // Deferred, so that the hook whose verdict changed the view is answered before anything is drawn.
    const unsubscribe = controller.subscribe(() => {
      looking ??= setImmediate(session.guarded(look));
    });
    return () => {
      unsubscribe();
      clearImmediate(looking);
      clearTimeout(waiting);
    };
  }, [session]);
}

function urgencyOf(view: View): string {
  const pending = [view, ...(view.checkouts ?? [])].map((each) => pendingOf(each)?.id);
  return `${pending} ${view.guard} ${view.problem} ${view.reveal?.serial}`;
}
