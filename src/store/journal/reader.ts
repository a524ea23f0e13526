import { createHash, type Hash } from 'node:crypto';
import { closeSync, openSync, readFileSync, readSync, type Stats, statSync } from 'node:fs';
import { messageOf, Refusal } from '../../engine/errors.ts';
import type { Stamp } from '../../engine/stamp.ts';
import { ifPresent } from '../files.ts';
import { type Position, readCache, writeCache } from './cache.ts';
import { Damage, decodeLine, type Line } from './line.ts';
import type { SigningKey } from './signing-key.ts';

export interface Machine<State, Event> {
  initial: State;
  reduce(state: State, event: Event, stamp: Stamp): State;
  /** A quicker `reduce` for one pass over many lines, which may change the states that it made on the way. */
  reducerForReplay?(): Machine<State, Event>['reduce'];
}

const NEWLINE = 0x0a;
/**
 * How many new lines make the cache worth writing: few on opening, so that `list` is fast, and many while following, so
 * that writes stay cheap.
 */
const CACHE_AFTER = { opening: 16, following: 1000 };

/** Follows a journal file as it grows, verifying each line once. */
export class JournalReader<State, Event> {
  position: Position<State>;
  /** The length of an unfinished last line. */
  tornBytes = 0;
  endsInNewline = true;
  private hash: Hash = createHash('sha256');
  private seen?: Stats;
  private uncached = 0;
  /** The lines before this offset had their signatures checked by another build. */
  private verifiedTo = 0;

  constructor(
    readonly path: string,
    private readonly machine: Machine<State, Event>,
    private readonly key: SigningKey,
    private readonly onLine?: (line: Line<Event>) => void,
  ) {
    this.position = { state: machine.initial, offset: 0, lineNumber: 1, entries: 0, mac: '' };
  }

  get digest(): string {
    return this.hash.copy().digest('hex');
  }

  catchUp(): void {
    const { seen, position } = this;
    const now = statSync(this.path, { throwIfNoEntry: false });
    if (!now) {
      if (position.entries > 0) throw new Refusal(`${this.path} was deleted. Restore it, or start steplamp again.`);
      return;
    }
    // With an incomplete last line, always read: another writer may have replaced it without changing the size or time.
    if (!this.tornBytes && now.ino === seen?.ino && now.size === seen.size && now.mtimeMs === seen.mtimeMs) return;
    if (now.ino === seen?.ino && now.size > position.offset) this.consume(this.readTail(now.size));
    else this.reopen();
    this.seen = now;
    if (!this.onLine && this.uncached >= CACHE_AFTER[seen ? 'following' : 'opening']) {
      writeCache(this.path, this.key, { position: this.position, digest: this.digest });
      this.uncached = 0;
    }
  }

  private readTail(size: number): Buffer {
    const bytes = Buffer.allocUnsafe(size - this.position.offset);
    const descriptor = openSync(this.path, 'r');
    try {
      return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, this.position.offset));
    } finally {
      closeSync(descriptor);
    }
  }

  private reopen(): void {
    const bytes = ifPresent(() => readFileSync(this.path)) ?? Buffer.alloc(0);
    const isFirstRead = this.position.offset === 0;
    const own = { position: this.position, digest: this.digest };
    const cached = isFirstRead ? readCache<State>(this.path, this.key) : undefined;
    const known = cached ?? own;
    const hash = createHash('sha256').update(bytes.subarray(0, known.position.offset));
    const isIntact = hash.copy().digest('hex') === known.digest;
    if (isIntact && cached && (!cached.isOwnBuild || this.onLine)) this.verifiedTo = cached.position.offset;
    else if (isIntact) {
      this.position = known.position;
      this.hash = hash;
      this.endsInNewline = known.position.offset === 0 || bytes[known.position.offset - 1] === NEWLINE;
    } else if (!isFirstRead) {
      // A fresh read throws if a line was edited, and names it. Otherwise whole lines were removed.
      new JournalReader(this.path, this.machine, this.key).catchUp();
      throw new Refusal(`${this.path} was cut short or replaced while in use. Restore it, or start steplamp again.`);
    }
    this.consume(bytes.subarray(this.position.offset));
  }

  private consume(bytes: Buffer): void {
    this.tornBytes = 0;
    const reduce = this.machine.reducerForReplay?.() ?? this.machine.reduce;
    for (let start = 0; start < bytes.length; ) {
      const newline = bytes.indexOf(NEWLINE, start);
      const raw = bytes.subarray(start, newline < 0 ? bytes.length : newline + 1);
      if (!this.accept(raw.toString().trim(), newline >= 0, reduce)) {
        this.tornBytes = raw.length;
        return;
      }
      this.hash.update(raw);
      this.endsInNewline = newline >= 0;
      this.position.offset += raw.length;
      if (newline >= 0) this.position.lineNumber++;
      start += raw.length;
    }
  }

  private accept(text: string, isFinished: boolean, reduce: Machine<State, Event>['reduce']): boolean {
    if (!text) return true;
    try {
      const line = decodeLine<Event>(text, this.position.mac, this.key, this.position.offset < this.verifiedTo);
      if (!line && !isFinished) return false;
      if (!line) throw new Damage('is not JSON');
      this.apply(line, reduce);
      return true;
    } catch (error) {
      const { message, wayOut } =
        error instanceof Damage ? error : new Damage(`cannot be replayed (${messageOf(error)})`);
      throw new Refusal(`${this.path} line ${this.position.lineNumber} ${message}. Nothing was changed. ${wayOut}.`);
    }
  }

  private apply(line: Line<Event>, reduce: Machine<State, Event>['reduce']): void {
    const { position } = this;
    if (position.signer !== undefined && line.key !== position.signer && line.adopts !== this.digest) {
      throw new Damage('is signed with another key than the line before it: one of them is forged');
    }
    position.state = line.events.reduce((state, event) => reduce(state, event, line), position.state);
    position.mac = line.mac;
    position.signer = line.key;
    position.entries++;
    this.uncached++;
    this.onLine?.(line);
  }
}
