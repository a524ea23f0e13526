// The one file that knows xterm.js's private parts. Its public API parses on a timer, reports no dirty rows and hides
// links and the cursor's look; the replay tests hold everything here to an unmodified xterm.js.
import xterm, { type Terminal } from '@xterm/headless';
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
} from './cells.ts';

// The addon misreads its width table from a pooled Buffer.
const { poolSize } = Buffer;
Buffer.poolSize = 0;
const { UnicodeGraphemesAddon } = (await import('@xterm/addon-unicode-graphemes')).default;
Buffer.poolSize = poolSize;

interface Line {
  length: number;
  _data: Uint32Array;
  _combined: Record<number, string>;
  _extendedAttrs: Record<number, { _ext: number; urlId: number } | undefined>;
}

export interface MouseReport {
  col: number;
  row: number;
  button: number;
  action: number;
  shift: boolean;
  alt: boolean;
  ctrl: boolean;
}

interface Core {
  _bufferService: {
    cols: number;
    buffer: { x: number; y: number; ybase: number; ydisp: number; lines: { get(index: number): Line | undefined } };
  };
  _inputHandler: {
    parse(data: string): void;
    print(data: Uint32Array, start: number, end: number): void;
    eraseInDisplay(parameters: { params: number[] }): boolean;
    _curAttrData: { fg: number; bg: number };
    _dirtyRowTracker: { start: number; end: number; markDirty(y: number): void };
    _parser: {
      precedingJoinState: number;
      reset(): void;
      setPrintHandler(handler: Core['_inputHandler']['print']): void;
    };
  };
  _charsetService: { charset: unknown };
  _oscLinkService: { getLinkData(id: number): { id?: string; uri: string } | undefined };
  coreService: {
    isCursorHidden: boolean;
    modes: { insertMode: boolean };
    decPrivateModes: {
      applicationCursorKeys: boolean;
      applicationKeypad: boolean;
      bracketedPasteMode: boolean;
      sendFocus: boolean;
      synchronizedOutput: boolean;
      cursorStyle?: 'block' | 'underline' | 'bar';
      cursorBlink?: boolean;
    };
  };
  coreMouseService: { activeProtocol: string; triggerMouseEvent(report: MouseReport): boolean };
}

/** The grapheme state after a plain character of width 1. */
const AFTER_PLAIN = 2;
const SHOWS_ON_A_SPACE = INVERSE | UNDERLINE | STRIKE;

export class Emulator {
  readonly term: Terminal;
  private readonly core: Core;
  private shownBuffer: unknown;
  /** The rows that have changed since `markClean`. */
  dirtyTop = 0;
  dirtyBottom = Number.MAX_SAFE_INTEGER;

  constructor(columns: number, rows: number, scrollback: number) {
    this.term = new xterm.Terminal({ cols: columns, rows, scrollback, allowProposedApi: true, logLevel: 'off' });
    this.term.loadAddon(new UnicodeGraphemesAddon());
    this.core = (this.term as unknown as { _core: Core })._core;
    this.core._inputHandler._parser.setPrintHandler((data, start, end) => this.print(data, start, end));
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

  /** Parses before it returns. */
  write(data: string): void {
    const { _inputHandler: handler, _bufferService: service } = this.core;
    try {
      handler.parse(data);
    } catch {
      // A fault in the emulator may cost this output, but never the session.
      handler._parser.reset();
      this.markAllDirty();
    }
    this.dirtyTop = Math.min(this.dirtyTop, handler._dirtyRowTracker.start);
    this.dirtyBottom = Math.max(this.dirtyBottom, handler._dirtyRowTracker.end);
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
    this.dirtyBottom = Number.MAX_SAFE_INTEGER;
  }

  markClean(): void {
    this.dirtyTop = Number.MAX_SAFE_INTEGER;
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
    const link = decoration?.urlId ? this.core._oscLinkService.getLinkData(decoration.urlId) : undefined;
    return {
      cluster: (line._data[x * WORDS] as number) & IS_CLUSTER ? (line._combined[x] ?? '') : '',
      underline: decoration?._ext ?? 0,
      link: link ? `${link.id ? `id=${link.id}` : ''};${link.uri}` : '',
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

  /** Puts plain text that fits its line straight into the cells, and leaves anything else to xterm.js. */
  private print(data: Uint32Array, start: number, end: number): void {
    const { _inputHandler: handler, _bufferService: service, _charsetService, coreService } = this.core;
    const { buffer } = service;
    const { fg, bg } = handler._curAttrData;
    const cells = buffer.lines.get(buffer.ybase + buffer.y)?._data;
    const right = buffer.x + end - start;
    let at = buffer.x * WORDS;
    let isPlain =
      right <= service.cols &&
      !(bg & IS_DECORATED) &&
      !_charsetService.charset &&
      !coreService.modes.insertMode &&
      handler._parser.precedingJoinState >> 3 === 0;
    for (let index = start; isPlain && index < end; index++) {
      const code = data[index] as number;
      isPlain = code < 0x7f || (code >= 0x2500 && code < 0x25a0);
    }
    const splitsWide =
      !cells ||
      (at > 0 && (cells[at - WORDS] as number) >> WIDTH_SHIFT === 2) ||
      (right < service.cols && (cells[right * WORDS] as number) >> WIDTH_SHIFT === 0);
    if (!isPlain || splitsWide) {
      handler.print(data, start, end);
      return;
    }
    for (let index = start; index < end; index++) {
      cells[at++] = (data[index] as number) | NARROW;
      cells[at++] = fg;
      cells[at++] = bg;
    }
    buffer.x = right;
    handler._parser.precedingJoinState = AFTER_PLAIN;
    handler._dirtyRowTracker.markDirty(buffer.y);
  }
}
