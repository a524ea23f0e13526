import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../engine/errors.ts';
import { literalPrefix } from '../engine/paths.ts';
import { sha256 } from '../store/sha256.ts';
import type { Store } from '../store/store.ts';
import { markForgotten, readCatalog, readForgotten } from './catalog.ts';
import type { Entry } from './entry.ts';
import { type Mem0Settings, type Mem0State, readMem0State } from './mem0/state.ts';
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
    const isForgotten = readForgotten(store);
    const catalog = readCatalog(store, exceptRun);
    this.mem0 = mem0 && readMem0State(store, mem0);
    // For our own runs the journals are the truth, whatever Mem0 still holds.
    const teammates = this.mem0?.shared.filter(({ entry }) => !this.mem0?.sent[entry.id]) ?? [];
    this.occurrences = [...[...catalog.values()].flat(), ...teammates].filter(({ entry }) => !isForgotten(entry));
  }

  /** Newest first. */
  list(): Entry[] {
    return this.distinct().map(({ entry }) => entry);
  }

  search(query: Omit<Query, 'hits'>, most: number): Ranked[] {
    const hits = this.mem0?.searches.find((search) => search.query === sha256(query.text))?.hits;
    const exists = (path: string): boolean => existsSync(join(this.store.project.root, literalPrefix(path)));
    return rank(this.distinct(), { ...query, hits }, exists, most);
  }

  /** Those of some entries, chosen earlier, that have not been forgotten or withdrawn since. */
  standing(entries: Entry[]): Entry[] {
    const ids = new Set(this.occurrences.map(({ entry }) => entry.id));
    const isForgotten = readForgotten(this.store);
    // A teammate's entry that only a search found is missing from the next list that Mem0 gives.
    return entries.filter((entry) => (entry.shared ? !isForgotten(entry) : ids.has(entry.id)));
  }

  /** Takes an id, or as much of its start as fits only one entry. */
  find(id: string): Entry {
    const wanted = id.trim().toLowerCase();
    const [entry, other] = wanted ? this.list().filter((each) => each.id.startsWith(wanted)) : [];
    if (!entry) throw new Refusal(`No entry has the id "${id}". See: steplamp memory`);
    if (other) throw new Refusal(`Several entries have an id that starts with "${id}". Give more of it.`);
    return entry;
  }

  forget({ id }: Entry): void {
    const copies = [...this.occurrences, ...(this.mem0?.shared ?? [])].map(({ entry }) => entry);
    markForgotten(
      this.store,
      copies.filter((entry) => entry.id === id),
    );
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
