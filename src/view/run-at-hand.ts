import type { Store } from '../store/store.ts';

/** The foreground run or, with none there, the one that finished last in this checkout. */
export function runAtHand(store: Store, name?: string): string {
  if (name !== undefined || store.state().foreground !== undefined) return store.requireRun(name);
  const finished = store.runIds().flatMap((id) => {
    try {
      const run = store.readRun(id);
      return run.ended === 'completed' ? { run, isHere: store.storeOfRun(id) === store } : [];
    } catch {
      // A damaged run is skipped, so that the others are still found. `steplamp list` shows its error.
      return [];
    }
  });
  finished.sort((a, b) => Number(b.isHere) - Number(a.isHere) || b.run.updatedAt - a.run.updatedAt);
  return finished[0]?.run.id ?? store.requireRun();
}
