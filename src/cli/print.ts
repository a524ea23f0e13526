import { visible } from '../engine/text.ts';
import type { Outcome } from './verb.ts';

export function print({ fields, text, error }: Outcome, asJson: boolean): void {
  if (error !== undefined) process.exitCode = 1;
  if (asJson) {
    printJson({ ok: error === undefined, ...fields, error });
    return;
  }
  if (text) process.stdout.write(`${visible(text).trimEnd()}\n`);
  if (error !== undefined) process.stderr.write(`steplamp: ${visible(error).trimEnd()}\n`);
}

/** JSON leaves the 8-bit controls as they are, and a terminal would act on them. */
export function printJson(value: object): void {
  process.stdout.write(`${visible(JSON.stringify(value))}\n`);
}
