import type { PaneId, Program, Tab, TabDetails, TabState } from '../host.ts';
import { isBoxCovered, isComposing } from '../input/claude-box.ts';
import type { Screen } from '../paint/screen.ts';
import type { Processes } from '../processes/processes.ts';
import type { Emit } from '../protocol.ts';
import { DialogWatch } from './dialog-watch.ts';
import { type Followed, paneToFollow } from './follow.ts';
import { Pane } from './pane.ts';

interface Parts {
  marker: string;
  screen: Screen;
  processes: Processes;
  emit: Emit;
  colour(slot: number): string | undefined;
  /** Makes room for the row of tabs, or gives it back. Returns the size that panes have then. */
  arrange(hasTabs: boolean): { width: number; height: number };
  isHalted(): boolean;
}

interface Entry extends Followed {
  tab: Tab & TabDetails;
  pane: Pane;
  dialog: DialogWatch;
  shownAt: number;
  /** It goes as soon as it has exited and is out of sight. */
  isClosed: boolean;
}

const LEAD_SCROLLBACK = 6000;
/** Less than the lead's, since there may be many workers: about 5 MB at 200 columns. */
const WORKER_SCROLLBACK = 2000;
/** Of one group's ended workers, only the latest keep their tabs, so a long run's memory stays flat. */
const MOST_ENDED = 6;
/** The pane stays put for this long after a key, a click or a turn of the wheel. */
const HOLD_AFTER_INPUT_MS = 2000;

/** Every program that has a tab, and which of them is on screen. */
export class Panes {
  private readonly entries = new Map<PaneId, Entry>();
  private current: Entry | undefined;
  private chosenAt = 0;
  private touchedAt = Number.NEGATIVE_INFINITY;
  private timer: NodeJS.Timeout | undefined;
  private published = '';
  private started = 0;

  constructor(private readonly parts: Parts) {}

  get all(): Pane[] {
    return [...this.entries.values()].map(({ pane }) => pane);
  }

  get(id: PaneId): Pane | undefined {
    return this.entries.get(id)?.pane;
  }

  start(program: Program, tab: Tab): Pane {
    const { marker, screen, processes, emit, colour, arrange } = this.parts;
    const { id } = tab;
    const old = this.entries.get(id);
    const isFirst = (this.inGroup(tab.group)[0]?.tab.id ?? id) === id;
    const { width, height } = arrange(this.entries.size + (old ? 0 : 1) > 1);
    if (old) void this.end(id);
    const ownMarker = `${marker}-${++this.started}`;
    const script = processes.shellScript(ownMarker, program.env.CLAUDE_ENV_FILE);
    const env = { ...program.env, ...(script && { CLAUDE_ENV_FILE: script }) };
    const updateActivity = (): void => {
      const activity = dialog.isOpen && pane.isRunning ? 'blocked' : pane.activity;
      if (this.get(id) !== pane || activity === entry.activity) return;
      if (activity === 'working' && entry.activity !== 'blocked') entry.workingSince = performance.now();
      entry.activity = activity;
      emit('activity', activity, id);
      this.changed();
    };
    const dialog = new DialogWatch(
      { isCovered: () => isBoxCovered(pane), isUnwatched: () => screen.pane !== pane && !this.parts.isHalted() },
      updateActivity,
    );
    const pane: Pane = new Pane(
      { ...program, env },
      {
        marker,
        ownMarker,
        columns: width,
        rows: height,
        scrollback: isFirst ? LEAD_SCROLLBACK : WORKER_SCROLLBACK,
        colour,
        // A hidden pane may not ring the bell, or set the clipboard or the title.
        relay: (sequence) => screen.pane === pane && screen.relay(sequence),
        onTitle: (title) => screen.pane === pane && screen.setTitle(title),
        onOutput: (output) => {
          if (screen.pane === pane) screen.show(pane, output);
          else pane.emulator.write(output);
          dialog.lookSoon();
        },
        onTyped: (typed) => {
          this.chosenAt = performance.now();
          emit('typed', typed, id);
        },
        onActivity: updateActivity,
        onExit: (exit) => {
          if (this.get(id) !== pane) return;
          entry.finishedAt ||= performance.now();
          screen.paint();
          emit('exit', exit, id);
          this.changed();
        },
      },
    );
    const entry: Entry = {
      tab,
      pane,
      dialog,
      activity: 'unknown',
      workingSince: 0,
      finishedAt: 0,
      shownAt: 0,
      isClosed: false,
    };
    this.entries.set(id, entry);
    processes.add(pane.pid);
    if (this.current === old) this.display(entry);
    this.changed();
    return pane;
  }

