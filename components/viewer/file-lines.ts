import { maskKnownSecrets } from '../../src/judge/known-secrets.ts';
import { redact } from '../../src/judge/redact.ts';
import { splitLongLine } from '../text/line.ts';

/** A file's lines. One that is very long becomes several entries with the same number. */
export interface FileLines {
  raw: string[];
  /** From 1. */
  numbers: number[];
  /** Redacts as it reads, so only what is on screen costs anything. */
  shown(entry: number): string;
  isContinuation(entry: number): boolean;
}

const KEY_EDGE = /-----(BEGIN|END) [A-Z ]{0,30}PRIVATE KEY/;
const KEY_BODY = /[A-Za-z0-9+/=]{16,}/g;
const LONGEST_KEY_LINES = 120;
const LONG_LINE = 2000;

export function readLines(text: string): FileLines {
  const lines = text.replace(/^\ufeff/, '').split(text.includes('\r') ? /\r?\n/ : '\n');
  if (lines.length > 1 && lines.at(-1) === '') lines.pop();
  const raw: string[] = [];
  const numbers: number[] = [];
  lines.forEach((line, index) => {
    if (line.length > LONG_LINE) for (const piece of splitLongLine(maskKnownSecrets(line))) raw.push(piece);
    else raw.push(line);
    while (numbers.length < raw.length) numbers.push(index + 1);
  });

  // A private key spans lines, and none of its middle ones looks like a secret alone.
  const hasKeys = text.includes('PRIVATE KEY');
  function isInKey(entry: number): boolean {
    const edge = raw.slice(Math.max(0, entry - LONGEST_KEY_LINES), entry).findLast((line) => KEY_EDGE.test(line));
    return edge?.includes('-----END') === false;
  }

  return {
    raw,
    numbers,
    shown: (entry) => {
      const line = raw[entry] ?? '';
      return redact(hasKeys && isInKey(entry) ? line.replace(KEY_BODY, '[redacted]') : line);
    },
    isContinuation: (entry) => entry > 0 && numbers[entry] === numbers[entry - 1],
  };
}
