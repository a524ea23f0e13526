import { useEffect } from 'react';
import { regionsOf } from '../components/state/regions.ts';
import type { Session } from '../components/state/session.ts';
import type { ScreenState } from '../components/state/state.ts';

const WHILE_PROVING_MS = 1000;
const WHILE_WORKING_MS = 5000;

/** Updates the times on screen, but only while they are visible and something is working. */
export function useClock(session: Session, state: ScreenState): void {
  const { run, halt, activity } = state.view;
  const isShown = run !== undefined && !halt && regionsOf(state).sidebar !== undefined;
  const pace = run?.runningProof ? WHILE_PROVING_MS : activity === 'working' ? WHILE_WORKING_MS : undefined;
  const period = isShown ? pace : undefined;

  useEffect(() => {
    if (period === undefined) return;
    const timer = setInterval(() => session.update({}), period);
    return () => clearInterval(timer);
  }, [session, period]);
}
