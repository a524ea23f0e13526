import { setTimeout as sleep } from 'node:timers/promises';
import { type IPty, spawn } from 'node-pty';
import type { Activity, PaneExit, Program, Typed } from '../host.ts';
import { type Bindings, bindingsFile, readBindings } from '../input/claude-keys.ts';
import { PASTE_END, PASTE_START } from '../input/decoder.ts';
import { TypedLine } from '../input/typed-line.ts';
import { type Modes, PLAIN_MODES } from '../outer-terminal.ts';
import { FdWriter } from '../paint/fd-writer.ts';
import { MARKER_VARIABLE, PANE_VARIABLE, signal, systemTable } from '../processes/table.ts';
import { Emulator } from './emulator.ts';
import { readOutput, type UnixPty } from './pty-reader.ts';
import { type PaneListener, serveRequests } from './requests.ts';

export interface PaneOptions extends Omit<PaneListener, 'reply'> {
  /** Marks the processes of every pane. */
  marker: string;
  /** Marks the processes of this pane alone. */
  ownMarker: string;
  columns: number;
  rows: number;
  scrollback: number;
  /** Must pass the output to the emulator. */
  onOutput(output: string): void;
  onTyped(typed: Typed): void;
  onExit(exit: PaneExit): void;
}

const LAST_LINES = 20;
const LONGEST_EXEC_MS = 500;
/**
 * Claude saves its state and ends its own shells on SIGTERM. After a SIGKILL during start-up, its next launch uses the
 * old renderer.
 */
const GRACE_MS = 5000;

/** One program in a PTY, and the emulator that it draws on. */
export class Pane {
  readonly emulator: Emulator;
  readonly wantedModes: () => Modes;
  readonly bindings: () => Bindings;
  readonly typedLine: TypedLine;
  readonly pid: number;
  readonly ownMarker: string;
  activity: Activity = 'unknown';
  hasExited = false;
  /** When it was last given a key, a paste or a message. */
  typedAt = Number.NEGATIVE_INFINITY;
  private readonly pty: IPty;
  private readonly writer: FdWriter;
  private readonly exited: Promise<void>;
  private ending: Promise<void> | undefined;

  constructor({ file, args, cwd, env }: Program, options: PaneOptions) {
    const { marker, ownMarker, columns, rows, scrollback } = options;
    const pty = spawn(file, args, { cwd, cols: columns, rows, env: paneEnvironment(env, options) }) as UnixPty;
    this.pty = pty;
    this.pid = pty.pid;
    this.ownMarker = ownMarker;
    this.writer = new FdWriter(pty.fd);
    this.emulator = new Emulator(columns, rows, scrollback);
    this.bindings = () => readBindings(bindingsFile(env));
    this.typedLine = new TypedLine(options.onTyped, this.bindings);
    const onActivity = (activity: Activity): void => {
      if (activity === this.activity) return;
      this.activity = activity;
      options.onActivity(activity);
    };
    this.wantedModes = serveRequests(this.emulator, { ...options, onActivity, reply: (text) => this.sendText(text) });
    this.emulator.term.onBinary((bytes) => this.send(bytes));

    // A program clears its screen as it ends, and the person may still want to read what was there.
    readOutput(pty, (output) => this.ending || options.onOutput(output));
    pty.on('close', () => this.writer.close());
    this.exited = new Promise((resolve) => {
      pty.onExit(({ exitCode, signal }) => {
        this.hasExited = true;
        const code = signal ? 128 + signal : exitCode;
        const exit = { code, lastLines: this.lastLines(), wasEnded: this.ending !== undefined };
        onActivity('unknown');
        options.onExit(exit);
        resolve();
      });
    });
    awaitExec(pty.pid, marker);
  }

  /** False from the moment that it is asked to end. */
  get isRunning(): boolean {
    return !this.hasExited && !this.ending;
  }

  get wantsTheme(): boolean {
    return this.wantedModes().themeReports !== PLAIN_MODES.themeReports;
  }

  /**
   * Sends SIGTERM and waits. `endRest` then ends what the program started, and is given its id if it is still running.
   */
  end(endRest: (pid: number | undefined) => Promise<void>): Promise<void> {
    this.ending ??= (async () => {
      this.writer.close();
      if (!this.hasExited) for (const name of ['SIGTERM', 'SIGCONT'] as const) signal(this.pid, name);
      await Promise.race([this.exited, sleep(GRACE_MS)]);
      await endRest(this.hasExited ? undefined : this.pid);
      await this.exited;
    })();
    return this.ending;
  }

  /** Takes one character for each byte. */
  send(bytes: string): void {
    this.writer.write(bytes, 'latin1');
  }

  sendText(text: string): void {
    this.writer.write(text);
  }

  paste(bytes: string): void {
    this.send(this.emulator.modes.bracketedPasteMode ? PASTE_START + bytes + PASTE_END : bytes);
  }

  resize(columns: number, rows: number): void {
    const { term } = this.emulator;
    if (columns === term.cols && rows === term.rows) return;
    term.resize(columns, rows);
    if (this.writer.isOpen) this.pty.resize(columns, rows);
  }

  private lastLines(): string[] {
    const buffer = this.emulator.term.buffer.active;
    const lines: string[] = [];
    for (let y = Math.max(0, buffer.baseY - 10 * LAST_LINES); y < buffer.length; y++) {
      const line = buffer.getLine(y);
      lines.push((line?.isWrapped ? (lines.pop() ?? '') : '') + line?.translateToString(true));
    }
    return lines
      .map((line) => line.trimEnd())
      .filter(Boolean)
      .slice(-LAST_LINES);
  }
}

/**
 * TERM_PROGRAM and the like stay: they switch on links, notifications, extended keys and the editor's integration,
 * all of which the pane hands on to the terminal that they describe.
 */
function paneEnvironment(
  { COLUMNS, LINES, ...env }: Program['env'],
  { marker, ownMarker }: PaneOptions,
): Program['env'] {
  const { COLORTERM } = process.env;
  return {
    ...(COLORTERM && { COLORTERM }),
    ...env,
    TERM: 'xterm-256color',
    CLAUDE_CODE_FORCE_SYNC_OUTPUT: '1',
    [MARKER_VARIABLE]: marker,
    [PANE_VARIABLE]: ownMarker,
  };
}

/**
 * Waits until the child has called exec. If it were frozen before that, it would hold the watchdog's pipe open, and the
 * watchdog would not notice a crash.
 */
function awaitExec(pid: number, marker: string): void {
  if (process.platform !== 'linux') return;
  const hasMarker = (): boolean => systemTable.marked([pid], marker).length > 0;
  const pause = new Int32Array(new SharedArrayBuffer(4));
  for (const end = Date.now() + LONGEST_EXEC_MS; !hasMarker() && systemTable.get(pid) && Date.now() < end; ) {
    Atomics.wait(pause, 0, 0, 0.5);
  }
}
