import type { Activity } from '../host.ts';

/** What the choice of pane depends on. Times are from one clock, and 0 means never. */
export interface Followed {
  activity: Activity;
  /** When its present turn began. */
  workingSince: number;
  /** When its program ended, or its step did. */
  finishedAt: number;
}

/** How long a finished pane stays up when nobody is working, since the next worker is usually about to start. */
const LINGER_MS = 2000;

/**
 * The pane to show instead of `shown`, and from when. `panes` has the lead first. `chosenAt` is when the person last
 * picked `shown` or sent it a message: only what has happened since then can move them on.
 * A pane with an open dialog is never chosen, since a stray Enter would answer it.
 */
export function paneToFollow<Pane extends Followed>(
  panes: Pane[],
  shown: Pane,
  chosenAt: number,
): { pane: Pane; at: number } | undefined {
  if (!shown.finishedAt && (shown.activity === 'working' || shown.activity === 'blocked')) return undefined;
  const hasFinished = shown.finishedAt > chosenAt;
  const others = panes.filter((pane) => pane !== shown && !pane.finishedAt);
  const working = others.find(
    ({ activity, workingSince }) => activity === 'working' && (hasFinished || workingSince > chosenAt),
  );
  if (working) return { pane: working, at: 0 };
  const resting = hasFinished ? others.find(({ activity }) => activity !== 'blocked') : undefined;
  return resting && { pane: resting, at: shown.finishedAt + LINGER_MS };
}
