import type { SocketConstructorOpts } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { ReadStream } from 'node:tty';
import { FdWriter } from './paint/fd-writer.ts';

/** The modes that follow the pane's program, each as the sequence that selects it. */
export interface Modes {
  cursorKeys: string;
  keypad: string;
  focusReports: string;
  themeReports: string;
  mouse: string;
  kittyKeys: string;
  otherKeys: string;
  cursorShape: string;
  progress: string;
}

export const PLAIN_MODES: Modes = {
  cursorKeys: '\x1b[?1l',
  keypad: '\x1b>',
  focusReports: '\x1b[?1004l',
  themeReports: '\x1b[?2031l',
  mouse: '\x1b[?1003l\x1b[?1002l\x1b[?1000l',
  kittyKeys: '\x1b[<u',
  otherKeys: '\x1b[>4m',
  cursorShape: '\x1b[0 q',
  progress: pastTmux('\x1b]9;4;0;\x07'),
};

/**
 * Asks for the colours, then sends a query that every terminal answers. Answers come in order, so that one is the last.
 */
const ASK_COLOURS = '\x1b]10;?\x1b\\\x1b]11;?\x1b\\\x1b[c';
export const LAST_ANSWER = /\x1b\[\?[\d;]*c/;
const ENTER = `\x1b[22;0t\x1b[?1049h\x1b[m\x1b[?25l\x1b[?7l\x1b[?2004h\x1b[?1006h`;
const LEAVE = '\x1b[?2026l\x1b[?1006l\x1b[?2004l\x1b[?7h\x1b[m\x1b[?1049l\x1b[?25h\x1b[23;0t';
/** Undoes every mode that it is harmless to undo, for after a crash, when it is not known which were set. */
export const RESTORE_ANYTHING = Object.values({ ...PLAIN_MODES, progress: '' }).join('') + LEAVE;

const LONGEST_ANSWER_MS = 500;
const LONGEST_FLUSH_MS = 2000;

/** The person's terminal, and the only owner of its modes. */
export class OuterTerminal {
  isOurs = false;
  onInput: (bytes: string) => void = () => {};
  onDrain: () => void = () => {};
  private readonly writer = new FdWriter(1, () => this.onDrain());
  private keyboard: ReadStream | undefined;
  private isClosed = false;
  private answerDueAt = 0;
  private modes = PLAIN_MODES;

  constructor(private readonly onHangUp: () => void) {}

  /** False while the terminal is lent out or has not read what it was last sent. */
  get isReady(): boolean {
    return this.isOurs && !this.writer.isBackedUp;
  }

  /** Asked afresh, since no signal tells a suspended program of a resize. */
  get size(): { columns: number; rows: number } | undefined {
    const size: number[] = [];
    outputHandle().getWindowSize(size);
    const [columns, rows] = size;
    return columns && rows ? { columns, rows } : undefined;
  }

  enter(): void {
    if (this.isClosed) return;
    this.keyboard ??= this.openKeyboard();
    // Twice, since Node skips a mode that it thinks is set, and a shell may have changed it while we were stopped.
    this.keyboard.setRawMode(false).setRawMode(true).resume();
    // Node makes a terminal's writes blocking, so that a stalled one would stall the halt key too.
    outputHandle().setBlocking(false);
    if (this.isOurs) return;
    this.isOurs = true;
    this.write(ENTER);
    this.askColours();
  }

  askColours(): void {
    if (!this.isOurs) return;
    this.write(ASK_COLOURS);
    this.answerDueAt = Date.now() + LONGEST_ANSWER_MS;
  }

  async leave(): Promise<void> {
    if (!this.isOurs) return;
    this.isOurs = false;
    this.write(this.switchTo(PLAIN_MODES) + LEAVE);
    await this.flush();
    // Wait for the terminal's pending answers, or they would be typed into the shell after steplamp exits.
    while (Date.now() < this.answerDueAt) await sleep(2);
    this.keyboard?.setRawMode(false).pause();
  }

  /** Leaves for good. */
  close(): Promise<void> {
    this.isClosed = true;
    this.onInput = () => {};
    return this.leave();
  }

  /** Resolves once the terminal has read everything, or is taken for dead. */
  async flush(): Promise<void> {
    for (const end = Date.now() + LONGEST_FLUSH_MS; this.writer.isBackedUp && Date.now() < end; ) await sleep(5);
  }

  write(text: string): void {
    this.writer.write(text);
  }

  /** Returns the sequences for the modes that differ, which the caller must write. */
  switchTo(modes: Modes): string {
    const old = this.modes;
    if (modes === old) return '';
    this.modes = modes;
    const names = Object.keys(modes) as (keyof Modes)[];
    return names.map((name) => (modes[name] === old[name] ? '' : modes[name])).join('');
  }

  private openKeyboard(): ReadStream {
    // `onread` skips the stream machinery, which is a good part of the time that an echo takes.
    const buffer = Buffer.allocUnsafe(65536);
    const callback = (length: number): boolean => {
      const bytes = buffer.toString('latin1', 0, length);
      if (this.answerDueAt && LAST_ANSWER.test(bytes)) this.answerDueAt = 0;
      this.onInput(bytes);
      return true;
    };
    const keyboard = new ReadStream(0, { onread: { buffer, callback } } as SocketConstructorOpts);
    return keyboard.on('error', this.onHangUp).on('end', this.onHangUp);
  }
}

/** tmux drops a sequence that it does not know, unless it is wrapped like this. */
export function pastTmux(sequence: string): string {
  return process.env.TMUX ? `\x1bPtmux;${sequence.replaceAll('\x1b', '\x1b\x1b')}\x1b\\` : sequence;
}

interface TtyHandle {
  setBlocking(isBlocking: boolean): void;
  getWindowSize(size: number[]): void;
}

function outputHandle(): TtyHandle {
  return (process.stdout as unknown as { _handle: TtyHandle })._handle;
}
