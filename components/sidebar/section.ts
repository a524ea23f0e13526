import { clamp } from '../../src/terminal/layout.ts';
import type { ArtifactView, StepView } from '../../src/view/model.ts';
import type { Page } from '../state/state.ts';
import { fit, widthOf } from '../text/layout.ts';
import { type Line, span } from '../text/line.ts';

/** Something in the sidebar that can be selected. */
export interface Item {
  id: string;
  /** What Enter opens. A task has none: it unfolds. */
  page?: Page;
  task?: string;
  step?: StepView;
  artifact?: ArtifactView;
  agent?: string;
  instruction?: string;
  /** The root of the checkout that Enter switches to. */
  checkout?: string;
  /** The file that its diff opens at. */
  file?: string;
}

export interface Row {
  /** Called only for rows on screen, so a thousand steps cost little. */
  draw(): Line;
  item?: Item;
}

export interface Section {
  title: string;
  aside: Line;
  /** What its heading selects. */
  item?: Item;
  rows: Row[];
  /** The row to keep in sight when not all fit. */
  anchor?: number;
  /** How many rows this section takes in each round of sharing out spare rows. The default is 1. */
  rowsPerTurn?: number;
}

export const GAP: Row = { draw: () => [] };

export function rowsOf(lines: Line[], item?: Item): Row[] {
  return lines.map((line) => ({ draw: () => line, item }));
}

export function itemsIn({ item, rows }: Section): Item[] {
  return [item, ...rows.map((row) => row.item)].filter((each) => each !== undefined);
}

const ROOMY = 36;

/** Fits sections into a space. Earlier ones come first, but the one that holds the selection always shows. */
export function stackSections(sections: Section[], width: number, height: number, selected?: string): Row[] {
  const holder = sections.find((section) => itemsIn(section).some(({ id }) => id === selected));
  const wanted = sections.reduce((sum, { rows }) => sum + rows.length + 2, 0);
  const gap = wanted <= height || height >= ROOMY ? [GAP] : [];
  const shares = deal(holder ? [holder, ...sections.filter((each) => each !== holder)] : sections, height, gap.length);
  return sections.flatMap((section) => {
    const share = shares.get(section);
    if (share === undefined) return [];
    const { rows, anchor = 0, item } = section;
    const chosen = section === holder ? rows.findIndex((row) => row.item?.id === selected) : -1;
    const from = clamp((chosen < 0 ? anchor : chosen) - Math.floor((share - 1) / 3), 0, rows.length - share);
    const hidden = share === 0 ? '' : countHidden(rows, from, from + share);
    return [...gap, { item, draw: () => headingOf(section, hidden, width) }, ...rows.slice(from, from + share)];
  });
}

/**
 * Gives the first section a few rows and every section its heading, and then shares out the remaining rows in turns.
 */
function deal(sections: Section[], height: number, gap: number): Map<Section, number> {
  const shares = new Map<Section, number>();
  let spare = height;
  for (const section of sections) {
    const share = Math.min(shares.size === 0 ? 3 : 0, section.rows.length, spare - 1 - gap);
    if (share < 0) break;
    shares.set(section, share);
    spare -= share + 1 + gap;
  }
  for (let before = Infinity; spare > 0 && spare < before; ) {
    before = spare;
    for (const [section, share] of shares) {
      const more = Math.min(section.rowsPerTurn ?? 1, section.rows.length - share, spare);
      shares.set(section, share + more);
      spare -= more;
    }
  }
  return shares;
}

function countHidden(rows: Row[], from: number, to: number): string {
  const shown = new Set(rows.slice(from, to).map((row) => row.item?.id));
  const count = (arrow: string, others: Row[]): string => {
    const { size } = new Set(others.map((row) => row.item?.id).filter((id) => !shown.has(id)));
    return size > 0 ? `${arrow}${size} ` : '';
  };
  return count('↑', rows.slice(0, from)) + count('↓', rows.slice(to));
}

function headingOf({ title, aside }: Section, hidden: string, width: number): Line {
  const end = aside.length > 0 ? fit([span(' '), ...aside], width - title.length) : [];
  const room = width - title.length - widthOf(end);
  const rule = ` ${hidden.length < room ? hidden : ''}`.padEnd(room, '─').slice(0, room);
  return [span(title, 'bold'), span(rule, 'dim'), ...end];
}
