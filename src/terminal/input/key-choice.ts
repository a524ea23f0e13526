import { Refusal } from '../../engine/errors.ts';
import { oneLine } from '../../engine/text.ts';
import type { Host, KeyChoice } from '../host.ts';

export const DEFAULT_KEYS: KeyChoice = { halt: ['ctrl+\\', 'f12'], focus: ['ctrl+q', 'f2'], next: ['f3'] };

// Ctrl+H, I, J, M and [ are the same bytes as other keys, and Ctrl+Z suspends.
const BINDABLE = /^(ctrl\+([a-gk-ln-y\\\]^_]|space)|alt\+[a-z0-9]|(ctrl\+)?(alt\+)?(shift\+)?f([1-9]|1[0-2]))$/;

/** The defaults, with the person's choice laid over them. The halt and focus keys win over the next key. */
export function chooseKeys(choice: Partial<KeyChoice> = {}): KeyChoice {
  const keys = { halt: chosen('halt', choice), focus: chosen('focus', choice) };
  const shared = keys.halt.find((name) => keys.focus.includes(name));
  if (shared) throw new Refusal(`${shared} is both the halt key and the focus key. Give each a key of its own.`);
  const isFree = (name: string): boolean => !keys.halt.includes(name) && !keys.focus.includes(name);
  return { ...keys, next: chosen('next', choice).filter(isFree) };
}

/** The keys that the terminal or multiplexer around us keeps for itself by default. */
export function keysTakenByHost(env: NodeJS.ProcessEnv): string[] {
  const controls = (letters: string): string[] => [...letters].map((letter) => `ctrl+${letter}`);
  return [
    ...(env.ZELLIJ === undefined ? [] : controls('bgnopqst')),
    ...(env.TMUX ? controls('b') : []),
    ...(env.STY ? controls('aqs') : []),
    ...(env.TERM_PROGRAM === 'vscode' || env.VSCODE_GIT_IPC_HANDLE ? [...controls('efgkpq\\'), 'f1', 'f5', 'f11'] : []),
  ];
}

export function labelKeys(keys: KeyChoice, taken: string[]): Host['keyLabels'] {
  const label = (names: string[]): string =>
    (names.find((name) => !taken.includes(name)) ?? names[0] ?? '')
      .replace(/^ctrl\+(?=.$)/, '^')
      .replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
  return { halt: label(keys.halt), focus: label(keys.focus), next: label(keys.next) };
}

function chosen(action: keyof KeyChoice, choice: Partial<KeyChoice>): string[] {
  const names = choice[action]?.length ? choice[action] : DEFAULT_KEYS[action];
  return names.map((written) => {
    const name = written.toLowerCase().replace(/\s/g, '').replace(/^\^/, 'ctrl+').replaceAll('-', '+');
    if (BINDABLE.test(name)) return name;
    throw new Refusal(`"${oneLine(written)}" cannot be the ${action} key. Choose one such as ctrl+g, alt+h or f9.`);
  });
}
