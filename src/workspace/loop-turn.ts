import { setImmediate } from 'node:timers/promises';

let latest: Promise<void> = Promise.resolve();

/**
 * Resolves in a turn of the event loop that no other caller gets. Hooks are answered on this thread, and blocking jobs
 * that start together would add up to one long pause.
 */
export function ownTurn(): Promise<void> {
  latest = latest.then(() => setImmediate());
  return latest;
}
