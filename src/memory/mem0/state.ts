import { sha256 } from '../../store/sha256.ts';
import type { Store } from '../../store/store.ts';
import { memoryFile, readJson } from '../catalog.ts';
import { INDEX_VERSION, type Indexed, indexed } from '../rank.ts';

export interface Mem0Settings {
  url: string;
  api?: 'platform' | 'server';
  scope?: string;
}

/** What is known here of one Mem0. Runs read only this, and so never wait for the network. */
export interface Mem0State {
  /** By entry. `unsure`: a request left, and no answer came back or Mem0 failed. */
  sent: Record<string, { run: string; outcome: 'unsure' | 'stored' | 'refused'; tries?: number }>;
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
  const state = readJson<Mem0State>(mem0StatePath(store, settings)) ?? {
    sent: {},
    shared: [],
    searches: [],
    failures: 0,
  };
  if (state.indexVersion === INDEX_VERSION) return state;
  return { ...state, indexVersion: INDEX_VERSION, shared: state.shared.map(({ entry }) => indexed(entry)) };
}

/** Whether an entry was sent to Mem0 or seen there, and has not been removed since. */
export function mayHold({ sent, shared }: Mem0State, id: string): boolean {
  return id in sent || shared.some(({ entry }) => entry.id === id);
}
