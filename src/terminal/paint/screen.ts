import { clip, oneLine, plural } from '../../engine/text.ts';
import type { Layer } from '../host.ts';
import { contains } from '../layout.ts';
import { type OuterTerminal, pastTmux } from '../outer-terminal.ts';
import type { Pane } from '../pane/pane.ts';
import { BEGIN_FRAME, END_FRAME, FULL_CHUNK } from '../pane/pty-reader.ts';
import { BASE_MODES } from '../pane/requests.ts';
import { Compositor } from './compositor.ts';

const BELL = '\x07';
const FRAME_MS = 16;
const FLOOD_FRAME_MS = 33;
/** Output this soon after a key is assumed to be its echo, and is painted without waiting for the next frame. */
const ECHO_MS = 50;
const ECHO_CHUNKS = 3;
/** How long a synchronized update may stay unfinished before it is painted anyway. */
const LONGEST_FRAME_MS = 1000;
/** An update this small reaches the terminal in one piece, and needs no frame around it. */
const SMALL_UPDATE = 48;
const MOST_RELAYED = 64;

/** Decides when to paint, and sends each frame with the cursor, the modes and the title that go with it. */
export class Screen {
  pane: Pane | undefined;
  layers: Layer[] = [];
  private compositor: Compositor;
  private paneTop = 0;
  private hasPaneFocus = true;
  private cursor = { x: 0, y: 0, isVisible: false };
  private isCursorShown = false;
  private scrolledBy = 0;
  private relayed: string[] = [];
  private title = '';
  private attention: string | undefined;
  private paintedAt = 0;
  private frameBeganAt = 0;
  private keyAt = 0;
  private echoChunks = 0;
  private timer: NodeJS.Timeout | undefined;
  private timerDueAt = 0;

  constructor(
    private readonly outer: OuterTerminal,
    columns: number,
    rows: number,
  ) {
    this.compositor = new Compositor(columns, rows);
    outer.onDrain = () => this.paint();
  }

  /** Paints every cell anew, for when the terminal's contents are no longer known. */
  reset(columns: number, rows: number): void {
    this.compositor = new Compositor(columns, rows);
    this.isCursorShown = false;
    this.relay('\x1b[?25l');
    if (this.pane) this.capture(this.pane);
    if (this.title || this.attention) this.showTitle();
    this.draw(this.layers);
  }

  draw(layers: Layer[]): void {
    this.layers = layers;
    this.stackLayers();
    this.paint();
  }

  setPane(pane: Pane): void {
    this.pane = pane;
    pane.emulator.markAllDirty();
    this.capture(pane);
    this.paint();
  }

  setPaneTop(top: number): void {
    this.paneTop = top;
  }

  setPaneFocus(hasPaneFocus: boolean): void {
    this.hasPaneFocus = hasPaneFocus;
    this.paint();
  }

  expectEcho(): void {
    this.keyAt = performance.now();
    this.echoChunks = ECHO_CHUNKS;
  }

  /** Feeds the pane's emulator, and paints now or soon. */
  show({ emulator }: Pane, output: string): void {
    const now = performance.now();
    const isEcho = now - this.keyAt < ECHO_MS && this.echoChunks-- > 0;
    const isFlood = output.length >= FULL_CHUNK;
    const frameEnd = output.length < END_FRAME.length ? -1 : output.lastIndexOf(END_FRAME);
    // Stop at the end of a frame, or a program that draws without pause would always be caught in the middle of one.
    const split = frameEnd < 0 ? output.length : frameEnd + END_FRAME.length;
    const wasInFrame = emulator.modes.synchronizedOutput;
    emulator.write(split === output.length ? output : output.slice(0, split));
    const isWhole = !emulator.modes.synchronizedOutput && (frameEnd >= 0 || wasInFrame || !isFlood);
    const isPainted = isWhole && (isEcho || now - this.paintedAt >= FRAME_MS);
    if (isPainted) this.paint();
    if (split < output.length) emulator.write(output.slice(split));
    if (!wasInFrame || frameEnd >= 0) this.frameBeganAt = now;
    if (isPainted && split === output.length) return;
    if (emulator.modes.synchronizedOutput) this.paintBy(now + LONGEST_FRAME_MS);
    else this.paintBy(isWhole ? this.paintedAt + FRAME_MS : Math.max(now + 4, this.paintedAt + FLOOD_FRAME_MS));
  }

