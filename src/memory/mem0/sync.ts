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
import { readCatalog } from '../catalog.ts';
import { readForgotten } from '../forgotten.ts';
import { type Indexed, indexed } from '../rank.ts';
import { type Listing, type Mem0Address, Mem0Client, Mem0Error, type Stored } from './client.ts';
import {
  type Mem0Settings,
  type Mem0State,
  mem0StatePath,
  readMem0State,
  type Sending,
  saveMem0State,
} from './state.ts';

const MOST_FAILURES = 5;
const REST_MS = 5 * 60_000;
const FIRST_WAIT_MS = 60_000;
const LONGEST_WAIT_MS = 24 * 60 * 60_000;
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
  const save = (): void => saveMem0State(store, path, state);
  let client: Mem0Client | undefined;
  try {
    if (Date.now() < (state.restsUntil ?? 0))
      return `${state.problem} After five failures, steplamp waits five minutes before it tries again.`;
    const address = await addressOf(store, settings);
    // The default scope follows the remote, and nothing has been sent to a new one.
    if (address.scope !== (state.scope ?? address.scope)) Object.assign(state, { sent: {}, shared: [], searches: [] });
    state.scope = address.scope;
    client = new Mem0Client(address, store.env, signal);
    const [listed, found] = await Promise.allSettled([
      client.list(),
      query?.trim() ? client.search(clip(redact(query), LONGEST_QUERY), MOST_HITS) : [],
    ]);
    if (listed.status === 'fulfilled') keepListed(state, listed.value);
    if (found.status === 'fulfilled' && query) keepFound(state, query, found.value);
    save();
    // Searching and storing need Mem0's embedder, which can fail by itself. A failure stops only what depends on it.
    const notRemoved = await removeUnwanted(store, client, state);
    if (listed.status === 'rejected') throw listed.reason;
    await sendNew(store, client, state, save);
    if (notRemoved) throw notRemoved;
    if (found.status === 'rejected' && !(isAboutRequest(found.reason) && (await client.isWorking())))
      throw found.reason;
    Object.assign(state, { failures: 0, problem: undefined });
    if (found.status === 'rejected' && query) {
      // It counts as a search that found nothing, so that a run does not keep asking.
      keepFound(state, query, []);
      return `Mem0 could not be searched for these words. ${describeFailure(found.reason)}`;
    }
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

/** A list that was cut short may lack what recent searches found. */
function keepListed(state: Mem0State, { stored, isWhole }: Listing): void {
  const hits = new Set(isWhole ? [] : state.searches.flatMap((search) => search.hits));
  const found = state.shared.filter(({ entry }) => hits.has(entry.id));
  state.shared = distinct([...found, ...stored.map(({ entry }) => indexed(entry))]);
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

/**
 * Removes what was forgotten, and what its run has taken back since it was sent, such as a withdrawn instruction. An
 * entry that Mem0 fails to remove holds up nothing else, and the error is returned.
 */
async function removeUnwanted(store: Store, client: Mem0Client, state: Mem0State): Promise<Mem0Error | undefined> {
  const [catalog, isForgotten] = [readCatalog(store), readForgotten(store)];
  const stands = new Set([...catalog.values()].flat().map(({ entry }) => entry.id));
  const takenBack = Object.entries(state.sent).flatMap(([id, { run }]) =>
    isForgotten({ id, run }) || (catalog.has(run) && !stands.has(id)) ? id : [],
  );
  let failure: Mem0Error | undefined;
  for (const id of new Set([...state.forgotten, ...takenBack])) {
    const copies = await client.copiesOf(id);
    try {
      for (const mem0Id of copies) await client.remove(mem0Id);
    } catch (error) {
      if (!isAboutRequest(error)) throw error;
      failure = error;
      continue;
    }
    delete state.sent[id];
    state.forgotten = state.forgotten.filter((other) => other !== id);
    state.shared = state.shared.filter(({ entry }) => entry.id !== id);
  }
  return failure;
}

async function sendNew(store: Store, client: Mem0Client, state: Mem0State, save: () => void): Promise<void> {
  const held = new Set(state.shared.map(({ entry }) => entry.id));
  const tries = ({ entry }: Indexed): number => state.sent[entry.id]?.tries ?? 0;
  // What has failed goes last.
  const queue = distinct([...readCatalog(store).values()].flat()).sort((first, second) => tries(first) - tries(second));
  let failedInARow = 0;
  for (const each of queue) {
    const { entry } = each;
    const earlier = state.sent[entry.id];
    if (earlier && (earlier.outcome !== 'unsure' || Date.now() < (earlier.setAside?.until ?? 0))) continue;
    // Read each time, since the person may forget an entry while a long queue is being sent.
    if (readForgotten(store)(entry) || state.forgotten.includes(entry.id)) continue;
    const isThere = held.has(entry.id) || (earlier && (await client.copiesOf(entry.id)).length > 0);
    const record: Sending = { ...earlier, run: entry.run, outcome: 'unsure', tries: tries(each) + 1 };
    state.sent[entry.id] = record;
    // Saved as `unsure` before sending, so that after a crash the entry is looked up and not stored twice.
    if (!isThere) save();
    try {
      // Masked again, since a value may have become known after the entry was made.
      if (!isThere) await client.add(redactAll(entry));
      state.sent[entry.id] = { run: entry.run, outcome: 'stored' };
      failedInARow = 0;
    } catch (error) {
      // One lost answer says nothing about the entry. A second may: the server can hang on some words.
      const mayBeItsFault = error instanceof Mem0Error ? isAboutRequest(error) : earlier !== undefined;
      if (!mayBeItsFault || !(await client.isWorking())) throw error;
      if (isRefusal(error)) record.outcome = 'refused';
      else setAside(record);
      if (++failedInARow < MOST_FAILURES) continue;
      // A Mem0 that searches but stores nothing new is failing too.
      if (earlier?.setAside) return;
      throw error;
    }
  }
}

/** The entry is offered again at the next exchange, and then after twice as long each time. */
function setAside(record: Sending): void {
  const times = record.setAside?.times ?? 0;
  const wait = times === 0 ? 0 : Math.min(FIRST_WAIT_MS * 2 ** (times - 1), LONGEST_WAIT_MS);
  record.setAside = { times: times + 1, until: Date.now() + wait };
}

/** Whether another request might fare better. These statuses are about the key, a quota or the whole service. */
function isAboutRequest(error: unknown): error is Mem0Error {
  return error instanceof Mem0Error && ![401, 402, 429, 503].includes(error.status);
}

/** A Mem0 that works, and answers so, will never take the entry. */
function isRefusal(error: unknown): boolean {
  return error instanceof Mem0Error && [400, 413, 422].includes(error.status);
}

function countFailure(state: Mem0State, error: unknown): void {
  state.problem = describeFailure(error);
  state.failures = (state.failures + 1) % MOST_FAILURES;
  if (state.failures === 0) state.restsUntil = Date.now() + REST_MS;
}

function describeFailure(error: unknown): string {
  const isGarbled = error instanceof ZodError || error instanceof SyntaxError;
  const reason = isGarbled
    ? 'That is not an answer that Mem0 gives. Check memory.mem0.url and memory.mem0.api'
    : error instanceof Mem0Error
      ? error.message
      : `Mem0 could not be reached: ${messageOf(error)}`;
  return `${redact(reason).replace(/\.$/, '')}.`;
}

/** Without a scope of its own, a repository goes by its path at its host, which every clone has in common. */
async function addressOf({ project }: Store, { url, api, scope }: Mem0Settings): Promise<Mem0Address> {
  const origin = scope ?? (await askGit(['config', 'remote.origin.url'], { cwd: project.root }));
  const repository = /([^/:@]+\/[^/:@]+?)(?:\.git)?\/*$/.exec(origin ?? '')?.[1] ?? basename(project.mainRoot);
  return {
    url,
    api: api ?? (new URL(url).hostname === 'api.mem0.ai' ? 'platform' : 'server'),
    // Mem0 refuses an id with white space in it.
    scope: (scope ?? `steplamp:${repository.toLowerCase()}`).replace(/\s+/g, '-'),
  };
}
