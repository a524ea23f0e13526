import { clamp } from '../layout.ts';
import type { Emulator } from '../pane/emulator.ts';
import type { Pane } from '../pane/pane.ts';
import type { MouseToken } from './decoder.ts';
import { Selection } from './selection.ts';

const MOTION = 32;
const WHEEL = 64;
const EXTRA_BUTTONS = 128;
const WHEEL_LINES = 3;

type Gesture = 'click' | 'wheel-up' | 'wheel-down' | 'press' | 'move' | 'release';

export function gestureOf({ code, isRelease }: MouseToken): Gesture {
  if (code & MOTION) return 'move';
  if (isRelease) return 'release';
  const button = code & (3 | WHEEL | EXTRA_BUTTONS);
  return button === 0 ? 'click' : button === WHEEL ? 'wheel-up' : button === WHEEL + 1 ? 'wheel-down' : 'press';
}

/**
 * Gives the mouse to a program that asked for it and can answer. Otherwise it scrolls and selects, as in a native
 * terminal. Returns the text to copy when a selection ends.
 */
export function mouseInPane(pane: Pane, token: MouseToken, isFrozen: boolean): string | undefined {
  const { emulator } = pane;
  const { term } = emulator;
  const inside = { ...token, x: clamp(token.x, 0, term.cols - 1), y: clamp(token.y, 0, term.rows - 1) };
  const gesture = gestureOf(token);
  if (emulator.mouse.activeProtocol !== 'NONE' && !isFrozen && !emulator.selection) report(emulator, inside);
  else if (gesture === 'wheel-up' || gesture === 'wheel-down') scroll(pane, gesture === 'wheel-up', isFrozen);
  else return select(emulator, gesture, inside);
  return undefined;
}

function report({ mouse }: Emulator, { code, x, y, isRelease }: MouseToken): void {
  mouse.triggerMouseEvent({
    col: x,
    row: y,
    button: code & WHEEL ? 4 : (code & 3) | (code & EXTRA_BUTTONS ? 8 : 0),
    action: code & WHEEL ? code & 3 : code & MOTION || Number(!isRelease),
    shift: (code & 4) > 0,
    alt: (code & 8) > 0,
    ctrl: (code & 16) > 0,
  });
}

function scroll(pane: Pane, isUp: boolean, isFrozen: boolean): void {
  const { modes, term } = pane.emulator;
  if (term.buffer.active.type === 'normal') pane.emulator.scroll(isUp ? -WHEEL_LINES : WHEEL_LINES);
  else if (!isFrozen) pane.send(`\x1b${modes.applicationCursorKeys ? 'O' : '['}${isUp ? 'A' : 'B'}`);
}

function select(emulator: Emulator, gesture: Gesture, { x, y }: MouseToken): string | undefined {
  const buffer = emulator.term.buffer.active;
  const point = { x, line: buffer.viewportY + y };
  if (gesture === 'click') emulator.selection = new Selection(point);
  const { selection } = emulator;
  if (!selection) return undefined;
  selection.head = point;
  emulator.markAllDirty();
  if (gesture !== 'release') return undefined;
  emulator.selection = undefined;
  return selection.textIn(buffer, emulator.term.cols);
}
