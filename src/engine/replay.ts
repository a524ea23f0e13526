import type { RunEvent } from './events.ts';
import { reduce } from './reduce.ts';
import type { Run } from './run.ts';
import type { Stamp } from './stamp.ts';

/**
 * Gives a `reduce` for one pass over many events, where only the last state is kept. Copying the list of edits for each
 * new one would take time that grows with the square of their number, so this appends to a list of its own.
 */
export function reducerForReplay(): typeof reduce {
  let own: Run['edits'] | undefined;
  return (run: Run | undefined, event: RunEvent, stamp: Stamp): Run => {
    if (!run || event.type !== 'files-written') {
      // Other events may keep a reference to the list (a rewind saves it for undo), so it must not be mutated
      // afterwards.
      if (event.type !== 'judged') own = undefined;
      return reduce(run, event, stamp);
    }
    const next = reduce({ ...run, edits: [] }, event, stamp);
    own = own === run.edits ? own : [...run.edits];
    own.push(...next.edits);
    next.edits = own;
    return next;
  };
}
