import { nameOfKey } from './key-names.ts';

/** `bytes` holds one character for each byte, so that whatever the terminal sent can be passed on unchanged. */
export type Token =
  | { kind: 'key'; bytes: string; name: string | undefined }
  | { kind: 'paste'; bytes: string }
  | MouseToken
  /** Something that the terminal says by itself: a change of focus or theme, or the answer to a query. */
  | { kind: 'report'; bytes: string };

export interface MouseToken {
  kind: 'mouse';
  /** The button and modifier bits of the xterm protocol. */
  code: number;
  x: number;
  y: number;
  isRelease: boolean;
}

export const PASTE_START = '\x1b[200~';
export const PASTE_END = '\x1b[201~';

const CHARACTER = '[\\xc2-\\xdf][\\x80-\\xbf]|[\\xe0-\\xef][\\x80-\\xbf]{2}|[\\xf0-\\xf4][\\x80-\\xbf]{3}';
const WHOLE = new RegExp(
  [
    '\\x1b\\[M[ -\\xff]{3}',
    '\\x1b\\[\\[[A-E]',
    '\\x1b\\[[0-?]*[ -/]*[@-~]',
    '\\x1bO[\\d;]*[@-~]',
    '\\x1b\\]\\d+;[ -\\xff]*(?:\\x07|\\x1b\\\\)',
    // Esc before any other control character is two keys: someone hit Esc and then halt.
    `\\x1b(?:[ -\\x7f\\r]|${CHARACTER})`,
    CHARACTER,
    '[^]',
  ].join('|'),
  'y',
);
const UNFINISHED =
  /(?:\x1b(?:\[(?:M[ -\xff]{0,2}|\[|[0-?]*[ -/]*)|O[\d;]*|\](?:\d*|\d+;[ -\xff]*\x1b?))?|\x1b?(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2}))$/y;
const REPORT = /^\x1b(?:\]\d|\[[IO]$|\[\?)/;

/** A lone Esc is a key of its own, so it may wait only briefly. A longer fragment is almost surely cut short. */
const ESCAPE_WAIT_MS = 50;
const FRAGMENT_WAIT_MS = 500;
/** A paste whose end was lost must not swallow the halt key for good. */
const PASTE_WAIT_MS = 5000;

/** Returns a function that takes the terminal's bytes, however they are split, and calls back with whole tokens. */
export function decodeInput(onTokens: (tokens: Token[]) => void): (bytes: string) => void {
  let held = '';
  let pasted: string | undefined;
  let timer: NodeJS.Timeout | undefined;

  function decode(input: string, isFinal: boolean): void {
    const tokens: Token[] = [];
    let at = 0;
    while (at < input.length) {
      if (pasted !== undefined) {
        const end = input.indexOf(PASTE_END, at);
        const sure = end >= 0 ? end : Math.max(at, input.length - (isFinal ? 0 : PASTE_END.length));
        pasted += input.slice(at, sure);
        at = sure;
        if (end < 0) break;
        tokens.push({ kind: 'paste', bytes: pasted });
        pasted = undefined;
        at += PASTE_END.length;
        continue;
      }
      UNFINISHED.lastIndex = WHOLE.lastIndex = at;
      if (!isFinal && UNFINISHED.test(input)) break;
      WHOLE.test(input);
      const bytes = input.slice(at, WHOLE.lastIndex);
      at += bytes.length;
      if (bytes === PASTE_START) pasted = '';
      else tokens.push(tokenOf(bytes));
    }
    held = input.slice(at);
    if (isFinal && pasted !== undefined) {
      tokens.push({ kind: 'paste', bytes: pasted });
      pasted = undefined;
    }
    if (held || pasted !== undefined) timer = setTimeout(decode, waitFor(held, pasted), held, true);
    if (tokens.length > 0) onTokens(tokens);
  }

  return (bytes) => {
    if (timer) clearTimeout(timer);
    timer = undefined;
    decode(held + bytes, false);
  };
}

export function textOfBytes(bytes: string): string {
  return Buffer.from(bytes, 'latin1').toString();
}

function waitFor(held: string, pasted: string | undefined): number {
  if (pasted !== undefined) return PASTE_WAIT_MS;
  return held === '\x1b' ? ESCAPE_WAIT_MS : FRAGMENT_WAIT_MS;
}

function tokenOf(bytes: string): Token {
  if (bytes.length === 1 && bytes < '\x80') return { kind: 'key', bytes, name: nameOfKey(bytes) };
  if (REPORT.test(bytes)) return { kind: 'report', bytes };
  return mouseOf(bytes) ?? { kind: 'key', bytes, name: nameOfKey(textOfBytes(bytes)) };
}

function mouseOf(bytes: string): MouseToken | undefined {
  const [, code, x, y, final] = /^\x1b\[<(\d+);(-?\d+);(-?\d+)([Mm])$/.exec(bytes) ?? [];
  if (final) return { kind: 'mouse', code: Number(code), x: Number(x) - 1, y: Number(y) - 1, isRelease: final === 'm' };
  if (!bytes.startsWith('\x1b[M') || bytes.length !== 6) return undefined;
  const legacy = bytes.charCodeAt(3) - 32;
  const isRelease = (legacy & 0b1100011) === 3;
  const [column, row] = [bytes.charCodeAt(4) - 33, bytes.charCodeAt(5) - 33];
  return { kind: 'mouse', code: isRelease ? legacy & ~3 : legacy, x: column, y: row, isRelease };
}
