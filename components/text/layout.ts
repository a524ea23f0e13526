import { clip } from '../../src/engine/text.ts';
import { cellsIn, printable, takeCells, withinReach } from './cells.ts';
import { type Line, type Paragraph, type Style, sliceLine, span, textOf } from './line.ts';

/** Text that must be read whole goes through `paragraphs`, whose pieces are shorter than this. */
const LONGEST_WRAPPED = 4000;

/** A printable line of at most `width` cells. An ellipsis shows that it was cut. */
export function fit(line: Line, width: number): Line {
  const safe = line.map((part) => span(printable(withinReach(part.text, width)), ...part.styles));
  const text = textOf(safe);
  if (cellsIn(text) <= width) return safe;
  if (width < 1) return [];
  const kept = sliceLine(safe, 0, takeCells(text, width - 1).length);
  return [...kept, span('…', ...(kept.at(-1)?.styles ?? []))];
}

/** A line's width in cells. Only its first 2,000 characters are measured, which is wider than any terminal. */
export function widthOf(line: Line): number {
  return cellsIn(printable(clip(textOf(line), 2000)));
}

export function pad(line: Line, width: number, ...styles: Style[]): Line {
  const fitted = fit(line, width);
  return [...fitted, span(' '.repeat(Math.max(0, width - widthOf(fitted))), ...styles)];
}

/** Puts `right` against the right edge. It may take two thirds of the width, and whatever `left` leaves. */
export function spread(left: Line, right: Line, width: number): Line {
  const end = fit(right, Math.max(Math.floor((width * 2) / 3), width - widthOf(left) - 1));
  const taken = widthOf(end);
  return taken === 0 ? fit(left, width) : [...pad(left, width - taken - 1), span(' '), ...end];
}

/** Keeps the end of a path, which says most. */
export function shortenPath(path: string, width: number): string {
  const parts = path.slice(-1000).split('/');
  let shown = parts.join('/');
  while (parts.length > 1 && widthOf([span(shown)]) > width) {
    parts.shift();
    shown = `…/${parts.join('/')}`;
  }
  return shown;
}

/** Breaks between words where it can, and drops no character but the space at a break. */
export function wrap({ lead = [], line }: Paragraph, width: number): Line[] {
  const first = fit(lead, Math.floor(width / 2));
  const indent = widthOf(first);
  const room = Math.max(2, width - indent);
  const safe = line.map((part) => span(printable(clip(part.text, LONGEST_WRAPPED)), ...part.styles));
  const text = textOf(safe);
  const rows: Line[] = [];
  let from = 0;
  do {
    const most = takeCells(text.slice(from), room).length || 1;
    const end = from + most;
    const gap = end >= text.length ? -1 : text.slice(from, end + 1).lastIndexOf(' ');
    const breaksAtGap = gap > room / 4;
    const to = breaksAtGap ? from + gap : end;
    rows.push([...(from === 0 ? first : [span(' '.repeat(indent))]), ...sliceLine(safe, from, to)]);
    from = breaksAtGap ? to + 1 : to;
  } while (from < text.length);
  return rows;
}

/** Wraps no more than it needs to fill `most` rows. `whole` counts the paragraphs that fitted entirely. */
export function wrapSome(all: Paragraph[], width: number, most: number): { rows: Line[]; whole: number } {
  const rows: Line[] = [];
  let whole = 0;
  for (const paragraph of all) {
    rows.push(...wrap(paragraph, width));
    if (rows.length > most) break;
    whole++;
  }
  return { rows: rows.slice(0, Math.max(0, most)), whole };
}

/** As `wrapSome`, with an ellipsis where it stops short. */
export function wrapBriefly(all: Paragraph[], width: number, most: number): Line[] {
  const { rows, whole } = wrapSome(all, width, most);
  return whole === all.length ? rows : [...rows.slice(0, -1), fit([...(rows.at(-1) ?? []), span(' …', 'dim')], width)];
}

/** Lays pieces side by side, starting a new row rather than splitting one. */
export function flow(pieces: Line[], width: number): Line[] {
  const rows: Line[] = [];
  for (const piece of pieces) {
    const last = rows.at(-1);
    if (last && widthOf(last) + 2 + widthOf(piece) <= width) last.push(span('  '), ...piece);
    else rows.push([...piece]);
  }
  return rows;
}