  describe(id: PaneId, details: TabDetails): void {
    const entry = this.entries.get(id);
    if (!entry) return;
    entry.tab = { ...entry.tab, ...details };
    const { mark } = entry.tab;
    const isFinished = mark === 'done' || mark === 'failed' || !entry.pane.isRunning;
    entry.finishedAt = isFinished ? entry.finishedAt || performance.now() : 0;
    this.changed();
  }

  async end(id: PaneId): Promise<void> {
    const pane = this.get(id);
    await pane?.end((pid) => this.parts.processes.end(pane.ownMarker, pid));
  }

  async close(id: PaneId): Promise<void> {
    const entry = this.entries.get(id);
    if (!entry) return;
    await this.end(id);
    entry.isClosed = true;
    entry.finishedAt = performance.now();
    this.changed();
  }

  /** The person's own choice. */
  show(id: PaneId): void {
    const entry = this.entries.get(id);
    if (!entry) return;
    this.chosenAt = performance.now();
    this.display(entry);
    this.touch();
    this.changed();
  }

  showGroup(group: string | undefined): void {
    const [latest] = this.inGroup(group).toSorted((one, other) => other.shownAt - one.shownAt);
    if (!latest || group === this.current?.tab.group) return;
    this.display(latest);
    // Whoever has started working there in the meantime is followed at once.
    this.chosenAt = 0;
    this.touchedAt = Number.NEGATIVE_INFINITY;
    this.changed();
  }

  /** Leaves a pane whose program has ended, for when the person needs someone to talk to. */
  showRunning(): void {
    const running = this.inGroup(this.current?.tab.group).find(({ pane }) => pane.isRunning);
    if (running && !this.current?.pane.isRunning) this.show(running.tab.id);
  }

  /** A message could not be typed into this pane. */
  heldUp(id: PaneId): void {
    const dialog = this.entries.get(id)?.dialog;
    if (!dialog) return;
    dialog.isPersonsOwn = false;
    dialog.lookSoon();
  }

  /** The person typed, clicked or scrolled in the shown pane. */
  touch(): void {
    this.touchedAt = performance.now();
    if (this.entries.size > 1) this.timer ??= setTimeout(() => this.changed(), HOLD_AFTER_INPUT_MS);
  }

  changed(): void {
    this.follow();
    this.dropEnded();
    const tabs = [...this.entries.values()].map(
      ({ tab, pane, activity }): TabState => ({ ...tab, activity, isRunning: pane.isRunning }),
    );
    const shown = this.current?.tab.id;
    const text = JSON.stringify([tabs, shown]);
    if (text !== this.published) this.parts.emit('tabs', tabs, shown);
    this.published = text;
  }

  private inGroup(group: string | undefined): Entry[] {
    return [...this.entries.values()].filter(({ tab }) => tab.group === group);
  }

  private follow(): void {
    const { current } = this;
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!current || this.parts.isHalted()) return;
    const next = paneToFollow(this.inGroup(this.current?.tab.group), current, this.chosenAt);
    if (!next) return;
    const wait = Math.max(next.at, this.touchedAt + HOLD_AFTER_INPUT_MS) - performance.now();
    if (wait > 0) this.timer = setTimeout(() => this.changed(), Math.ceil(wait));
    else if (!isComposing(current.pane) && current.pane.emulator.scrolledBy === 0) this.display(next.pane);
  }

  private display(entry: Entry): void {
    const left = this.current;
    if (left) left.dialog.isPersonsOwn = left.pane.typedAt > left.shownAt && isBoxCovered(left.pane);
    this.current = entry;
    entry.shownAt = performance.now();
    this.parts.screen.setPane(entry.pane);
    left?.dialog.lookSoon();
  }

  private dropEnded(): void {
    const kept = new Map<string | undefined, number>();
    const { size } = this.entries;
    for (const entry of [...this.entries.values()].reverse()) {
      const { tab, pane, isClosed } = entry;
      if (!pane.hasExited || entry === this.current) continue;
      if (!isClosed) kept.set(tab.group, (kept.get(tab.group) ?? 0) + 1);
      if (!isClosed && (kept.get(tab.group) ?? 0) <= MOST_ENDED) continue;
      this.entries.delete(tab.id);
      pane.emulator.term.dispose();
    }
    if (this.entries.size < size) this.parts.arrange(this.entries.size > 1);
  }
}
