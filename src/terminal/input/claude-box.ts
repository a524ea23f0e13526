// All that steplamp reads off Claude's screen. It decides whether typing is safe and whether a dialog is open, and
// cannot advance a step.
import type { IBuffer, IBufferLine } from '@xterm/headless';
import { visible } from '../../engine/text.ts';
import type { Pane } from '../pane/pane.ts';
import { keysFor } from './claude-keys.ts';
import { PASTE_END, PASTE_START } from './decoder.ts';

const PROMPT = '❯';
const STASHED = /\bdraft stashed\b/;
const RULE = '─';
/** In screen-reader mode there are no rules around the box, and a draft follows this after a no-break space. */
const FLAT_PROMPT = '$';
/** In screen-reader mode, only a status row above the box shows that it is running a shell line or a search. */
const FLAT_OTHER_MODE = /^(?:! for shell mode|search prompts:|no matching prompt)/m;
/** A question and two choices. In screen-reader mode Claude starts by showing one line for some seconds. */
const FEWEST_DIALOG_ROWS = 3;
const ESCAPE = '\x1b[27u';
const CTRL_C = '\x1b[99;5u';
/**
 * Claude tags a long or many-line paste as pasted text, and attaches an image that a paste names.
 * So a dot ends a piece, and a line break is a piece of its own.
 */
const PASTE_PIECES = /[^.\n]{1,350}\.?|[.\n]/gu;

interface Box {
  hasDraft: boolean;
  hasStash: boolean;
}

/** The keys that submit a message and keep the person's draft, or nothing if the screen is in no state for that. */
export function keysToSubmit(pane: Pane, message: string): string | undefined {
  const { modes, term } = pane.emulator;
  if (pane.activity === 'blocked' || !modes.bracketedPasteMode || modes.synchronizedOutput) return undefined;
  const box = readBox(term.buffer.active);
  if (!box || (box.hasDraft && box.hasStash)) return undefined;
  const bindings = pane.bindings();
  // Ctrl+X Enter cannot confirm a dialog that is just opening. Other submit keys can, so they wait until Claude is
  // idle.
  const atRest = pane.activity === 'idle' ? ['chat:submit', 'chat:sendNow'] : [];
  const [submit] = ['chat:queueSubmit', ...atRest].flatMap((action) => keysFor(bindings, action) ?? []);
  const stash = box.hasDraft ? keysFor(bindings, 'chat:stash') : '';
  if (submit === undefined || stash === undefined) return undefined;
  return stash + asTyped(message).replace(PASTE_PIECES, (piece) => PASTE_START + piece + PASTE_END) + submit;
}

/** The keys that end Claude's turn. At rest there are none, since a second Esc there opens its rewind menu. */
export function keysToInterrupt(pane: Pane): string {
  if (pane.activity !== 'working') return pane.activity === 'blocked' ? ESCAPE : '';
  const buffer = pane.emulator.term.buffer.active;
  const below = textBetween(buffer, buffer.baseY + buffer.cursorY + 1, buffer.length);
  const cancel = keysFor(pane.bindings(), 'chat:cancel') ?? CTRL_C;
  return cancel === ESCAPE && below.includes('-- INSERT --') ? ESCAPE + ESCAPE : cancel;
}

/** True if the person has a draft in the pane, or has opened one of Claude's menus there. */
export function isComposing({ isRunning, emulator, typedLine }: Pane): boolean {
  if (!isRunning) return false;
  const box = readBox(emulator.term.buffer.active);
  return box ? box.hasDraft : typedLine.text !== '' || typedLine.wasCommand;
}

/** True if Claude takes keys, and shows something in place of its input box. */
export function isBoxCovered({ isRunning, emulator: { modes, term } }: Pane): boolean {
  if (!isRunning || !modes.bracketedPasteMode) return false;
  const buffer = term.buffer.active;
  if (readBox(buffer)) return false;
  const rows = textBetween(buffer, buffer.baseY, buffer.length).split('\n');
  return rows.filter((row) => row.trim()).length >= FEWEST_DIALOG_ROWS;
}

/** A message as Claude will receive it: no command, no shell line, no attached file and no control character. */
export function asTyped(message: string): string {
  return visible(message)
    .replaceAll('\t', ' ')
    .trim()
    .replace(/(?<![\w\\])@/g, '\\@')
    .replace(/^(?![\p{L}\p{N}[])/u, 'Note: ');
}

function readBox(buffer: IBuffer): Box | undefined {
  return readRuledBox(buffer) ?? readFlatBox(buffer);
}

function readFlatBox(buffer: IBuffer): Box | undefined {
  const cursorRow = buffer.baseY + buffer.cursorY;
  const rows = textBetween(buffer, buffer.baseY, cursorRow + 1).split('\n');
  const draftRow = rows.findLastIndex((row) => row.startsWith(`${FLAT_PROMPT}\u00a0`) && row.trim() !== FLAT_PROMPT);
  if (draftRow < 0 && rows.at(-1)?.trimEnd() !== FLAT_PROMPT) return undefined;
  const top = draftRow < 0 ? cursorRow : buffer.baseY + draftRow;
  const status = textBetween(buffer, top - 3, top);
  return FLAT_OTHER_MODE.test(status) ? undefined : { hasDraft: draftRow >= 0, hasStash: STASHED.test(status) };
}

function readRuledBox(buffer: IBuffer): Box | undefined {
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
    hasStash: STASHED.test(textBetween(buffer, top - 3, buffer.length)),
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
