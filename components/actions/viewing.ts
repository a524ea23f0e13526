import { redact } from '../../src/judge/redact.ts';
import type { Session } from '../state/session.ts';
import type { Page, Position, Viewer } from '../state/state.ts';
import { ACCENT, span } from '../text/line.ts';
import { compare, Scroller } from '../viewer/scroller.ts';
import { refuse } from './act.ts';
import { ask, offer } from './dialogs.ts';

/** Rows kept in sight above what is jumped to. */
const LEAD_IN = 2;
const MOST_LISTED = 5000;

export function openPage(session: Session, page: Page, startAt?: string): void {
  const { viewer } = session.state;
  const under = viewer?.page.kind === page.kind ? viewer.under : viewer;
  session.update({ viewer: { page, startAt, under } });
}

export function closeViewer(session: Session): void {
  session.update({ viewer: session.state.viewer?.under });
}

/** Turns a move within the open viewer into an action. */
function inViewer<Args extends unknown[]>(
  move: (scroller: Scroller, session: Session, ...args: Args) => Partial<Viewer> | undefined,
): (session: Session, ...args: Args) => void {
  return (session, ...args) => {
    const { viewer } = session.state;
    const change = viewer && move(new Scroller(viewer, session.state), session, ...args);
    if (change) session.update({ viewer: { ...viewer, ...change } });
  };
}

function place(scroller: Scroller, top: Position, cursor: Position): Partial<Viewer> {
  return { cursor, top: scroller.source.grows && compare(top, scroller.lastTop) >= 0 ? 'end' : top };
}

function jump(scroller: Scroller, entry: number, leadIn: number): Partial<Viewer> {
  const cursor = { entry, row: 0 };
  return { cursor, top: scroller.step(cursor, -leadIn) };
}

function scrolled(scroller: Scroller, rows: number): Partial<Viewer> {
  return place(scroller, scroller.step(scroller.top, rows), scroller.step(scroller.cursor, rows));
}

export const scrollRows = inViewer((scroller, _, rows: number) => scrolled(scroller, rows));

export const scrollPages = inViewer((scroller, _, pages: number) =>
  scrolled(scroller, Math.round(pages * Math.max(1, scroller.height - 1))),
);

export const scrollToEdge = inViewer((scroller, _, edge: 'start' | 'end') => {
  const position = edge === 'end' ? scroller.end : { entry: 0, row: 0 };
  return place(scroller, position, position);
});

/** The cursor goes an entry at a time, except through one so tall that it would skip rows. */
export const moveCursor = inViewer((scroller, _, by: 1 | -1) => {
  const { source, cursor, top, height } = scroller;
  if (!source.quote) return scrolled(scroller, by);
  const rows = scroller.rowsOf(cursor.entry).length;
  const next = scroller.step(cursor, rows > height / 2 ? by : by > 0 ? rows - cursor.row : -1 - cursor.row);
  const highest = scroller.step(next, -LEAD_IN);
  const lowest = scroller.step(next, Math.min(0, 1 + LEAD_IN - height));
  return place(scroller, compare(highest, top) < 0 ? highest : compare(lowest, top) > 0 ? lowest : top, next);
});

export const clickRow = inViewer((scroller, _, row: number) => {
  const cursor = scroller.visible()[row];
  return cursor && place(scroller, scroller.top, cursor);
});

export const jumpSection = inViewer((scroller, session, by: 1 | -1) => {
  const { sections = [] } = scroller.source;
  const here = scroller.cursor.entry;
  const section = by > 0 ? sections.find(({ entry }) => entry > here) : sections.findLast(({ entry }) => entry < here);
  if (!section) refuse(session, by > 0 ? 'This is the last one.' : 'This is the first one.');
  return section && jump(scroller, section.entry, 0);
});

const jumpToEntry = inViewer((scroller, _, entry: number) => jump(scroller, entry, 0));

export const listSections = inViewer(({ source }, session) => {
  const options = (source.sections ?? []).slice(0, MOST_LISTED).map(({ name, entry, isStray, isRead }) => ({
    label: [span(redact(name))],
    aside: [...(isStray ? [span('out of scope ', 'red')] : []), ...(isRead ? [span('✓ read', ACCENT)] : [])],
    choose: () => jumpToEntry(session, entry),
  }));
  offer(session, 'Go to', options);
  return undefined;
});

export const findMatch = inViewer((scroller, session, direction: 1 | -1, skip: number = 1) => {
  const entry = scroller.find(scroller.cursor.entry + direction * skip, direction);
  if (entry === undefined) refuse(session, `No match for “${session.state.viewer?.search}”.`);
  return entry === undefined ? undefined : jump(scroller, entry, LEAD_IN);
});

export function askSearch(session: Session): void {
  ask(session, { title: 'Search', verb: 'find' }, (search) => {
    const { viewer } = session.state;
    if (viewer) session.update({ viewer: { ...viewer, search } });
    if (search) findMatch(session, 1, 0);
    return undefined;
  });
}

export function turnFilter(session: Session, by: number): void {
  const { viewer } = session.state;
  if (viewer?.page.kind !== 'verdicts') return;
  session.update({ viewer: { ...viewer, top: 'end', page: { kind: 'verdicts', filter: viewer.page.filter + by } } });
}

export const askComment = inViewer(({ source, cursor }, session) => {
  const here = source.quote?.(cursor.entry);
  if (!here) return void refuse(session, 'Move to a line of a file first.');
  const earlier = session.state.comments.find(({ place, quote }) => place === here.place && quote === here.quote);
  ask(session, { title: `Comment on ${here.place}`, about: here.quote, verb: 'keep', text: earlier?.text }, (text) => {
    const others = session.state.comments.filter((comment) => comment !== earlier);
    session.update({
      comments: text ? [...others, { ...here, text }] : others,
      notice: {
        text: text ? 'Comment saved. r sends your comments with REVISE.' : 'No comment on this line.',
        tone: 'done',
      },
    });
    return undefined;
  });
  return undefined;
});
