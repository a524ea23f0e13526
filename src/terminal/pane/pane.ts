import { type IPty, spawn } from 'node-pty';
import type { Activity, HostEvents, Program } from '../host.ts';
import { PASTE_END, PASTE_START } from '../input/decoder.ts';
import type { Modes } from '../outer-terminal.ts';
import { FdWriter } from '../paint/fd-writer.ts';
import { MARKER_VARIABLE, systemTable } from '../processes/table.ts';
import { Emulator } from './emulator.ts';
import { readOutput, type UnixPty } from './pty-reader.ts';
import { type PaneListener, serveRequests } from './requests.ts';

export interface PaneOptions extends Omit<PaneListener, 'reply'> {
  marker: string;
  columns: number;
  rows: number;
  /** Must pass the output to the emulator. */
  onOutput(output: string): void;
  onExit(...exit: HostEvents['exit']): void;
}

const SCROLLBACK_LINES = 6000;
const LAST_LINES = 20;
const LONGEST_EXEC_MS = 500;

/** One program in a PTY, and the emulator that it draws on. */
export class Pane {
  readonly emulator: Emulator;
  readonly wantedModes: () => Modes;
  readonly pid: number;
  activity: Activity = 'unknown';
  isRunning = true;
  private readonly pty: IPty;
  private readonly writer: FdWriter;

  constructor({ file, args, cwd, env }: Program, options: PaneOptions) {
    const { marker, columns, rows } = options;
    const pty = spawn(file, args, { cwd, cols: columns, rows, env: paneEnvironment(env, marker) }) as UnixPty;
    this.pty = pty;
    this.pid = pty.pid;
    this.writer = new FdWriter(pty.fd);
    this.emulator = new Emulator(columns, rows, SCROLLBACK_LINES);
    const onActivity = (activity: Activity): void => {
      if (activity === this.activity) return;
      this.activity = activity;
      options.onActivity(activity);
    };
    this.wantedModes = serveRequests(this.emulator, { ...options, onActivity, reply: (text) => this.sendText(text) });
    this.emulator.term.onBinary((bytes) => this.send(bytes));

    readOutput(pty, options.onOutput);
    pty.on('close', () => this.writer.close());
    pty.onExit(({ exitCode, signal }) => {
      this.isRunning = false;
      onActivity('unknown');
      options.onExit({ code: signal ? 128 + signal : exitCode, lastLines: this.lastLines() });
    });
    awaitExec(pty.pid, marker);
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
function paneEnvironment({ COLUMNS, LINES, ...env }: Program['env'], marker: string): Program['env'] {
  const { COLORTERM } = process.env;
  return {
    ...(COLORTERM && { COLORTERM }),
    ...env,
    TERM: 'xterm-256color',
    CLAUDE_CODE_FORCE_SYNC_OUTPUT: '1',
    [MARKER_VARIABLE]: marker,
  };
}

/** Frozen between fork and exec, the child would hold our watchdog's pipe open, and so outlive a crash. */
function awaitExec(pid: number, marker: string): void {
  if (process.platform !== 'linux') return;
  const hasMarker = systemTable.carrying(marker);
  const pause = new Int32Array(new SharedArrayBuffer(4));
  for (const end = Date.now() + LONGEST_EXEC_MS; !hasMarker(pid) && systemTable.get(pid) && Date.now() < end; ) {
    Atomics.wait(pause, 0, 0, 0.5);
  }
}
