import { appendFileSync, existsSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import type { Actor, Stamp } from '../../engine/stamp.ts';
import { claim, pause } from '../claim.ts';
import { createFile, DRAFT_SUFFIX, isAbandoned, namesIn, PRIVATE_FILE, syncToDisk } from '../files.ts';
import { type Entry, encodeLine } from './line.ts';
import { JournalReader, type Machine } from './reader.ts';
import type { SigningKey } from './signing-key.ts';

const WAIT_FOR_WRITER_MS = 20_000;

/** An append-only, signed log that several processes may write at once. */
export class Journal<State, Event> {
  private readonly reader: JournalReader<State, Event>;
  private hasSwept = false;

  constructor(
    readonly path: string,
    private readonly machine: Machine<State, Event>,
    private readonly key: SigningKey,
  ) {
    this.reader = new JournalReader(path, machine, key);
  }

  /** The state as it is on disk now. Costs one `stat` when nothing has changed. */
  read(): State {
    this.reader.catchUp();
    return this.reader.position.state;
  }

  /** True if another user's key signed the latest line, in which case nothing in the journal can be verified. */
  get isForeign(): boolean {
    const { signer } = this.reader.position;
    return signer !== undefined && signer !== this.key.id;
  }

  /** Calls `decide` with the latest state, and writes its events to disk. Writing to a foreign journal adopts it. */
  commit(actor: Actor, decide: (state: State, stamp: Stamp) => Event[]): State {
    const { reader } = this;
    for (const deadline = Date.now() + WAIT_FOR_WRITER_MS; ; ) {
      const stamp = { actor, at: Date.now() };
      const state = this.read();
      // Taken before deciding, since `decide` may read the journal again.
      const { entries } = reader.position;
      const events = decide(state, stamp);
      if (events.length === 0) return state;
      const turn = claim(join(dirname(this.path), this.turnPrefix + entries));
      if (!turn.held) {
        if (Date.now() > deadline) throw new Refusal(`Process ${turn.holder} has stalled while writing ${this.path}.`);
        pause();
        continue;
      }
      try {
        reader.catchUp();
        if (reader.position.entries !== entries) continue;
        this.append({ ...stamp, events, ...(this.isForeign && { adopts: reader.digest }) });
        this.sweepOnce(entries);
        return this.read();
      } finally {
        turn.release({ forGood: reader.position.entries > entries });
      }
    }
  }

  /** Calls `listener` with every entry so far. Each call of the returned function passes it the entries added since. */
  replay(listener: (entry: Entry<Event>) => void): () => void {
    const reader = new JournalReader(this.path, this.machine, this.key, listener);
    reader.catchUp();
    return () => reader.catchUp();
  }

  /** Like `replay`, with every secret left masked. Each call gives the state so far, or nothing if it is another user's. */
  replayMasked(listener: (entry: Entry<Event>) => void): () => State | undefined {
    const reader = new JournalReader(this.path, this.machine, { ...this.key, unseal: () => undefined }, listener);
    return () => {
      reader.catchUp();
      return reader.position.signer === this.key.id ? reader.position.state : undefined;
    };
  }

  private get turnPrefix(): string {
    return `.${basename(this.path)}.turn-`;
  }

  /** Deletes the lock files and temporary files that killed writers left behind. */
  private sweepOnce(entries: number): void {
    if (this.hasSwept) return;
    this.hasSwept = true;
    const dir = dirname(this.path);
    for (const name of namesIn(dir)) {
      const isPast =
        name.startsWith(this.turnPrefix) && Number.parseInt(name.slice(this.turnPrefix.length), 10) < entries;
      if (name.endsWith(DRAFT_SUFFIX) ? isAbandoned(join(dir, name)) : isPast) rmSync(join(dir, name), { force: true });
    }
  }

  private append(entry: Entry<Event>): void {
    const { position, tornBytes, endsInNewline } = this.reader;
    if (tornBytes > 0) {
      appendFileSync(`${this.path}.torn`, `${readFileSync(this.path).subarray(position.offset)}\n`, {
        mode: PRIVATE_FILE,
      });
      truncateSync(this.path, position.offset);
    }
    if (!endsInNewline) {
      appendFileSync(this.path, '\n');
      this.reader.catchUp();
      if (entry.adopts) entry.adopts = this.reader.digest;
    }
    const line = encodeLine(entry, position.mac, this.key);
    // A journal appears with its first line in it, so an empty one is always damage.
    if (!existsSync(this.path) && createFile(this.path, line, { flush: true })) syncToDisk(dirname(this.path));
    // If this fails part-way, as on a full disk, what it leaves is a torn line.
    else appendFileSync(this.path, line, { flush: true });
  }
}
