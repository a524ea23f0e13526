import { mkdirSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { ZodError } from 'zod';
import { messageOf } from '../../engine/errors.ts';
import { clip } from '../../engine/text.ts';
import { redact } from '../../judge/redact.ts';
import { redactAll } from '../../judge/redact-values.ts';
import { claim } from '../../store/claim.ts';
import { PRIVATE_DIR } from '../../store/files.ts';
import { sha256 } from '../../store/sha256.ts';
import type { Store } from '../../store/store.ts';
import { askGit } from '../../workspace/git.ts';
import { readCatalog, readForgotten, writeJson } from '../catalog.ts';
import { type Indexed, indexed } from '../rank.ts';
import { type Mem0Address, Mem0Client, Mem0Error, type Stored } from './client.ts';
import { type Mem0Settings, type Mem0State, mem0StatePath, readMem0State } from './state.ts';

const MOST_FAILURES = 5;
const REST_MS = 5 * 60_000;
const MOST_HITS = 10;
const SEARCHES_KEPT = 20;
const LONGEST_QUERY = 2000;

/**
 * Brings Mem0 up to date, fetches what teammates stored, and searches it for `query`. Gives the reason if Mem0 may now
 * be behind; what is left is done by a later call.
 */
export async function syncMem0(
  store: Store,
  settings: Mem0Settings,
  signal: AbortSignal,
  query?: string,
): Promise<string | undefined> {
  const path = mem0StatePath(store, settings);
  mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_DIR });
  const turn = claim(`${path}.turn`);
  if (!turn.held) return 'Another steplamp is talking to Mem0.';
  const state = readMem0State(store, settings);
  const save = (): void => writeJson(path, state);
  let client: Mem0Client | undefined;
  try {
    if (Date.now() < (state.restsUntil ?? 0))
      return `${state.problem} After five failures, steplamp waits five minutes before it tries again.`;
    client = new Mem0Client(await addressOf(store, settings), store.env, signal);
    const [listed, found] = await Promise.allSettled([
      client.list(),
      query?.trim() ? client.search(clip(redact(query), LONGEST_QUERY), MOST_HITS) : [],
    ]);
    if (listed.status === 'fulfilled') keepListed(store, state, listed.value);
    if (found.status === 'fulfilled' && query) keepFound(state, query, found.value);
    save();
    // Searching and storing need Mem0's embedder, which can fail by itself. A failure stops only what depends on it.
    await removeUnwanted(store, client, state);
    if (listed.status === 'rejected') throw listed.reason;
    await sendNew(store, client, state, save);
    if (found.status === 'rejected') throw found.reason;
    Object.assign(state, { failures: 0, problem: undefined });
  } catch (error) {
    if (client?.hasWritten) {
      Object.assign(state, { failures: 0, problem: undefined });
      // The server takes a few entries a second, so a long queue outlasts the caller's wait with nothing wrong.
      if (signal.aborted) return 'Mem0 has not been sent everything yet. The rest goes later.';
    }
    // A request that was aborted because steplamp is exiting is not counted as a failure of Mem0.
    if (!signal.aborted || signal.reason?.name === 'TimeoutError') countFailure(state, error);
  } finally {
    try {
      save();
    } finally {
      turn.release();
      await client?.close();
    }
  }
  return state.problem;
}

/** A forgotten entry stays until it has been removed from Mem0, since a list that was cut short may lack it. */
function keepListed(store: Store, state: Mem0State, listed: Stored[]): void {
  const isForgotten = readForgotten(store);
  const forgotten = state.shared.filter(({ entry }) => isForgotten(entry));
  state.shared = distinct([...listed.map(({ entry }) => indexed(entry)), ...forgotten]);
}

function keepFound(state: Mem0State, query: string, found: Stored[]): void {
  state.shared = distinct([...found.map(({ entry }) => indexed(entry)), ...state.shared]);
  const search = { query: sha256(query), hits: found.map(({ entry }) => entry.id) };
  state.searches = [...state.searches.filter((old) => old.query !== search.query), search].slice(-SEARCHES_KEPT);
}

