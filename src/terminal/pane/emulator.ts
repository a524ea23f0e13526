import xterm, { type Terminal } from '@xterm/headless';
import type { Selection } from '../input/selection.ts';
import {
  CODE_POINT,
  COLOUR,
  type Extra,
  INVERSE,
  IS_CLUSTER,
  IS_DECORATED,
  NARROW,
  OVERLINE,
  type Row,
  SPACE,
  STRIKE,
  UNDERLINE,
  WIDTH_SHIFT,
  WORDS,
} from '../paint/cells.ts';
import { writePlainText } from './plain-text.ts';
import { type Core, coreOf, type Line } from './xterm-internals.ts';

// The addon misreads its width table from a pooled Buffer.
const { poolSize } = Buffer;
Buffer.poolSize = 0;
const { UnicodeGraphemesAddon } = (await import('@xterm/addon-unicode-graphemes')).default;
Buffer.poolSize = poolSize;

const BELOW_EVERY_ROW = 1 << 20;
const SHOWS_ON_A_SPACE = INVERSE | UNDERLINE | STRIKE;

/** An xterm.js that parses at once, tells which rows have changed, and hands them over as cells. */
export class Emulator {
  readonly term: Terminal;
  selection: Selection | undefined;
  private readonly core: Core;
  private shownBuffer: unknown;
  /** The rows that have changed since `markClean`. */
  dirtyTop = 0;
  dirtyBottom = BELOW_EVERY_ROW;

  constructor(columns: number, rows: number, scrollback: number) {
    this.term = new xterm.Terminal({ cols: columns, rows, scrollback, allowProposedApi: true, logLevel: 'off' });
    this.term.loadAddon(new UnicodeGraphemesAddon());
    this.core = coreOf(this.term);
    // The cells keep the link itself. xterm.js would keep a number, and forget its meaning while cells still use it.
    this.core._oscLinkService.registerLink = ({ id, uri }) => `${id ? `id=${id}` : ''};${uri}`;
    this.core._oscLinkService.addLineToLink = () => {};
    this.term.parser.registerCsiHandler({ final: 'J' }, ([how]) => how === 1 && this.eraseAbove());
  }

  get modes(): Core['coreService']['decPrivateModes'] {
    return this.core.coreService.decPrivateModes;
  }

  get mouse(): Core['coreMouseService'] {
    return this.core.coreMouseService;
  }

  /** How many lines the view is above the newest output. */
  get scrolledBy(): number {
    const { ybase, ydisp } = this.core._bufferService.buffer;
    return ybase - ydisp;
  }

  get cursor(): { x: number; y: number; isVisible: boolean } {
    const { buffer, cols } = this.core._bufferService;
    const isVisible = !this.core.coreService.isCursorHidden;
    return { x: Math.min(buffer.x, cols - 1), y: buffer.y + this.scrolledBy, isVisible };
  }

  write(data: string): void {
    const { _inputHandler: handler, _bufferService: service } = this.core;
    for (let at = 0; at < data.length; ) {
      handler._dirtyRowTracker.clearRange();
      at = writePlainText(this.core, data, at);
      this.noteDirtyRows();
      if (at === data.length) break;
      const lineEnd = data.indexOf('\n', at) + 1 || data.length;
      try {
        handler.parse(data.slice(at, lineEnd));
      } catch {
        // A fault in the emulator may cost this line, but never the session.
        handler._parser.reset();
        this.markAllDirty();
      }
      this.noteDirtyRows();
      at = lineEnd;
    }
    if (service.buffer !== this.shownBuffer || this.scrolledBy > 0) this.markAllDirty();
    this.shownBuffer = service.buffer;
  }

  /** Moves the view through the scrollback, where it then stays put while output arrives. */
  scroll(lines: number): void {
    this.term.scrollLines(lines);
    this.markAllDirty();
  }

  markAllDirty(): void {
    this.dirtyTop = 0;
    this.dirtyBottom = BELOW_EVERY_ROW;
  }

  markClean(): void {
    this.dirtyTop = BELOW_EVERY_ROW;
    this.dirtyBottom = -1;
  }

  /** Copies row `y` of the view, in a form where cells that look the same are the same. */
  read(y: number, row: Row): void {
    const { buffer } = this.core._bufferService;
    const line = buffer.lines.get(buffer.ydisp + y);
    const { cells } = row;
    if (!line || line.length < row.width) return;
    cells.set(line.length === row.width ? line._data : line._data.subarray(0, cells.length));
    if (row.extras.length > 0) row.extras = [];
    for (let at = 0; at < cells.length; at += WORDS) {
      const content = cells[at] as number;
      const bg = cells[at + 2] as number;
      if (content >> 21 !== NARROW >> 21 || bg & IS_DECORATED) {
        at = this.readUnusual(line, row, at);
      } else if ((content & CODE_POINT) <= 0x20) {
        cells[at] = SPACE;
        if ((cells[at + 1] as number) & SHOWS_ON_A_SPACE || bg & OVERLINE) continue;
        cells[at + 1] = 0;
        cells[at + 2] = bg & COLOUR;
      }
    }
    this.selection?.highlight(buffer.ydisp + y, row);
  }

  /** Reads a wide, joined or decorated cell, and returns the index of the last cell that it takes up. */
  private readUnusual(line: Line, { cells, extras }: Row, at: number): number {
    const content = cells[at] as number;
    const width = content >> WIDTH_SHIFT;
    const next = at + WORDS;
    const isWhole = width === 1 || (width === 2 && next < cells.length && (cells[next] as number) >> WIDTH_SHIFT === 0);
    if (!isWhole || (content & (CODE_POINT | IS_CLUSTER)) === 0) cells[at] = SPACE;
    else if (content & IS_CLUSTER) cells[at] = (width << WIDTH_SHIFT) | IS_CLUSTER;

    const x = at / WORDS;
    const isDecorated = ((cells[at + 2] as number) & IS_DECORATED) !== 0;
    if (isDecorated || content & IS_CLUSTER) extras[x] = this.extraAt(line, x, isDecorated);
    if ((cells[at] as number) >> WIDTH_SHIFT === 1) return at;
    cells[next] = 0;
    cells[next + 1] = cells[at + 1] as number;
    cells[next + 2] = (cells[at + 2] as number) & ~IS_DECORATED;
    return next;
  }

  private extraAt(line: Line, x: number, isDecorated: boolean): Extra {
    const decoration = isDecorated ? line._extendedAttrs[x] : undefined;
    return {
      cluster: (line._data[x * WORDS] as number) & IS_CLUSTER ? (line._combined[x] ?? '') : '',
      underline: decoration?._ext ?? 0,
      link: decoration?.urlId || '',
    };
  }

  /** xterm.js throws on "erase above" from the very last cell, where it means the same as "erase all". */
  private eraseAbove(): boolean {
    try {
      return this.core._inputHandler.eraseInDisplay({ params: [1] });
    } catch {
      return this.core._inputHandler.eraseInDisplay({ params: [2] });
    }
  }

  private noteDirtyRows(): void {
    const { start, end } = this.core._inputHandler._dirtyRowTracker;
    if (start < this.dirtyTop) this.dirtyTop = start;
    if (end > this.dirtyBottom) this.dirtyBottom = end;
  }
}
