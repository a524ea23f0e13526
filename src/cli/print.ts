import { visible } from '../engine/text.ts';
import { redact } from '../judge/redact.ts';
import { redactValue } from '../judge/redact-values.ts';
import { coloured } from './colour.ts';
import type { Outcome } from './verb.ts';

export function print({ fields, text, error }: Outcome, asJson: boolean): void {
  if (error !== undefined) process.exitCode = 1;
  if (asJson) {
    printJson({ ok: error === undefined, ...fields, error });
    return;
  }
  const shown = safe(text);
  if (shown) process.stdout.write(`${process.stdout.hasColors?.() ? coloured(shown) : shown}\n`);
  if (error !== undefined) process.stderr.write(`${shown && '\n'}steplamp: ${safe(error)}\n`);
}

/** JSON.stringify does not escape 8-bit control characters, which a terminal would act on, so `visible` does. */
export function printJson(value: object): void {
  const json = JSON.stringify(value, redactValue);
  process.stdout.write(`${visible(json)}\n`);
}

/** Says what a slow verb is doing, where a person is watching. */
export function printProgress(text: string): void {
  if (process.stdout.isTTY && !process.argv.includes('--json')) printAside(text);
}

/** A line on standard error, which a CI job keeps in its log. */
export function printAside(text: string): void {
  process.stderr.write(`${safe(text)}\n`);
}

function safe(text: string): string {
  return visible(redact(text)).trimEnd();
}