/** The last of each id. */
function distinct(entries: Indexed[]): Indexed[] {
  return [...new Map(entries.map((each) => [each.entry.id, each])).values()];
}

/** What was forgotten, and what its run has taken back since it was sent, such as a withdrawn instruction. */
async function removeUnwanted(store: Store, client: Mem0Client, state: Mem0State): Promise<void> {
  const [catalog, isForgotten] = [readCatalog(store), readForgotten(store)];
  const stands = new Set([...catalog.values()].flat().map(({ entry }) => entry.id));
  const unwanted = [
    ...state.shared.flatMap(({ entry }) => (isForgotten(entry) ? entry.id : [])),
    ...Object.entries(state.sent).flatMap(([id, { run }]) =>
      isForgotten({ id, run }) || (catalog.has(run) && !stands.has(id)) ? id : [],
    ),
  ];
  for (const id of new Set(unwanted)) {
    for (const { mem0Id, entry } of await client.list(id)) if (entry.id === id) await client.remove(mem0Id);
    delete state.sent[id];
    state.shared = state.shared.filter(({ entry }) => entry.id !== id);
  }
}

async function sendNew(store: Store, client: Mem0Client, state: Mem0State, save: () => void): Promise<void> {
  const held = new Set(state.shared.map(({ entry }) => entry.id));
  const tries = ({ entry }: Indexed): number => state.sent[entry.id]?.tries ?? 0;
  // The server answers 502 both to an entry that it cannot take and in an outage. So what failed is kept, but goes last.
  const queue = [...readCatalog(store).values()].flat().sort((first, second) => tries(first) - tries(second));
  for (const each of queue) {
    const { entry } = each;
    const earlier = state.sent[entry.id]?.outcome;
    // Read each time, since the person may forget an entry while a long queue is being sent.
    if ((earlier && earlier !== 'unsure') || readForgotten(store)(entry)) continue;
    const record: Mem0State['sent'][string] = { run: entry.run, outcome: 'unsure', tries: tries(each) + 1 };
    state.sent[entry.id] = record;
    const isThere =
      held.has(entry.id) || (earlier && (await client.list(entry.id)).some((row) => row.entry.id === entry.id));
    // Saved as `unsure` before sending, so that after a crash the entry is looked up and not stored twice.
    if (!isThere) save();
    // Masked again, since a value may have become known after the entry was made.
    record.outcome = isThere
      ? 'stored'
      : await client.add(redactAll(entry)).then(() => 'stored' as const, refusedOrThrow);
  }
}

/** An entry that Mem0 will never take must not hold up those behind it. */
function refusedOrThrow(error: unknown): 'refused' {
  if (error instanceof Mem0Error && [400, 413, 422].includes(error.status)) return 'refused';
  throw error;
}

function countFailure(state: Mem0State, error: unknown): void {
  const isGarbled = error instanceof ZodError || error instanceof SyntaxError;
  const reason = isGarbled
    ? 'That is not an answer that Mem0 gives. Check memory.mem0.url and memory.mem0.api'
    : error instanceof Mem0Error
      ? error.message
      : `Mem0 could not be reached: ${messageOf(error)}`;
  state.problem = `${redact(reason).replace(/\.$/, '')}.`;
  state.failures = (state.failures + 1) % MOST_FAILURES;
  if (state.failures === 0) state.restsUntil = Date.now() + REST_MS;
}

/** Without a scope of its own, a repository goes by its path at its host, which every clone has in common. */
async function addressOf({ project }: Store, { url, api, scope }: Mem0Settings): Promise<Mem0Address> {
  const origin = scope ?? (await askGit(['config', 'remote.origin.url'], { cwd: project.root }));
  const repository = /([^/:@]+\/[^/:@]+?)(?:\.git)?\/*$/.exec(origin ?? '')?.[1] ?? basename(project.root);
  return {
    url,
    api: api ?? (new URL(url).hostname === 'api.mem0.ai' ? 'platform' : 'server'),
    // Mem0 refuses an id with white space in it.
    scope: (scope ?? `steplamp:${repository.toLowerCase()}`).replace(/\s+/g, '-'),
  };
}
