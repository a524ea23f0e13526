import { COLOUR, IS_DECORATED, NARROW, PALETTE_256, TRUE_COLOUR, WIDTH_SHIFT, WORDS } from '../paint/cells.ts';
import { BEGIN_FRAME, END_FRAME } from './pty-reader.ts';
import type { Core, CsiParameters } from './xterm-internals.ts';

const LINE_FEED = 0x0a;
const RETURN = 0x0d;
const ESCAPE = 0x1b;
/** xterm.js's grapheme state after a narrow character that nothing before it joins. */
const AFTER_PLAIN = 2;
const LARGEST_PARAMETER = 9999;

/**
 * Writes lines of narrow text, colours and cursor moves straight into the cells, in one pass where xterm.js takes three.
 * Returns the index of the first character that is anything else, which is left to xterm.js.
 */
export function writePlainText(core: Core, data: string, start: number): number {
  const { _inputHandler: handler, _bufferService: service } = core;
  const { _parser: parser, _curAttrData: style } = handler;
  const { buffer } = service;
  const isPlain = parser.currentState === 0 && parser.precedingJoinState >> 3 === 0;
  if (!isPlain || core._charsetService.charset || core.coreService.modes.insertMode) return start;

  const end = service.cols * WORDS;
  let cells = buffer.lines.get(buffer.ybase + buffer.y)?._data;
  let at = start;
  while (cells && at < data.length) {
    let code = data.charCodeAt(at);
    if (isNarrow(code)) {
      const { fg, bg } = style;
      const first = buffer.x * WORDS;
      if (bg & IS_DECORATED || (first > 0 && (cells[first - WORDS] as number) >> WIDTH_SHIFT !== 1)) break;
      let cell = first;
      while (cell < end && (cells[cell] as number) >> WIDTH_SHIFT === 1 && isNarrow(code)) {
        cells[cell++] = code | NARROW;
        cells[cell++] = fg;
        cells[cell++] = bg;
        code = ++at < data.length ? data.charCodeAt(at) : 0;
      }
      if (cell === first) break;
      buffer.x = cell / WORDS;
      handler._dirtyRowTracker.markDirty(buffer.y);
      parser.precedingJoinState = AFTER_PLAIN;
      if (cell < end && cells[cell] === 0) {
        // The second half of a wide character whose first half was lost.
        cells[cell] = NARROW;
        cells[cell + 1] = fg;
        cells[cell + 2] = bg;
      }
      continue;
    }
    if (code === RETURN) {
      buffer.x = 0;
      at++;
    } else if (code === LINE_FEED) {
      if (!recycleOldestLine(core)) handler.lineFeed();
      cells = buffer.lines.get(buffer.ybase + buffer.y)?._data;
      at++;
    } else {
      const next = code === ESCAPE ? applySequence(core, data, at) : at;
      if (next === at) break;
      cells = buffer.lines.get(buffer.ybase + buffer.y)?._data;
      at = next;
    }
    parser.precedingJoinState = 0;
  }
  return at;
}

let blankCells = new Uint32Array();

/** A line feed once the scrollback is full, without the events and the garbage that xterm.js makes for each. */
function recycleOldestLine({ _bufferService: { buffer, cols, rows }, _inputHandler: handler }: Core): boolean {
  const isAtBottom = buffer.y === rows - 1 && buffer.scrollBottom === buffer.y && buffer.ydisp === buffer.ybase;
  const scrollsAll = buffer.scrollTop === 0 && buffer.lines.isFull && buffer.lines.length === buffer.ybase + rows;
  if (!isAtBottom || !scrollsAll || buffer.x >= cols || handler._curAttrData.bg & COLOUR) return false;
  if (buffer.lines.get(0)?.length !== cols) return false;
  if (blankCells.length !== cols * WORDS) {
    blankCells = new Uint32Array(cols * WORDS).map((_, index) => (index % WORDS ? 0 : NARROW));
  }
  const line = buffer.lines.recycle();
  line._data.set(blankCells);
  line.isWrapped = false;
  handler._dirtyRowTracker.start = 0;
  handler._dirtyRowTracker.end = rows - 1;
  return true;
}

/** ASCII and box drawing. */
function isNarrow(code: number): boolean {
  return code < 0x7f ? code >= 0x20 : code >= 0x2500 && code < 0x25a0;
}

/** Applies one of the commonest sequences and returns the index after it, or returns `start` for any other. */
function applySequence({ _inputHandler: handler, coreService }: Core, data: string, start: number): number {
  if (start + 2 >= data.length || data.charCodeAt(start + 1) !== 0x5b) return start;
  if (data.charCodeAt(start + 2) === 0x3f) {
    const isBegin = data.startsWith(BEGIN_FRAME, start);
    if (!isBegin && !data.startsWith(END_FRAME, start)) return start;
    coreService.decPrivateModes.synchronizedOutput = isBegin;
    return start + END_FRAME.length;
  }
  const parameters = handler._parser._params;
  parameters.reset();
  for (let at = start + 2, value = 0; at < data.length && value <= LARGEST_PARAMETER; at++) {
    const code = data.charCodeAt(at);
    if (code >= 0x30 && code <= 0x39) {
      value = value * 10 + code - 0x30;
      continue;
    }
    parameters.addParam(value);
    value = 0;
    if (code !== 0x3b) return applyFinal(handler, data.charAt(at), parameters) ? at + 1 : start;
  }
  return start;
}

function applyFinal(handler: Core['_inputHandler'], final: string, parameters: CsiParameters): boolean {
  switch (final) {
    case 'm':
      return applyColour(handler._curAttrData, parameters) || handler.charAttributes(parameters);
    case 'A':
      return handler.cursorUp(parameters);
    case 'B':
      return handler.cursorDown(parameters);
    case 'C':
      return handler.cursorForward(parameters);
    case 'G':
      return handler.cursorCharAbsolute(parameters);
    case 'H':
      return handler.cursorPosition(parameters);
    case 'K':
      return handler.eraseInLine(parameters);
    case 'J':
      return parameters.params[0] === 0 && handler.eraseInDisplay(parameters);
    default:
      return false;
  }
}

/** Applies the commonest styles, 256 colours and true colour, without the allocations that xterm.js makes for them. */
function applyColour(style: { fg: number; bg: number }, { params, length }: CsiParameters): boolean {
  const target = params[0];
  if (target !== 38 && target !== 48) return false;
  const first = (params[2] as number) & 0xff;
  let colour = (PALETTE_256 << 24) | first;
  if (length === 5 && params[1] === 2) {
    colour =
      (TRUE_COLOUR << 24) | (first << 16) | (((params[3] as number) & 0xff) << 8) | ((params[4] as number) & 0xff);
  } else if (length !== 3 || params[1] !== 5) return false;
  if (target === 38) style.fg = (style.fg & ~COLOUR) | colour;
  else style.bg = (style.bg & ~COLOUR) | colour;
  return true;
}
