import type { Session } from '../state/session.ts';
import type { ScreenState } from '../state/state.ts';
import { isSplit, Scroller } from '../viewer/scroller.ts';

/** Ticks the file at the cursor off and goes to the next unread one, or takes the tick back. */
export function toggleRead(session: Session): void {
  const { viewer, readFiles, view } = session.state;
  if (!viewer) return;
  const { source, cursor } = new Scroller(viewer, session.state);
  const sections = source.sections ?? [];
  const here = sections.findLast(({ entry }) => entry <= cursor.entry);
  if (!here?.patch) return;
  const run = view.run?.id ?? '';
  const marks = new Map(readFiles.get(run));
  if (here.isRead) marks.delete(here.name);
  else marks.set(here.name, here.patch());
  const unread = sections.filter((each) => !each.isRead && each !== here);
  const next = here.isRead ? here : (unread.find(({ entry }) => entry > here.entry) ?? unread[0]);
  rearrange(session, { readFiles: new Map(readFiles).set(run, marks) }, (next ?? here).name);
  if (!next) session.update({ notice: { text: 'You have read every file.', tone: 'done' } });
}

export function forgetRead(session: Session): void {
  const readFiles = new Map(session.state.readFiles);
  readFiles.delete(session.state.view.run?.id ?? '');
  rearrange(session, { readFiles });
}

export function toggleSplit(session: Session): void {
  rearrange(session, { wantsSplit: !isSplit(session.state) });
}

/** Changes how the diff is laid out, and goes to a file: by default, to the same line as before. */
function rearrange(session: Session, change: Partial<ScreenState>, file?: string): void {
  const { viewer } = session.state;
  if (!viewer) return;
  const before = new Scroller(viewer, session.state);
  const name = file ?? before.source.sections?.findLast(({ entry }) => entry <= before.cursor.entry)?.name;
  const place = file === undefined ? before.source.quote?.(before.cursor.entry)?.place : undefined;
  const after = new Scroller(viewer, { ...session.state, ...change });
  const { sections = [], length, quote } = after.source;
  const index = sections.findIndex((section) => section.name === name);
  const start = sections[index]?.entry ?? 0;
  let entry = place ? (sections[index + 1]?.entry ?? length) - 1 : start;
  while (entry > start && quote?.(entry)?.place !== place) entry--;
  const cursor = { entry, row: 0 };
  const top = after.step(cursor, entry === start ? 0 : -Math.floor(after.height / 3));
  session.update({ ...change, viewer: { ...viewer, cursor, top } });
}
