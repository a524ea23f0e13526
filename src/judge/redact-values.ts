import { formatCommand } from '../engine/argv.ts';
import type { Argv } from '../engine/manifest.ts';
import { MASK, redact, redactProse } from './redact.ts';

const BARE_MASK = '_redacted_by_steplamp_';

/** A command as it is shown or written into a report. */
export function showCommand(argv: Argv): string {
  // A mask that is already there must not make its word look as if it needed quotes.
  const bare = formatCommand(argv.map((word) => word.replaceAll(MASK, BARE_MASK)));
  return redact(bare.replaceAll(BARE_MASK, MASK));
}

/** Recovers a command that was read back from a file with its secrets masked, by finding the known one that matches. */
export function unmask(argv: Argv, known: Argv[]): Argv {
  const plain = (words: Argv): string => redactWords(words).join(' ');
  return holdsMask(argv) ? (known.find((each) => plain(each) === plain(argv)) ?? argv) : argv;
}

export function holdsMask(argv: Argv): boolean {
  return argv.some((word) => word.includes(MASK));
}

/**
 * Redacts a command's output. Secrets from its arguments are masked by value, since they may be printed on their own.
 */
export function redactorFor(argv: Argv): (output: string) => string {
  const secrets = redactWords(argv).flatMap((masked, at) => {
    const [before = '', after, ...more] = masked.split(MASK);
    const secret = argv[at]?.slice(before.length, after ? -after.length : undefined) ?? '';
    // Only long values with a digit are masked, since a password such as `postgres` is also an ordinary word.
    return after !== undefined && more.length === 0 && /^(?=.*\d).{8,}$/.test(secret) ? secret : [];
  });
  return (output) => secrets.reduce((text, secret) => text.replaceAll(secret, MASK), redact(output));
}

/** A replacer for `JSON.stringify`. A value with no secret in it comes back as the very same value. */
export function redactValue(_key: string, value: unknown): unknown {
  if (typeof value === 'string') return redact(value);
  const mayBeCommand = Array.isArray(value) && value.every((word): word is string => typeof word === 'string');
  return mayBeCommand && value.some((_, at) => isFlagsSecret(value, at)) ? redactWords(value) : value;
}

/** A copy of plain data, such as a view, with every string in it masked. */
export function redactAll<Value>(value: Value): Value {
  const masked = redactValue('', value);
  if (masked !== value || typeof value !== 'object' || value === null) return masked as Value;
  if (Array.isArray(value)) return value.map(redactAll) as Value;
  if (Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, redactAll(each)])) as Value;
}

/** The same with `redactProse`, for what a model wrote or will read. */
export function redactAllProse<Value extends object>(value: Value): Value {
  return JSON.parse(
    JSON.stringify(value, (key, each) => (typeof each === 'string' ? redactProse(each) : redactValue(key, each))),
  );
}

export function redactWords(words: string[]): string[] {
  return words.map((word, at) => (isFlagsSecret(words, at) ? MASK : redact(word)));
}

/** Whether a word is a secret because of the flag before it, as in `tool --token abc123`. */
function isFlagsSecret(words: string[], at: number): boolean {
  const [program, before = '', word = ''] = [words[0], words[at - 1], words[at]];
  const isFlagged = at > 0 && (before.startsWith('-') || word.startsWith('-'));
  return isFlagged && redact(word) === word && !redact(`${program} ${before} ${word}`).endsWith(word);
}
