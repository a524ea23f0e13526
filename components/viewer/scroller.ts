import { clamp } from '../../src/terminal/layout.ts';
import { insideFrame, regionsOf } from '../state/regions.ts';
import type { Position, ScreenState, Viewer } from '../state/state.ts';
import { wrap } from '../text/layout.ts';
import { BLANK, emphasise, type Line, type Paragraph, paragraphs, span, textOf } from '../text/line.ts';
import { sourceOf } from './pages.ts';
import type { Source } from './source.ts';

/** The cursor's column, and a space. */
const GUTTER = 2;
const MOST_MATCHES_MARKED = 50;

/** From this width, each side of a diff has room for about 65 columns of code. */
const SPLIT_FROM = 144;

/** Whether diffs are shown side by side. */
export function isSplit(state: ScreenState): boolean {
  return state.wantsSplit ?? regionsOf(state).stage.width >= SPLIT_FROM;
}

export function compare(one: Position, other: Position): number {
  return one.entry - other.entry || one.row - other.row;
}

/** A viewer's window on its source. It wraps only the entries that it passes over. */
export class Scroller {
  readonly source: Source;
  readonly height: number;
  readonly top: Position;
  readonly cursor: Position;
  /** The top that shows the last row. */
  readonly lastTop: Position;
  readonly #width: number;
  readonly #state: ScreenState;
  readonly #pattern: RegExp | undefined;
  readonly #wrapped = new Map<number, Line[]>();

  constructor(viewer: Viewer, state: ScreenState) {
    const inside = insideFrame(regionsOf(state).stage);
    const source = sourceOf(viewer, state);
    const readFiles = state.readFiles.get(state.view.run?.id ?? '');
    this.source =
      source.arrange?.({ isSplit: isSplit(state), background: state.layout.background, readFiles }) ?? source;
    this.height = Math.max(1, inside.height - 1);
    this.#width = Math.max(1, inside.width - (this.source.quote ? GUTTER : 0));
    this.#state = state;
    this.#pattern = viewer.search ? patternOf(viewer.search) : undefined;
    this.lastTop = this.step(this.end, 1 - this.height);
    const section = viewer.startAt ? this.source.sections?.find(({ name }) => name === viewer.startAt) : undefined;
    const start = { entry: section?.entry ?? 0, row: 0 };
    const top = viewer.top ?? (this.source.grows ? 'end' : start);
    this.top = top === 'end' ? this.lastTop : this.#between(top, { entry: 0, row: 0 }, this.lastTop);
    this.cursor = this.#between(viewer.cursor ?? start, this.top, this.step(this.top, this.height - 1));
  }

  get end(): Position {
    const entry = Math.max(0, this.source.length - 1);
    return { entry, row: this.rowsOf(entry).length - 1 };
  }

  rowsOf(entry: number): Line[] {
    let rows = this.#wrapped.get(entry);
    if (!rows) {
      const mark = (line: Line): Line => this.#markMatches(line);
      const { lead, line } = this.source.paragraph?.(entry, this.#width) ?? BLANK;
      const own = this.source.rows?.(entry, this.#width, mark) ?? wrap({ lead, line: mark(line) }, this.#width);
      rows = [...own, ...this.#commentsOn(entry).flatMap((paragraph) => wrap(paragraph, this.#width))];
      this.#wrapped.set(entry, rows);
    }
    return rows;
  }

  /** The position some rows further on, or back, stopping at either end. */
  step(from: Position, rows: number): Position {
    let { entry } = from;
    let row = from.row + rows;
    while (row < 0 && entry > 0) row += this.rowsOf(--entry).length;
    while (row >= this.rowsOf(entry).length && entry < this.source.length - 1) row -= this.rowsOf(entry++).length;
    return { entry, row: clamp(row, 0, this.rowsOf(entry).length - 1) };
  }

  visible(): Position[] {
    const positions = [this.top];
    for (let at = this.top; positions.length < this.height && compare(at, this.end) < 0; positions.push(at)) {
      at = this.step(at, 1);
    }
    return positions;
  }

  /** The nearest entry that matches the search, going round at the ends. */
  find(from: number, direction: 1 | -1): number | undefined {
    const { length } = this.source;
    for (let passed = 0; this.#pattern && passed < length; passed++) {
      const entry = (from + passed * direction + length) % length;
      if (this.source.text(entry).search(this.#pattern) >= 0) return entry;
    }
    return undefined;
  }

  #between(position: Position, first: Position, last: Position): Position {
    if (compare(position, last) > 0) return last;
    if (compare(position, first) < 0) return first;
    return { entry: position.entry, row: Math.min(position.row, this.rowsOf(position.entry).length - 1) };
  }

  #markMatches(line: Line): Line {
    if (!this.#pattern) return line;
    const matches = [...textOf(line).matchAll(this.#pattern)].slice(0, MOST_MATCHES_MARKED);
    return matches.reduce(
      (marked, { index, 0: found }) => emphasise(marked, index, index + found.length, 'yellow', 'inverse'),
      line,
    );
  }

  #commentsOn(entry: number): Paragraph[] {
    const { comments } = this.#state;
    const here = comments.length > 0 ? this.source.quote?.(entry) : undefined;
    return comments
      .filter(({ place, quote }) => place === here?.place && quote === here.quote)
      .flatMap(({ text }) => paragraphs(text, ['yellow', 'italic'], span('  ✎ ', 'yellow')));
  }
}

/** Literal text. It ignores case unless it has a capital. */
function patternOf(search: string): RegExp {
  return new RegExp(search.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), search === search.toLowerCase() ? 'gi' : 'g');
}
