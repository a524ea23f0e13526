// All that steplamp reads off Claude's screen. It decides only whether typing is safe, and cannot advance a step.
import type { IBuffer, IBufferLine } from '@xterm/headless';
import { visible } from '../../engine/text.ts';
import type { Pane } from '../pane/pane.ts';
import { PASTE_END, PASTE_START } from './decoder.ts';

const PROMPT = '❯';
const RULE = '─';
// Keys in the kitty encoding. In a long write, Claude would take their control characters for text.
const STASH = '\x1b[115;5u';
const NEWLINE = '\x1b[106;5u';
/** Unlike Enter, Ctrl+X Enter submits the box and answers no dialog. */
const SUBMIT = '\x1b[120;5u\x1b[13u';
/** Unlike a bare Esc, this is not held back to see whether a sequence follows. */
const ESCAPE = '\x1b[27u';
/** Claude marks a long paste as someone else's words, and attaches one that names an image. So a dot ends a piece. */
const PASTE_PIECES = /[^.]{1,350}\.?|\./gu;

/** The keys that submit a message and keep the person's draft, or nothing if the screen is in no state for that. */
export function keysToSubmit(pane: Pane, message: string): string | undefined {
  const { modes, term } = pane.emulator;
  if (pane.activity === 'blocked' || !modes.bracketedPasteMode || modes.synchronizedOutput) return undefined;
  const box = readBox(term.buffer.active);
  if (!box || (box.hasDraft && box.hasStash)) return undefined;
  const lines = asTyped(message)
    .split('\n')
    .map((line) => line.replace(PASTE_PIECES, (piece) => PASTE_START + piece + PASTE_END));
  return (box.hasDraft ? STASH : '') + lines.join(NEWLINE) + SUBMIT;
}

/** The keys that end Claude's turn. At rest there are none, since a second Esc there opens its rewind menu. */
export function keysToInterrupt(pane: Pane): string {
  if (pane.activity !== 'working' && pane.activity !== 'blocked') return '';
  const buffer = pane.emulator.term.buffer.active;
  const below = textBetween(buffer, buffer.baseY + buffer.cursorY + 1, buffer.length);
  return pane.activity === 'working' && below.includes('-- INSERT --') ? ESCAPE + ESCAPE : ESCAPE;
}

/** True if the person has a draft in the pane, or has opened one of Claude's menus there. */
export function isComposing({ isRunning, emulator, typedLine }: Pane): boolean {
  if (!isRunning) return false;
  const box = readBox(emulator.term.buffer.active);
  return box ? box.hasDraft : typedLine.text !== '' || typedLine.wasCommand;
}

/** A message as Claude will receive it: no command, no shell line, no attached file and no control character. */
export function asTyped(message: string): string {
  return visible(message)
    .replaceAll('\t', ' ')
    .trim()
    .replace(/(?<![\w\\])@/g, '\\@')
    .replace(/^(?![\p{L}\p{N}[])/u, 'Note: ');
}

function readBox(buffer: IBuffer): { hasDraft: boolean; hasStash: boolean } | undefined {
  const cursorRow = buffer.baseY + buffer.cursorY;
  const startOf = (y: number): string => buffer.getLine(y)?.translateToString(false, 0, 2) ?? '';
  let top = cursorRow;
  while (top > buffer.baseY && startOf(top).trim() === '') top--;
  const line = buffer.getLine(top);
  // Past prompts and menu choices start with the same mark, but not right under a rule.
  const isUnderRule = startOf(top - 1).startsWith(RULE);
  if (!line || !startOf(top).startsWith(PROMPT) || (top < cursorRow && !isUnderRule)) return undefined;
  const continues = isUnderRule && !startOf(top + 1).startsWith(RULE);
  return {
    hasDraft: top < cursorRow || continues || buffer.cursorX > 2 || hasTypedText(line),
    hasStash: /\bdraft stashed\b/.test(textBetween(buffer, top - 3, buffer.length)),
  };
}

/** A placeholder is dim, apart from its first letter, which is drawn as the cursor. */
function hasTypedText(line: IBufferLine): boolean {
  const cells = Array.from({ length: line.length - 2 }, (_, x) => line.getCell(x + 2));
  const letters = cells.filter((cell) => cell?.getChars().trim());
  return letters.length > 0 && !letters.slice(0, 2).some((cell) => cell?.isDim());
}

function textBetween(buffer: IBuffer, top: number, end: number): string {
  return Array.from({ length: end - top }, (_, y) => buffer.getLine(top + y)?.translateToString(true)).join('\n');
}
