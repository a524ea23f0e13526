import { CODE_POINT, IS_CLUSTER, IS_DECORATED, Row, SPACE, WIDTH_SHIFT, WORDS } from './cells.ts';
import { Pen } from './pen.ts';

const UNKNOWN = -1;
/** Below these lengths, writing the cells takes fewer bytes than a sequence would. */
const SHORTEST_ERASE = 8;
const SHORTEST_JUMP = 4;

/** Remembers what the outer terminal shows, and collects the bytes that turn it into something else. */
export class Painter {
  private readonly shown: Row[];
  private readonly pen = new Pen();
  private x = UNKNOWN;
  private y = UNKNOWN;
  private output = '';

  /** Assumes nothing about the screen, so the first frame covers every cell and needs no clear. */
  constructor(columns: number, rows: number) {
    this.shown = Array.from({ length: rows }, () => new Row(columns));
    for (const row of this.shown) row.cells.fill(UNKNOWN);
  }

  /** `row` may be narrower than the screen, and the rest is then left as it is. */
  paintRow(y: number, row: Row): void {
    const shown = this.shown[y] as Row;
    const want = row.cells;
    const have = shown.cells;
    let distrustUntil = 0;
    for (let at = 0; at < want.length; at += WORDS) {
      const content = want[at] as number;
      const bg = want[at + 2] as number;
      const isSame = content === have[at] && bg === have[at + 2] && want[at + 1] === have[at + 1];
      if (content === 0 || (isSame && at >= distrustUntil && !(content & IS_CLUSTER || bg & IS_DECORATED))) continue;
      const x = at / WORDS;
      if (isSame && at >= distrustUntil && hasSameExtra(row, shown, x)) continue;

      this.approach(row, x, y);
      const blanks = blanksFrom(want, at);
      if (blanks >= SHORTEST_ERASE) {
        this.output += `${this.pen.change(0, 0)}\x1b[${blanks}X`;
        at += (blanks - 1) * WORDS;
        continue;
      }
      this.put(row, x);
      // A terminal that cannot join an emoji sequence spills it over the cells that follow.
      if (content & IS_CLUSTER) distrustUntil = at + WORDS * 2 * (row.extras[x]?.cluster.length ?? 0);
    }
    have.set(want);
    if (row.extras.length > 0 || shown.extras.length > 0) shown.extras = row.extras.slice();
  }

  moveTo(x: number, y: number): void {
    if (y === this.y && x === this.x) return;
    if (y !== this.y) this.output += x === 0 && y === this.y + 1 && y > 0 ? '\r\n' : `\x1b[${y + 1};${x + 1}H`;
    else if (x === 0) this.output += '\r';
    else this.output += this.x !== UNKNOWN && x > this.x ? `\x1b[${x - this.x}C` : `\x1b[${x + 1}G`;
    this.x = x;
    this.y = y;
  }

  /** Everything painted since the last call. It leaves the terminal in its default style. */
  take(): string {
    const output = this.output + this.pen.change(0, 0);
    this.output = '';
    return output;
  }

  /** Gets the cursor to a cell, by writing a few unchanged ones again where that is shorter than a move. */
  private approach(row: Row, x: number, y: number): void {
    if (y === this.y && this.x !== UNKNOWN && x - this.x < SHORTEST_JUMP) {
      while (this.x < x && this.isInPenStyle(row.cells, this.x * WORDS)) this.put(row, this.x);
    }
    this.moveTo(x, y);
  }

  private isInPenStyle(cells: Int32Array, at: number): boolean {
    const content = cells[at] as number;
    const isAscii = content >= SPACE && content < SPACE + 0x5f;
    return isAscii && cells[at + 1] === this.pen.fg && cells[at + 2] === this.pen.bg && !(this.pen.bg & IS_DECORATED);
  }

  private put(row: Row, x: number): void {
    const { cells } = row;
    const content = cells[x * WORDS] as number;
    const fg = cells[x * WORDS + 1] as number;
    const bg = cells[x * WORDS + 2] as number;
    const { pen } = this;
    if (fg !== pen.fg || bg !== pen.bg || bg & IS_DECORATED) this.output += pen.change(fg, bg, row.extras[x]);

    const code = content & CODE_POINT;
    const width = content >> WIDTH_SHIFT;
    if (isAgreedOn(code)) {
      this.output += String.fromCharCode(code);
      this.x = x + width < row.width ? x + width : UNKNOWN;
      return;
    }
    // Terminals disagree on the width of other characters. So erase the cells first, and position the cursor
    // afterwards.
    const text = content & IS_CLUSTER ? row.extras[x]?.cluster : String.fromCodePoint(code);
    this.output += `\x1b[${width}X${text}`;
    this.x = UNKNOWN;
  }
}

/** Latin, Greek, Cyrillic, box drawing and Han. */
function isAgreedOn(code: number): boolean {
  if (code < 0x300) return code >= 0x20 && code !== 0xad;
  return (code >= 0x370 && code < 0x483) || (code >= 0x2500 && code < 0x25a0) || (code >= 0x4e00 && code < 0x9fa6);
}

function blanksFrom(cells: Int32Array, start: number): number {
  let at = start;
  while (at < cells.length && cells[at] === SPACE && cells[at + 1] === 0 && cells[at + 2] === 0) at += WORDS;
  return (at - start) / WORDS;
}

function hasSameExtra(row: Row, other: Row, x: number): boolean {
  const [a, b] = [row.extras[x], other.extras[x]];
  return a?.cluster === b?.cluster && a?.underline === b?.underline && a?.link === b?.link;
}