  /** Passes a sequence on with the next frame. */
  relay(sequence: string): void {
    if (this.relayed.push(sequence) > MOST_RELAYED) this.relayed.shift();
  }

  setTitle(title: string): void {
    this.title = title;
    if (!this.attention) this.showTitle();
  }

  callForAttention(message: string | undefined): void {
    const text = message === undefined ? undefined : clip(oneLine(message), 200);
    if (text === this.attention) return;
    this.attention = text;
    this.showTitle();
    if (text) this.relay(pastTmux(notification(text)) + BELL);
    this.paint();
  }

  /** Does nothing while the terminal is behind: the frames in between are dropped, and it catches up when it drains. */
  paint(): void {
    const { outer, pane } = this;
    if (!outer.isReady) return;
    this.paintedAt = performance.now();
    const isMidFrame = pane?.emulator.modes.synchronizedOutput && this.paintedAt - this.frameBeganAt < LONGEST_FRAME_MS;
    if (isMidFrame) this.paintBy(this.frameBeganAt + LONGEST_FRAME_MS);
    else if (pane) this.capture(pane);

    const { x, y, isVisible } = this.cursor;
    const showCursor = isVisible && this.hasPaneFocus && !this.layers.some((layer) => contains(layer, x, y));
    let update = this.compositor.render(x, y);
    if (update.length > SMALL_UPDATE) {
      update = `${BEGIN_FRAME}${this.isCursorShown ? '\x1b[?25l' : ''}${update}${showCursor ? '\x1b[?25h' : ''}${END_FRAME}`;
    } else if (showCursor !== this.isCursorShown) update += showCursor ? '\x1b[?25h' : '\x1b[?25l';
    this.isCursorShown = showCursor;

    let preamble = outer.switchTo(pane?.isRunning ? pane.wantedModes() : BASE_MODES);
    if (this.relayed.length > 0) preamble += this.relayed.splice(0).join('');
    if (preamble || update) outer.write(preamble + update);
    if (this.timer && !isMidFrame) {
      clearTimeout(this.timer);
      this.timer = undefined;
    }
  }

  private capture({ emulator }: Pane): void {
    this.compositor.capture(emulator, this.paneTop);
    this.cursor = emulator.cursor;
    if (this.cursor.y >= emulator.term.rows) this.cursor = { x: 0, y: emulator.term.rows - 1, isVisible: false };
    this.cursor.y += this.paneTop;
    if (emulator.scrolledBy === this.scrolledBy) return;
    this.scrolledBy = emulator.scrolledBy;
    this.stackLayers();
  }

  private stackLayers(): void {
    const term = this.scrolledBy > 0 ? this.pane?.emulator.term : undefined;
    const label = ` ↓ ${plural(this.scrolledBy, 'more line')} `;
    const width = label.length;
    const badge = term
      ? [{ x: term.cols - width, y: this.paneTop + term.rows - 1, width, height: 1, lines: [`\x1b[7m${label}`] }]
      : [];
    this.compositor.setLayers([...badge, ...this.layers]);
  }

  private paintBy(dueAt: number): void {
    if (this.timer && this.timerDueAt <= dueAt) return;
    clearTimeout(this.timer);
    this.timerDueAt = dueAt;
    this.timer = setTimeout(
      () => {
        this.timer = undefined;
        this.paint();
      },
      Math.ceil(Math.max(1, dueAt - performance.now())),
    );
  }

  private showTitle(): void {
    this.relay(`\x1b]0;${this.attention ?? this.title}\x07`);
  }
}

/** A desktop notification, in the terminal's own dialect. */
function notification(text: string): string {
  const { KITTY_WINDOW_ID, VTE_VERSION } = process.env;
  if (KITTY_WINDOW_ID) return `\x1b]99;;steplamp: ${text}\x07`;
  return VTE_VERSION ? `\x1b]777;notify;steplamp;${text}\x07` : `\x1b]9;steplamp: ${text}\x07`;
}
