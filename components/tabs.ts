import type { PaneId, TabState } from '../src/terminal/host.ts';
import { belongsTo } from './state/needs.ts';
import type { ScreenState } from './state/state.ts';
import { fit, widthOf } from './text/layout.ts';
import { ACCENT, type Line, span, textOf } from './text/line.ts';
import { needsPerson, tabLook } from './text/looks.ts';

interface Piece {
  line: Line;
  /** What a click on it shows. */
  id?: PaneId;
}

const LONGEST_LABEL = 24;
const SHORTEST_LABEL = 8;
/** For the count of tabs that are out of sight at each end. */
const OVERFLOW_WIDTH = 6;

/** The tabs of the run on screen. */
export function tabsOf({ tabs, shownPane, view }: ScreenState): TabState[] {
  return tabs.filter((tab) => belongsTo(tab, view) || tab.id === shownPane);
}

export function tabLine(state: ScreenState, width: number): Line {
  return piecesOf(state, width).flatMap(({ line }) => line);
}

export function tabAt(state: ScreenState, width: number, x: number): PaneId | undefined {
  let end = 0;
  return piecesOf(state, width).find(({ line }) => {
    end += widthOf(line);
    return x < end;
  })?.id;
}

/** Labels are shortened first. If that is not enough, the tabs around the shown one stay and the rest are counted. */
function piecesOf(state: ScreenState, width: number): Piece[] {
  const tabs = tabsOf(state);
  const widthOfAll = (some: Piece[]): number => widthOf(some.flatMap(({ line }) => line));
  let pieces: Piece[] = [];
  for (let longest = LONGEST_LABEL; longest >= SHORTEST_LABEL; longest -= 4) {
    pieces = tabs.map((tab, index) => pieceOf(tab, index, tab.id === state.shownPane, longest));
    if (widthOfAll(pieces) <= width) return pieces;
  }
  const fits = (from: number, to: number): boolean => widthOfAll(pieces.slice(from, to)) <= width - 2 * OVERFLOW_WIDTH;
  let from = Math.max(
    0,
    tabs.findIndex(({ id }) => id === state.shownPane),
  );
  let to = from + 1;
  while (to < tabs.length && fits(from, to + 1)) to++;
  while (from > 0 && fits(from - 1, to)) from--;
  return [...countOf(tabs.slice(0, from).reverse(), '‹'), ...pieces.slice(from, to), ...countOf(tabs.slice(to), '›')];
}

function pieceOf(tab: TabState, index: number, isShown: boolean, longest: number): Piece {
  const { glyph, word, style } = tabLook(tab);
  const label = textOf(fit([span(tab.label)], isShown ? LONGEST_LABEL : longest));
  const number = index < 9 ? ` ${index + 1}` : '';
  const edge = span('│', 'dim');
  if (needsPerson(tab) && !isShown) {
    return { id: tab.id, line: [span(`${number} ${glyph} ${label} ${word} `, style, 'bold'), edge] };
  }
  const line = isShown
    ? [span(`${number} ${glyph} ${label} `, ACCENT, 'inverse', 'bold')]
    : [span(number, 'dim'), span(` ${glyph} `, style), span(`${label} `)];
  return { id: tab.id, line: [...line, edge] };
}

/** `hidden` has the nearest first. */
function countOf(hidden: TabState[], arrow: string): Piece[] {
  const needy = hidden.find(needsPerson);
  const target = needy ?? hidden[0];
  if (!target) return [];
  const text = ` ${arrow}${hidden.length}${needy ? tabLook(needy).glyph : ''} `;
  return [{ id: target.id, line: [span(text, needy ? 'yellow' : 'dim')] }];
}
