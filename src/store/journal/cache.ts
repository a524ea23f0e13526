import { readText, replaceFile } from '../files.ts';
import { parseSealed, stringifySealed } from './sealed-json.ts';
import type { SigningKey } from './signing-key.ts';

/** How far a journal has been read, and the state up to there. */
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
  /** A hash of the journal's bytes up to the position, so that an edited line is still noticed. */
  digest: string;
}

/** A cache from another build has a state that this build cannot use, but still shows which signatures were checked. */
type Found<State> = Cached<State> & { isOwnBuild: boolean };

/** Signed along with a cache, so that its signature cannot be reused for a journal line. */
const SIGNED_AS = 'cache ';
// The state's shape is not a stored format, so a cached state counts only for the build that wrote it.
const BUILD = process.env.STEPLAMP_BUILD ?? 'unbundled';

export function readCache<State>(journalPath: string, key: SigningKey): Found<State> | undefined {
  const [mac, body = ''] = readText(cachePath(journalPath))?.split('\n') ?? [];
  if (mac !== key.sign(SIGNED_AS + body)) return undefined;
  const { build, ...cached } = parseSealed<Cached<State> & { build: string }>(body, key);
  return { ...cached, isOwnBuild: build === BUILD };
}

export function writeCache<State>(journalPath: string, key: SigningKey, cached: Cached<State>): void {
  const body = stringifySealed({ ...cached, build: BUILD }, key);
  try {
    replaceFile(cachePath(journalPath), `${key.sign(SIGNED_AS + body)}\n${body}`);
  } catch {
    // A full or read-only disk must not stop anyone from reading the journal.
  }
}

function cachePath(journalPath: string): string {
  return journalPath.replace(/[^/]+$/, '.$&.cache');
}
