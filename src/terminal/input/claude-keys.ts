import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** Claude's actions by key. A key is named as `nameOfKey` names it, and a chord is its keys with spaces between. */
export type Bindings = ReadonlyMap<string, string | null>;

/** The defaults that matter to us: those that send, stash or cancel. */
export const DEFAULT_BINDINGS: Bindings = new Map([
  ['enter', 'chat:submit'],
  ['ctrl+x enter', 'chat:queueSubmit'],
  ['ctrl+x ctrl+s', 'chat:sendNow'],
  ['ctrl+enter', 'chat:sendNow'],
  ['ctrl+j', 'chat:newline'],
  ['shift+enter', 'chat:newline'],
  ['alt+enter', 'chat:newline'],
  ['ctrl+s', 'chat:stash'],
  ['escape', 'chat:cancel'],
]);

const CONTEXTS = ['Global', 'Chat'];
const ALIASES: Record<string, string> = {
  control: 'ctrl',
  meta: 'alt',
  opt: 'alt',
  option: 'alt',
  cmd: 'super',
  command: 'super',
  win: 'super',
  esc: 'escape',
  return: 'enter',
};
/** With their bits in the kitty encoding, in the order in which a key's name has them. */
const MODIFIERS = Object.entries({ super: 8, ctrl: 4, alt: 2, shift: 1 });
const CODES: Record<string, number> = { enter: 13, tab: 9, escape: 27, space: 32, backspace: 127 };

export function bindingsFile(env: NodeJS.ProcessEnv): string {
  return join(env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), '.claude'), 'keybindings.json');
}

/** The defaults with the person's own laid over them. Claude applies edits at once, so this is read at each use. */
export function readBindings(file: string): Bindings {
  try {
    return new Map([...DEFAULT_BINDINGS, ...ownBindings(file)]);
  } catch {
    // Claude too falls back to its defaults when the file is missing or malformed. `doctor` names the cause.
    return DEFAULT_BINDINGS;
  }
}

/** Throws if the file is missing or malformed. */
export function ownBindings(file: string): (readonly [string, string | null])[] {
  const { bindings } = (JSON.parse(readFileSync(file, 'utf8').trim()) ?? {}) as {
    bindings?: ({ context: string; bindings?: Record<string, string | null> } | null)[];
  };
  if (!Array.isArray(bindings)) throw new Error('it has no "bindings" list');
  return bindings
    .flatMap((block) => {
      if (block && !CONTEXTS.includes(block.context)) return [];
      if (!block?.bindings) throw new Error('an entry of its list has no "bindings"');
      return Object.entries(block.bindings);
    })
    .map(([chord, action]) => [chord.trim().split(/\s+/).map(nameOf).join(' '), action] as const);
}

export function startsChord(bindings: Bindings, keys: string): boolean {
  return [...bindings].some(([chord, action]) => action !== null && chord.startsWith(`${keys} `));
}

/**
 * The bytes that trigger an action, if any key does. They use the kitty encoding: in a long write Claude would take
 * control characters for text, and it holds a bare Esc back to see whether a sequence follows.
 */
export function keysFor(bindings: Bindings, action: string): string | undefined {
  for (const [chord, bound] of bindings) {
    const keys = bound === action && !startsChord(bindings, chord) ? chord.split(' ').map(encode) : [undefined];
    if (keys.every(Boolean)) return keys.join('');
  }
  return undefined;
}

function nameOf(written: string): string {
  const parts = written
    .toLowerCase()
    .split('+')
    .map((part) => ALIASES[part] ?? part);
  return [...MODIFIERS.flatMap(([name]) => (parts.includes(name) ? name : [])), parts.at(-1)].join('+');
}

function encode(name: string): string | undefined {
  const parts = name.split('+');
  const key = parts.pop() ?? '';
  const code = CODES[key] ?? (key.length === 1 ? key.charCodeAt(0) : undefined);
  const bits = MODIFIERS.reduce((sum, [modifier, bit]) => sum + (parts.includes(modifier) ? bit : 0), 0);
  return code === undefined ? undefined : `\x1b[${code}${bits ? `;${bits + 1}` : ''}u`;
}
