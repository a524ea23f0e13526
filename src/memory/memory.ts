import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../engine/errors.ts';
import { literalPrefix } from '../engine/paths.ts';
import { sha256 } from '../store/sha256.ts';
import type { Store } from '../store/store.ts';
import { readCatalog, removeOldCopies } from './catalog.ts';
import type { Entry } from './entry.ts';
import { markForgotten } from './forgotten.ts';
import { type Mem0Settings, type Mem0State, readMem0State, rewriteMem0States, searchFor } from './mem0/state.ts';
import { type Indexed, type Query, type Ranked, rank } from './rank.ts';

/** A repository's memory as it is on disk at one moment. Reading it uses no network. */
export class Memory {
  private readonly occurrences: Indexed[];
  private readonly mem0?: Mem0State;

  constructor(
    private readonly store: Store,
    mem0?: Mem0Settings,
    /** The run that is asking, which knows its own entries already. */
    exceptRun?: string,
  ) {
    const catalog = readCatalog(store, exceptRun);
    this.mem0 = mem0 && readMem0State(store, mem0);
    const isOwn = (id: string): boolean => {
      const run = this.mem0?.sent[id]?.run;
      return run !== undefined && (run === exceptRun || catalog.has(run));
    };
    // While a run's journal can be read it is the truth, whatever Mem0 still holds.
    const teammates = this.mem0?.shared.filter(({ entry }) => !isOwn(entry.id)) ?? [];
    this.occurrences = [...[...catalog.values()].flat(), ...teammates];
  }

  /** Newest first. */
  list(): Entry[] {
    return this.distinct().map(({ entry }) => entry);
  }

  search(query: Omit<Query, 'hits'>, most: number): Ranked[] {
    const hits = this.mem0 && searchFor(this.mem0, query.text)?.hits;
    const exists = (path: string): boolean => existsSync(join(this.store.project.root, literalPrefix(path)));
    return rank(this.distinct(), { ...query, hits }, exists, most);
  }

  /** The entries with these fingerprints, except those that have been forgotten, withdrawn or reworded since. */
  standing(fingerprints: string[]): Entry[] {
    const ids = new Set(fingerprints.map((each) => each.split(' ')[0]));
    const candidates = this.occurrences
      .flatMap(({ entry }) => (ids.has(entry.id) ? entry : []))
      .sort((first, second) => first.at - second.at);
    const newest = new Map(candidates.map((entry) => [fingerprintOf(entry), entry]));
    return fingerprints.flatMap((each) => newest.get(each) ?? []);
  }

  /** Takes an id, or as much of its start as fits only one entry. */
  find(id: string): Entry {
    const wanted = id.trim().toLowerCase();
    const [entry, other] = wanted ? this.list().filter((each) => each.id.startsWith(wanted)) : [];
    if (!entry) throw new Refusal(`No entry has the id "${id}". See: steplamp memory`);
    if (other) throw new Refusal(`Several entries have an id that starts with "${id}". Give more of it.`);
    return entry;
  }

  /** The caches lose its words at once. Mem0 does at the next exchange with it. */
  forget({ id }: Entry): void {
    const copies = [...this.occurrences, ...(this.mem0?.shared ?? [])].filter(({ entry }) => entry.id === id);
    markForgotten(this.store, id, [...new Set(copies.map(({ entry }) => entry.run))]);
    readCatalog(this.store);
    removeOldCopies(this.store);
    rewriteMem0States(this.store);
  }

  /** One for each id: our own before Mem0's, and then the newest. */
  private distinct(): Indexed[] {
    const byId = new Map<string, Indexed>();
    for (const each of this.occurrences) {
      const { id, at, shared } = each.entry;
      const known = byId.get(id)?.entry;
      if (!known || (!shared && at > known.at)) byId.set(id, each);
    }
    return [...byId.values()].sort((first, second) => second.entry.at - first.entry.at);
  }
}

/** Stands for an entry as a worker reads it, and holds none of its words. */
export function fingerprintOf({ id, kind, author, shared, about, text }: Entry): string {
  return `${id} ${sha256(JSON.stringify([kind, author, shared, about, text])).slice(0, 10)}`;
}
