// A cell is three 32-bit words, laid out as in xterm.js: content, foreground and background.
export const WORDS = 3;

export const CODE_POINT = 0x1fffff;
export const IS_CLUSTER = 0x200000;
export const WIDTH_SHIFT = 22;
export const NARROW = 1 << WIDTH_SHIFT;
export const SPACE = NARROW | 0x20;

/** Two bits for the kind of colour, above 24 for its value. */
export const COLOUR = 0x3ffffff;
export const PALETTE_16 = 1;
export const PALETTE_256 = 2;
export const TRUE_COLOUR = 3;

// Flags of the foreground word.
export const INVERSE = 1 << 26;
export const BOLD = 1 << 27;
export const UNDERLINE = 1 << 28;
export const BLINK = 1 << 29;
export const INVISIBLE = 1 << 30;
export const STRIKE = 1 << 31;

// Flags of the background word.
export const ITALIC = 1 << 26;
export const DIM = 1 << 27;
export const IS_DECORATED = 1 << 28;
export const OVERLINE = 1 << 30;

/** What does not fit in a cell's words. */
export interface Extra {
  /** The text of a cell that holds several code points. */
  cluster: string;
  /** The style and colour of the underline, packed as in xterm.js. */
  underline: number;
  /** The body of an OSC 8 sequence. */
  link: string;
}

/** One row of cells. The second half of a wide character has no content and the colours of the first. */
export class Row {
  readonly cells: Int32Array;
  /** By column. Meaningful only where the cell is a cluster or is decorated. */
  extras: (Extra | undefined)[] = [];

  constructor(readonly width: number) {
    this.cells = new Int32Array(width * WORDS);
    for (let x = 0; x < width; x++) this.cells[x * WORDS] = SPACE;
  }

  /** Lays another row over this one from column `left`. A wide character that is cut in two becomes a space. */
  cover(source: Row, left: number): void {
    const right = Math.min(this.width, left + source.width);
    if (right <= left) return;
    const { cells } = this;
    const count = right - left;
    if (left > 0 && cells[left * WORDS] === 0) cells[(left - 1) * WORDS] = SPACE;
    cells.set(count === source.width ? source.cells : source.cells.subarray(0, count * WORDS), left * WORDS);
    if (count < source.width && source.cells[count * WORDS] === 0) cells[(right - 1) * WORDS] = SPACE;
    if (right < this.width && cells[right * WORDS] === 0) cells[right * WORDS] = SPACE;
    for (let x = 0; x < source.extras.length; x++) this.extras[left + x] = source.extras[x];
  }
}
