import type { MouseToken } from './input-decoder.ts';
import { clamp } from './layout.ts';
import type { Pane } from './pane.ts';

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

/** Gives the mouse to a program that asked for it. For any other, the wheel does what it does in a native terminal. */
export function mouseInPane(pane: Pane, token: MouseToken, isFrozen: boolean): void {
  const { mouse, modes, term } = pane.emulator;
  const { code, isRelease } = token;
  if (mouse.activeProtocol !== 'NONE' && !isFrozen) {
    mouse.triggerMouseEvent({
      col: clamp(token.x, 0, term.cols - 1),
      row: clamp(token.y, 0, term.rows - 1),
      button: code & WHEEL ? 4 : (code & 3) | (code & EXTRA_BUTTONS ? 8 : 0),
      action: code & WHEEL ? code & 3 : code & MOTION || Number(!isRelease),
      shift: (code & 4) > 0,
      alt: (code & 8) > 0,
      ctrl: (code & 16) > 0,
    });
    return;
  }
  const gesture = gestureOf(token);
  if (gesture !== 'wheel-up' && gesture !== 'wheel-down') return;
  const isUp = gesture === 'wheel-up';
  if (term.buffer.active.type === 'normal') pane.emulator.scroll(isUp ? -WHEEL_LINES : WHEEL_LINES);
  else if (!isFrozen) pane.send(`\x1b${modes.applicationCursorKeys ? 'O' : '['}${isUp ? 'A' : 'B'}`);
}
