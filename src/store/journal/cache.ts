import { readText, replaceFile } from '../files.ts';
import { parseSealed, stringifySealed } from './sealed-json.ts';
import type { SigningKey } from './signing-key.ts';

/** Where a reader stands in a journal, and what it has made of it so far. */
export interface Position<State> {
  state: State;
  offset: number;
  lineNumber: number;
  entries: number;
  mac: string;
  /** The key that signed the latest line. */
  signer?: string;
}

interface Cached<State> {
  position: Position<State>;
  /** Of the journal's bytes up to the position, so that an edited line is still noticed. */
  digest: string;
}

// The state's shape is no stored format: a cache counts only for the build that wrote it.
const BUILD = process.env.STEPLAMP_BUILD ?? 'unbundled';

export function readCache<State>(journalPath: string, key: SigningKey): Cached<State> | undefined {
  const [mac, body = ''] = readText(cachePath(journalPath))?.split('\n') ?? [];
  return mac === key.sign(BUILD + body) ? parseSealed(body, key) : undefined;
}

export function writeCache<State>(journalPath: string, key: SigningKey, cached: Cached<State>): void {
  const body = stringifySealed(cached, key);
  try {
    replaceFile(cachePath(journalPath), `${key.sign(BUILD + body)}\n${body}`);
  } catch {
    // A full or read-only disk must not stop anyone from reading the journal.
  }
}

function cachePath(journalPath: string): string {
  return journalPath.replace(/[^/]+$/, '.$&.cache');
}
