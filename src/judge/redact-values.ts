import { formatCommand } from '../engine/argv.ts';
import type { Argv } from '../engine/manifest.ts';
import { MASK, redact } from './redact.ts';

/** A command as it is shown or written into a report. */
export function showCommand(argv: Argv): string {
  return redact(formatCommand(argv));
}

/** A replacer for `JSON.stringify`. A value with no secret in it comes back as the very same value. */
export function redactValue(_key: string, value: unknown): unknown {
  if (typeof value === 'string') return redact(value);
  const mayBeCommand = Array.isArray(value) && value.every((word): word is string => typeof word === 'string');
  return mayBeCommand && value.some((_, at) => isFlagsSecret(value, at))
    ? value.map((word, at) => (isFlagsSecret(value, at) ? MASK : redact(word)))
    : value;
}

/** In `tool --token abc123`, only the words before it give the secret away. */
function isFlagsSecret(words: string[], at: number): boolean {
  const [program, before = '', word = ''] = [words[0], words[at - 1], words[at]];
  const isFlagged = at > 0 && (before.startsWith('-') || word.startsWith('-'));
  return isFlagged && redact(word) === word && !redact(`${program} ${before} ${word}`).endsWith(word);
}
