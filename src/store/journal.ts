import { appendFileSync, readFileSync, truncateSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Refusal } from '../engine/errors.ts';
import type { Actor, Stamp } from '../engine/stamp.ts';
import { claim } from './claim.ts';
import { ifPresent, PRIVATE_FILE, syncToDisk } from './files.ts';
import { type Entry, encodeLine } from './journal-line.ts';
import { JournalReader, type Machine } from './journal-reader.ts';
import type { SigningKey } from './signing-key.ts';

const WAIT_FOR_WRITER_MS = 20_000;
const NAP = new Int32Array(new SharedArrayBuffer(4));

/** An append-only, signed log that several processes may write at once. */
export class Journal<State, Event> {
  private readonly reader: JournalReader<State, Event>;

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

  /** The latest line is another user's, so nothing in the journal can be verified. */
  get isForeign(): boolean {
    const { signer } = this.reader.position;
    return signer !== undefined && signer !== this.key.id;
  }

  /** Decides on the latest state and returns once the events are on disk. Writing to a foreign journal adopts it. */
  commit(actor: Actor, decide: (state: State, stamp: Stamp) => Event[]): State {
    const { reader } = this;
    for (const deadline = Date.now() + WAIT_FOR_WRITER_MS; ; ) {
      const stamp = { actor, at: Date.now() };
      const events = decide(this.read(), stamp);
      if (events.length === 0) return reader.position.state;
      const { entries } = reader.position;
      const turn = claim(join(dirname(this.path), `.${basename(this.path)}.turn-${entries}`));
      if (!turn.held) {
        if (Date.now() > deadline) throw new Refusal(`Process ${turn.holder} has stalled while writing ${this.path}.`);
        Atomics.wait(NAP, 0, 0, 1);
        continue;
      }
      try {
        reader.catchUp();
        if (reader.position.entries !== entries) continue;
        this.append({ ...stamp, events, ...(this.isForeign && { adopts: reader.digest }) });
        return this.read();
      } finally {
        turn.release({ forGood: reader.position.entries > entries });
      }
    }
  }

  /** Calls back with every entry, from the first; each later call of the result goes on from there. */
  replay(listener: (entry: Entry<Event>) => void): () => void {
    const reader = new JournalReader(this.path, this.machine, this.key, listener);
    reader.catchUp();
    return () => reader.catchUp();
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
    // If this fails part-way, as on a full disk, what it leaves is a torn line.
    appendFileSync(this.path, encodeLine(entry, position.mac, this.key), { mode: PRIVATE_FILE, flush: true });
    if (position.entries === 0) ifPresent(() => syncToDisk(dirname(this.path)));
  }
}
