import { once } from 'node:events';
import { openSync, writeSync } from 'node:fs';
import { ReadStream } from 'node:tty';
import { Refusal } from '../engine/errors.ts';
import { visible } from '../engine/text.ts';
import { redact } from '../judge/redact.ts';
import { requirePerson } from '../runtime/runs/who-is-asking.ts';
import type { Store } from '../store/store.ts';

/** Asks on the controlling terminal, which a pipe or a tool call does not have. */
export async function confirm(store: Store, question: string): Promise<void> {
  requirePerson(store);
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
  const isYes = /^y/i.test(String(pressed));
  writeSync(descriptor, isYes ? 'yes\n' : 'no\n');
  keys.destroy();
  if (!isYes) throw new Refusal('Nothing was changed.');
}
