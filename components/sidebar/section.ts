import type { ArtifactView, StepView } from '../../src/view/model.ts';
import type { Page } from '../state/state.ts';
import { clamp, spread } from '../text/layout.ts';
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
  /** The file that its diff opens at. */
  file?: string;
}

export interface Row {
  /** Called only for rows on screen, so a thousand steps cost little. */
  draw(): Line;
  item?: Item;
}

export interface Section {
  heading: Row;
  rows: Row[];
  /** The row to keep in sight when not all fit. */
  anchor?: number;
  /** How many rows it takes each time that spare ones are dealt out. */
  appetite?: number;
}

export const GAP: Row = { draw: () => [] };

export function rowsOf(lines: Line[], item?: Item): Row[] {
  return lines.map((line) => ({ draw: () => line, item }));
}

export function heading(title: string, aside: Line, width: number, item?: Item): Row {
  return { draw: () => spread([span(title, 'bold')], aside, width), item };
}

/** Fits sections into a height. Earlier ones come first, but the one that holds the selection always shows. */
export function stackSections(sections: Section[], height: number, selected: string | undefined): Row[] {
  const isSelected = (row: Row): boolean => selected !== undefined && row.item?.id === selected;
  const holder = sections.find((section) => isSelected(section.heading) || section.rows.some(isSelected));
  const shares = new Map<Section, number>();
  let spare = height;
  for (const section of holder ? [holder, ...sections.filter((each) => each !== holder)] : sections) {
    const wanted = section === holder ? 3 : (section.appetite ?? 1) * 2 - 2;
    const share = Math.min(section.rows.length, wanted, spare - 2);
    if (share < 0) break;
    shares.set(section, share);
    spare -= share + 2;
  }
  for (let dealt = Infinity; dealt > 0 && spare > 0; ) {
    dealt = 0;
    for (const [section, share] of shares) {
      const more = Math.min(section.appetite ?? 1, section.rows.length - share, spare);
      shares.set(section, share + more);
      spare -= more;
      dealt += more;
    }
  }
  return sections.flatMap((section) => {
    const share = shares.get(section);
    if (share === undefined) return [];
    const chosen = section.rows.findIndex(isSelected);
    return [GAP, section.heading, ...windowOf(section.rows, share, chosen >= 0 ? chosen : (section.anchor ?? 0))];
  });
}

/** The rows around `anchor`, with a count of those left out where there is room for one. */
function windowOf(rows: Row[], height: number, anchor: number): Row[] {
  if (rows.length <= height) return rows;
  const room = height >= 3 ? height - 1 : height;
  const from = clamp(anchor - Math.floor((room - 1) / 3), 0, rows.length - room);
  const shown = rows.slice(from, from + room);
  if (room === height) return shown;
  const count = (hidden: Row[]): number => new Set(hidden.map((row) => row.item?.id ?? row)).size;
  const above = from > 0 ? `↑ ${count(rows.slice(0, from))}  ` : '';
  const below = from + room < rows.length ? `↓ ${count(rows.slice(from + room))}  ` : '';
  return [...shown, ...rowsOf([[span(`  ${`${above}${below}`.trim()} more`, 'dim')]])];
}
