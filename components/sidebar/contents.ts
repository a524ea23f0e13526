import type { Rect } from '../../src/terminal/host.ts';
import { cardOf } from '../cards/card.ts';
import { INDENT } from '../cards/evidence.ts';
import { hintLine } from '../keys/hints.ts';
import { regionsOf } from '../state/regions.ts';
import { hasKeys, type ScreenState } from '../state/state.ts';
import { wrap } from '../text/layout.ts';
import { ACCENT, BLANK, type Paragraph, paragraphs, span } from '../text/line.ts';
import { fitCard } from './card-rows.ts';
import { headerRows } from './header.ts';
import { judgeSection } from './judge.ts';
import { runSections } from './run-sections.ts';
import { runsSection } from './runs.ts';
import { GAP, type Item, itemsIn, type Row, rowsOf, stackSections } from './section.ts';

export interface SidebarContents {
  /** What is on screen, top to bottom. */
  rows: Row[];
  /** All that can be selected, on screen or not. */
  items: Item[];
  hidesTerms: boolean;
}

/** The border and the cell on each side of the text. */
const SIDEBAR_MARGINS = 3;
/** How much of the sidebar the list of runs may take. */
const LIST_SHARE = 0.3;
/** From this height, the list of runs stays open above a card. */
const ROOM_FOR_BOTH = 45;

const built = new WeakMap<ScreenState, SidebarContents>();

export function sidebarOf(state: ScreenState): SidebarContents {
  const contents = built.get(state) ?? build(state, { ...state.layout.sidebar, height: regionsOf(state).stage.height });
  built.set(state, contents);
  return contents;
}

export function selectedItem(state: ScreenState): Item | undefined {
  return state.selected === undefined ? undefined : sidebarOf(state).items.find(({ id }) => id === state.selected);
}

function build(state: ScreenState, { width: outer, height }: Rect): SidebarContents {
  const { view, selected } = state;
  const width = Math.max(1, outer - SIDEBAR_MARGINS);
  const runs = runsSection(state, width);
  // A card needs the room, so the list shrinks to its heading unless the person is in it.
  const isInList = runs !== undefined && itemsIn(runs).some(({ id }) => id === selected);
  const listHeight =
    cardOf(view, state.now, false) && !isInList && height < ROOM_FOR_BOTH
      ? 1
      : Math.max(4, Math.floor(height * LIST_SHARE));
  const list = runs ? [...stackSections([runs], width, listHeight, selected).filter((row) => row !== GAP), GAP] : [];
  const header = [...list, ...headerRows(state, width)];
  const sections = view.run ? runSections(view.run, state, width) : [];
  const judge = judgeSection(view, width);
  if (judge) sections.push(judge);

  const card = fitCard(state, width, height - header.length - 1);
  const cardRows = rowsOf(card?.lines ?? [], { id: 'card', page: { kind: 'card' } });
  const welcome =
    view.run || card || view.progress ? [] : rowsOf(welcomeOf(state).flatMap((paragraph) => wrap(paragraph, width)));
  const top = [...header, ...(card ? [GAP, ...cardRows] : welcome)];
  const below = sections.flatMap(itemsIn);
  // A card that fills the sidebar folds to its title while the person looks through what is under it.
  const isCrowded = card !== undefined && height - top.length < 5 && below.some(({ id }) => id === selected);
  const shown = isCrowded ? [...header, ...cardRows.slice(0, 1)] : top;
  const stack = stackSections(sections, width, height - shown.length - 1, selected);

  const items = new Map(
    [...(runs ? itemsIn(runs) : []), ...top.flatMap(({ item }) => item ?? []), ...below].map((item) => [item.id, item]),
  );
  return {
    rows: [...shown, ...(stack[0] === GAP ? [] : [GAP]), ...stack].slice(0, height),
    items: [...items.values()],
    hidesTerms: card !== undefined && (card.hidesTerms || isCrowded || top.length > height),
  };
}

function welcomeOf(state: ScreenState): Paragraph[] {
  const { view, keyLabels } = state;
  const key = (name: string, label: string): Paragraph => ({
    lead: [INDENT],
    line: hintLine({ key: hasKeys(state) ? name : `${keyLabels.focus} ${name}`, label }),
  });
  const isGuarded = view.guard === 'guarded' || view.guard === 'starting';
  return [
    BLANK,
    ...paragraphs('No run yet', ['bold']),
    ...paragraphs('A run has a scope that you approve, and steps that end on proof.', ['dim']),
    BLANK,
    ...(isGuarded ? [key('n', 'start a run')] : []),
    key('s', 'pick an earlier run'),
    key('?', 'all keys'),
    BLANK,
    ...paragraphs(isGuarded ? 'Or ask Claude for one, or in a shell:' : 'To start one, in a shell:', ['dim']),
    ...paragraphs('steplamp run "your task"', [ACCENT], span('  ')),
  ];
}
