import { setTimeout as sleep } from 'node:timers/promises';
import type { Focus, KeyChoice, Layer, Layout, PaneId, Program, Rect, Rgb, Tab } from './host.ts';
import { keysToInterrupt, keysToSubmit } from './input/claude-box.ts';
import { decodeInput } from './input/decoder.ts';
import { InputRouter } from './input/router.ts';
import { type LayoutInput, layoutFor } from './layout.ts';
import { LAST_ANSWER, type OuterTerminal } from './outer-terminal.ts';
import { Screen } from './paint/screen.ts';
import type { Pane } from './pane/pane.ts';
import { Panes } from './pane/panes.ts';
import type { Processes } from './processes/processes.ts';
import type { Emit, Notice, WorkerStart } from './protocol.ts';

interface Parts {
  start: WorkerStart;
  outer: OuterTerminal;
  processes: Processes;
  notify(notice: Notice): void;
}

/** `talking`: the program on screen runs. What it had started stays frozen, and so do the other panes. */
type Hold = 'none' | 'frozen' | 'talking';

const RESIZE_SETTLE_MS = 100;
/** The screen lags a key by up to this long, so it is not read for a draft until then. */
const TYPING_PAUSE_MS = 400;
const LONGEST_CANCEL_MS = 2500;

/** The state of the main thread: the panes, the focus and the halt. */
export class Session {
  readonly screen: Screen;
  readonly panes: Panes;
  layout: Layout;
  focus: Focus;
  isLent = false;
  private readonly router: InputRouter;
  private readonly colours = new Map<number, string>();
  private readonly emit: Emit = (name, ...args) => this.parts.notify({ kind: 'event', name, args });
  private size: LayoutInput;
  private hold: Hold = 'none';
  private halts = 0;
  private hasEntered = false;
  private themeReport = '';
  private resizeTimer: NodeJS.Timeout | undefined;

  constructor(private readonly parts: Parts) {
    const { start, outer } = parts;
    this.size = start.screen;
    this.layout = layoutFor(this.size);
    this.focus = this.size.hasPane ? 'pane' : 'sidebar';
    this.screen = new Screen(outer, this.size.columns, this.size.rows);
    this.panes = new Panes({
      marker: start.marker,
      screen: this.screen,
      processes: parts.processes,
      emit: this.emit,
      colour: (slot) => this.colours.get(slot),
      arrange: (hasTabs) => this.arrangeTabs(hasTabs),
      isHalted: () => this.hold !== 'none',
    });
    this.router = new InputRouter(this, this.emit);
    outer.onInput = decodeInput((tokens) => this.router.route(tokens));
    process.stdout.on('error', () => {});
    process.on('SIGWINCH', () => this.followSize());
    process.on('SIGTSTP', this.suspend);
    process.on('SIGCONT', () => outer.isOurs && this.enter());
  }

  get pane(): Pane | undefined {
    return this.screen.pane;
  }

  get isFrozen(): boolean {
    return this.hold === 'frozen';
  }

  configure(keys: KeyChoice, sidebarWidth: number | undefined): void {
    this.router.keys = keys;
    this.rearrange({ sidebarWidth });
  }

  start(program: Program, tab: Tab): void {
    const pane = this.panes.start(program, tab);
    if (this.hold === 'talking') {
      this.parts.processes.freeze([pane.pid]);
      this.applyHold();
    }
    this.router.sendRun();
    this.draw(this.screen.layers);
  }

  // While one Claude talks, the others are frozen, and would act on the keys typed to them when released.
  show(id: PaneId): void {
    if (this.hold !== 'talking') this.panes.show(id);
  }

  showGroup(group: string | undefined): void {
    if (this.hold !== 'talking') this.panes.showGroup(group);
  }

  /** The terminal is taken only now, so that a refusal at start-up never flashes the screen. */
  draw(layers: Layer[]): void {
    this.screen.draw(layers);
    if (!this.hasEntered) this.enter();
  }

  setFocus(focus: Focus): void {
    if (focus === this.focus || !this.size.hasPane) return;
    this.focus = focus;
    this.screen.setPaneFocus(focus === 'pane');
    this.emit('focus', focus);
  }

