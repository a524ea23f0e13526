import { once } from 'node:events';
import { closeSync, openSync, writeSync } from 'node:fs';
import { isatty, ReadStream } from 'node:tty';
import { Refusal } from '../engine/errors.ts';
import { visible } from '../engine/text.ts';
import { redact } from '../judge/redact.ts';
import { requirePerson } from '../runtime/runs/who-is-asking.ts';
import type { Store } from '../store/store.ts';

export async function confirm(store: Store | undefined, question: string): Promise<void> {
  if ((await choose(store, question)) !== 'y') throw new Refusal('Nothing was changed.');
}

/** Asks on the controlling terminal, which a pipe or a tool call does not have. `others` names keys besides y. */
export async function choose(
  store: Store | undefined,
  question: string,
  others: Record<string, string> = {},
): Promise<string> {
  if (store) requirePerson(store);
  let descriptor: number;
  try {
    descriptor = openSync('/dev/tty', 'r+');
  } catch {
    throw new Refusal('Only a person can do that, and there is no terminal to ask on. Run it in a terminal.');
  }
  writeSync(descriptor, `${visible(redact(question))} [y/N] `);
  const keys = new ReadStream(descriptor).setRawMode(true);
  const [pressed] = await Promise.race([once(keys, 'data'), once(keys, 'end')]);
  keys.setRawMode(false);
  const key = String(pressed).charAt(0).toLowerCase();
  writeSync(descriptor, `${{ ...others, y: 'yes' }[key] ?? 'no'}\n`);
  keys.destroy();
  return key;
}

/** Runs a program on the controlling terminal, even if steplamp's own output goes to a pipe. */
export async function lendTerminal([program = '', ...args]: string[]): Promise<number> {
  const { execa } = await import('execa');
  // Opened as /dev/tty, a terminal cannot tell its own name, which gpg's agent needs in order to ask on it.
  const named = ([0, 1, 2] as const).find(isatty);
  const onTerminal = `exec "$@" ${named === undefined ? '</dev/tty' : `<&${named}`} >/dev/tty 2>&1`;
  const { exitCode = 127 } = await execa('sh', ['-c', onTerminal, 'sh', program, ...args], {
    stdio: 'inherit',
    reject: false,
  });
  return exitCode;
}

export function hasTerminal(): boolean {
  try {
    closeSync(openSync('/dev/tty', 'r+'));
    return true;
  } catch {
    return false;
  }
}
