import { join } from 'node:path';
import { claim } from '../../store/claim.ts';
import { namesIn } from '../../store/files.ts';
import { sha256 } from '../../store/sha256.ts';
import type { Store } from '../../store/store.ts';
import { memoryFile, readJson, writeJson } from '../catalog.ts';
import { readForgotten } from '../forgotten.ts';
import { INDEX_VERSION, type Indexed, indexed } from '../rank.ts';

export interface Mem0Settings {
  url: string;
  api?: 'platform' | 'server';
  scope?: string;
}

export interface Sending {
  run: string;
  /** `unsure`: a request left, and no answer came back or Mem0 failed. */
  outcome: 'unsure' | 'stored' | 'refused';
  tries?: number;
  /** How often Mem0 failed on this entry while it otherwise worked, and when the entry is next offered. */
  setAside?: { times: number; until: number };
}

/** What is known here of one Mem0. Runs read only this, and so never wait for the network. */
export interface Mem0State {
  /** The `user_id` that all of this is about. */
  scope?: string;
  /** By entry. */
  sent: Record<string, Sending>;
  /** The ids of forgotten entries that were seen in Mem0, and are still to be removed from it. */
  forgotten: string[];
  /** The entries that Mem0 held when it was last asked. */
  shared: Indexed[];
  indexVersion?: number;
  /** What recent searches found, newest last. */
  searches: { query: string; hits: string[] }[];
  failures: number;
  restsUntil?: number;
  problem?: string;
}

export function mem0StatePath(store: Store, { url, scope }: Mem0Settings): string {
  return memoryFile(store, `mem0-${sha256(JSON.stringify([url, scope])).slice(0, 16)}.json`);
}

export function readMem0State(store: Store, settings: Mem0Settings): Mem0State {
  return readState(store, mem0StatePath(store, settings));
}

/** Only for the holder of the file's turn. */
export function saveMem0State(store: Store, path: string, state: Mem0State): void {
  dropForgotten(store, state);
  writeJson(path, state);
}

/** Clears forgotten words from the state of every Mem0 that was ever set. One in use is cleared when its user saves it. */
export function rewriteMem0States(store: Store): void {
  const dir = memoryFile(store, '.');
  for (const name of namesIn(dir).filter((each) => /^mem0-\w+\.json$/.test(each))) {
    const path = join(dir, name);
    const turn = claim(`${path}.turn`);
    if (!turn.held) continue;
    try {
      writeJson(path, readState(store, path));
    } finally {
      turn.release();
    }
  }
}

/** Whether an entry was sent to Mem0 or seen there, and has not been removed since. */
export function mayHold({ sent, forgotten }: Mem0State, id: string): boolean {
  return id in sent || forgotten.includes(id);
}

/** Whether Mem0 would not store an entry, although it worked otherwise. */
export function isTurnedDown({ sent }: Mem0State, id: string): boolean {
  return sent[id]?.outcome === 'refused' || sent[id]?.setAside !== undefined;
}

export function searchFor({ searches }: Mem0State, query: string): Mem0State['searches'][number] | undefined {
  const digest = sha256(query);
  return searches.find((search) => search.query === digest);
}

function readState(store: Store, path: string): Mem0State {
  const state: Mem0State = {
    sent: {},
    forgotten: [],
    shared: [],
    searches: [],
    failures: 0,
    ...readJson<object>(path),
  };
  if (state.indexVersion !== INDEX_VERSION) state.shared = state.shared.map(({ entry }) => indexed(entry));
  state.indexVersion = INDEX_VERSION;
  dropForgotten(store, state);
  return state;
}

/** The id stays until Mem0 has removed the entry, since a later list that was cut short may lack it. */
function dropForgotten(store: Store, state: Mem0State): void {
  const isForgotten = readForgotten(store);
  const ids = state.shared.flatMap(({ entry }) => (isForgotten(entry) ? entry.id : []));
  state.forgotten = [...new Set([...state.forgotten, ...ids])];
  state.shared = state.shared.filter(({ entry }) => !ids.includes(entry.id));
}