  /**
   * Handles what the terminal sends by itself. Its colours are cached, since a program that asks expects an answer at
   * once.
   */
  handleReport(bytes: string): void {
    const [, slot, colour] = /^\x1b\](1[01]);([ -~]+)/.exec(bytes) ?? [];
    if (colour) {
      this.colours.set(Number(slot), colour);
      if (slot === '11') this.parts.notify({ kind: 'rearrange', change: { background: readColour(colour) } });
    } else if (bytes.startsWith('\x1b[?997;')) {
      this.themeReport = bytes;
      this.parts.outer.askColours();
    } else if (LAST_ANSWER.test(bytes)) {
      for (const pane of this.panes.all) if (pane.wantsTheme) pane.send(this.themeReport);
      this.themeReport = '';
    } else if (!this.isFrozen) this.pane?.send(bytes);
  }

  halt(): void {
    this.freeze();
    this.halts++;
    this.emit('halt');
  }

  freeze(): void {
    this.parts.processes.freeze(this.panes.all.flatMap((pane) => (pane.hasExited ? [] : pane.pid)));
    this.hold = 'frozen';
  }

  thaw(haltsSeen: number): void {
    if (haltsSeen < this.halts || this.hold === 'none') return;
    this.hold = 'none';
    this.parts.processes.thaw();
    this.panes.touch();
  }

  async cancelTurn(): Promise<void> {
    if (!this.isFrozen) return;
    this.panes.showRunning();
    const cancelled = this.pane && interrupt(this.pane);
    this.hold = 'talking';
    this.applyHold();
    await cancelled;
  }

  async interrupt(id: PaneId): Promise<void> {
    const pane = this.panes.get(id);
    if (pane) await interrupt(pane);
  }

  type(message: string, id: PaneId): boolean {
    const pane = this.panes.get(id);
    const isPaused = this.isFrozen || (this.hold === 'talking' && pane !== this.pane);
    if (!pane?.isRunning || isPaused || performance.now() - pane.typedAt < TYPING_PAUSE_MS) return false;
    const keys = keysToSubmit(pane, message);
    if (!keys) {
      this.panes.heldUp(id);
      return false;
    }
    pane.sendText(keys);
    pane.typedAt = performance.now();
    return true;
  }

  async lendTerminal([file = '', ...args]: string[]): Promise<number> {
    const { execa } = await import('execa');
    this.isLent = true;
    await this.parts.outer.leave();
    const { exitCode = 127 } = await execa(file, args, { stdio: 'inherit', reject: false });
    this.isLent = false;
    this.enter();
    return exitCode;
  }

  /** Stops the whole job, as Ctrl+Z does for any program. Claude stops too, since nobody would answer its hooks. */
  readonly suspend = async (): Promise<void> => {
    const { outer, processes } = this.parts;
    const wasOurs = outer.isOurs;
    if (!wasOurs && !this.isLent) return;
    processes.freeze();
    await outer.leave();
    process.off('SIGTSTP', this.suspend);
    process.kill(0, 'SIGTSTP');
    process.on('SIGTSTP', this.suspend);
    if (wasOurs) this.enter();
    this.applyHold();
  };

  private applyHold(): void {
    const { processes } = this.parts;
    if (this.hold === 'none') processes.thaw();
    else if (this.hold === 'talking' && this.pane) processes.thawGroup(this.pane.pid);
  }

  private enter(): void {
    this.hasEntered = true;
    this.parts.outer.enter();
    this.followSize();
  }

  private followSize(): void {
    const { columns, rows } = this.parts.outer.size ?? this.size;
    if (columns !== this.size.columns || rows !== this.size.rows) {
      this.parts.notify({ kind: 'rearrange', change: { columns, rows } });
      this.rearrange({ columns, rows });
    }
    this.screen.reset(columns, rows);
  }

  private rearrange(change: Partial<LayoutInput>): void {
    this.size = { ...this.size, ...change };
    this.layout = layoutFor(this.size);
    this.screen.setPaneTop(this.layout.pane?.y ?? 0);
    clearTimeout(this.resizeTimer);
    if (this.pane) this.resizeTimer = setTimeout(() => this.resizePanes(), RESIZE_SETTLE_MS);
  }

  private arrangeTabs(hasTabs: boolean): Rect {
    if (hasTabs !== Boolean(this.size.hasTabs)) {
      this.parts.notify({ kind: 'rearrange', change: { hasTabs } });
      this.rearrange({ hasTabs });
      this.resizePanes();
    }
    return this.layout.pane ?? this.layout.sidebar;
  }

  private resizePanes(): void {
    const { width, height } = this.layout.pane ?? this.layout.sidebar;
    for (const pane of this.panes.all) pane.resize(width, height);
    this.screen.paint();
  }
}

/** A terminal gives a colour as `rgb:` and three parts of one to four hexadecimal digits. */
function readColour(answer: string): Rgb | undefined {
  const parts = /^rgba?:([\da-f]{1,4})\/([\da-f]{1,4})\/([\da-f]{1,4})/i.exec(answer)?.slice(1);
  return parts?.map((part) => Math.round((255 * Number.parseInt(part, 16)) / (16 ** part.length - 1))) as
    | Rgb
    | undefined;
}

async function interrupt(pane: Pane): Promise<void> {
  const keys = keysToInterrupt(pane);
  pane.send(keys);
  const end = Date.now() + LONGEST_CANCEL_MS;
  while (keys && pane.isRunning && pane.activity !== 'idle' && Date.now() < end) await sleep(10);
}
