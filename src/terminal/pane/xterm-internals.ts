// The private parts of xterm.js that the pane relies on. Its public API parses on a timer, reports no dirty rows, and
// hides links and the cursor's look. The compositor's tests compare the result with an unmodified xterm.js.
import type { Terminal } from '@xterm/headless';

export interface Line {
  length: number;
  isWrapped: boolean;
  _data: Uint32Array;
  _combined: Record<number, string>;
  _extendedAttrs: Record<number, { _ext: number; urlId: string | 0 } | undefined>;
}

export interface CsiParameters {
  params: Int32Array;
  length: number;
  reset(): void;
  addParam(value: number): void;
}

type CsiHandler =
  | 'charAttributes'
  | 'cursorUp'
  | 'cursorDown'
  | 'cursorForward'
  | 'cursorCharAbsolute'
  | 'cursorPosition'
  | 'eraseInLine';

interface MouseReport {
  col: number;
  row: number;
  button: number;
  action: number;
  shift: boolean;
  alt: boolean;
  ctrl: boolean;
}

export interface Core {
  _bufferService: {
    cols: number;
    rows: number;
    buffer: Record<'x' | 'y' | 'ybase' | 'ydisp' | 'scrollTop' | 'scrollBottom', number> & {
      lines: { length: number; isFull: boolean; get(index: number): Line | undefined; recycle(): Line };
    };
  };
  _inputHandler: Record<CsiHandler, (parameters: CsiParameters) => boolean> & {
    parse(data: string): void;
    lineFeed(): void;
    eraseInDisplay(parameters: { params: ArrayLike<number> }): boolean;
    _curAttrData: { fg: number; bg: number };
    _dirtyRowTracker: { start: number; end: number; clearRange(): void; markDirty(y: number): void };
    _parser: { currentState: number; precedingJoinState: number; _params: CsiParameters; reset(): void };
  };
  _charsetService: { charset: unknown };
  _oscLinkService: { registerLink(link: { id?: string; uri: string }): string; addLineToLink(): void };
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

export function coreOf(term: Terminal): Core {
  return (term as unknown as { _core: Core })._core;
}
