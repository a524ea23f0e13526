const NAMED_CODES: Record<number, string> = {
  8: 'backspace',
  9: 'tab',
  13: 'enter',
  27: 'escape',
  32: 'space',
  127: 'backspace',
};
const BY_LETTER: Record<string, string> = {
  A: 'up',
  B: 'down',
  C: 'right',
  D: 'left',
  F: 'end',
  H: 'home',
  M: 'enter',
  P: 'f1',
  Q: 'f2',
  R: 'f3',
  S: 'f4',
  Z: 'shift+tab',
};
/** `CSI n ~`, by n. */
const BY_NUMBER =
  '- home insert delete end pageup pagedown home end - - f1 f2 f3 f4 f5 - f6 f7 f8 f9 f10 - f11 f12'.split(' ');
/** The kitty protocol gives the keypad private code points, in this order. */
const KEYPAD =
  '0 1 2 3 4 5 6 7 8 9 . / * - + enter = , left right up down pageup pagedown home end insert delete'.split(' ');
const FIRST_KEYPAD_CODE = 57399;

const SHIFT = 1;
const ALT = 2;
const CTRL = 4;
const SUPER = 8 | 16 | 32;
const CAPS_LOCK = 64;
const RELEASE = 3;

/** Names one key, in the legacy, kitty or modifyOtherKeys encoding. A release or an unknown key has no name. */
export function nameOfKey(sequence: string): string | undefined {
  const code = sequence.codePointAt(0) ?? 0;
  if (code !== 27 || sequence.length === 1) return nameOfCharacter(code);

  const [, parameters, final] = /^\x1b[[O]([\d;:]*)([A-Z~u])$/.exec(sequence) ?? [];
  if (final) return nameOfSequence(parameters ?? '', final);
  if (/^\x1b\[\[[A-E]$/.test(sequence)) return `f${sequence.charCodeAt(3) - 64}`;
  return [...sequence].length === 2 ? `alt+${nameOfCharacter(sequence.codePointAt(1) ?? 0)}` : undefined;
}

/** The text that a key types, if any. */
export function textOfKey(name: string): string | undefined {
  if (name === 'space') return ' ';
  return name.length === 1 || (name.length === 2 && (name.codePointAt(0) ?? 0) > 0xffff) ? name : undefined;
}

function nameOfCharacter(code: number): string {
  if (code === 0) return 'ctrl+space';
  return NAMED_CODES[code] ?? (code < 32 ? `ctrl+${characterOf(code + 64).toLowerCase()}` : characterOf(code));
}

function nameOfSequence(parameters: string, final: string): string | undefined {
  const [codes = [], [modifierField, event] = [], [otherKey] = []] = parameters
    .split(';')
    .map((field) => field.split(':').map(Number));
  if (event === RELEASE) return undefined;
  const modifiers = (modifierField || 1) - 1;
  if (final === 'u') return nameOfCode(codes, modifiers);
  if (final === '~' && codes[0] === 27) return nameOfCode([otherKey ?? 0], modifiers);
  const name = final === '~' ? BY_NUMBER[codes[0] ?? 0] : BY_LETTER[final];
  return name && name !== '-' ? withModifiers(name, modifiers) : undefined;
}

function nameOfCode([code = 0, shifted, onUsLayout]: number[], modifiers: number): string | undefined {
  const name = NAMED_CODES[code] ?? KEYPAD[code - FIRST_KEYPAD_CODE];
  if (name) return withModifiers(name, name === 'space' ? modifiers & ~SHIFT : modifiers);
  if (code < 32 || (code >= 0xe000 && code <= 0xf8ff)) return undefined;
  // On a Cyrillic or Greek layout, Ctrl+Q is the key where Q would be.
  if (modifiers & (CTRL | ALT | SUPER)) {
    return withModifiers(characterOf((code > 127 && onUsLayout) || code).toLowerCase(), modifiers);
  }
  if (modifiers & SHIFT && shifted) return characterOf(shifted);
  return modifiers & (SHIFT | CAPS_LOCK) ? characterOf(code).toUpperCase() : characterOf(code);
}

function withModifiers(name: string, modifiers: number): string {
  const held = (bits: number, prefix: string): string => (modifiers & bits ? prefix : '');
  return held(SUPER, 'super+') + held(CTRL, 'ctrl+') + held(ALT, 'alt+') + held(SHIFT, 'shift+') + name;
}

function characterOf(code: number): string {
  return String.fromCodePoint(code > 0x10ffff ? 0xfffd : code);
}
