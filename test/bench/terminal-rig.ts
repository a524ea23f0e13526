import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import xterm from '@xterm/headless';
import { spawn } from 'node-pty';
import { endFamily } from '../../src/terminal/processes/family.ts';
import { isAlive, signal, systemTable } from '../../src/terminal/processes/table.ts';
import { inTmux, inZellij } from '../support/multiplexers.ts';

const [COLUMNS, ROWS, SIDEBAR] = [160, 45, 50];
const [BEGIN_FRAME, END_FRAME] = ['\x1b[?2026h', '\x1b[?2026l'];
const STEPLAMP = join(import.meta.dirname, '../../bin/steplamp.js');
export const CHILD = join(import.meta.dirname, 'terminal-child.mjs');

const HOSTS = {
  direct: (_dir, argv) => argv,
  steplamp: (_dir, argv) => [process.execPath, STEPLAMP, 'wrap', '--sidebar-width', String(SIDEBAR), '--', ...argv],
  /** The whole start-up, with hooks and tools, around the `claude` that STEPLAMP_CLAUDE names. */
  guarded: () => [process.execPath, STEPLAMP],
  tmux: (dir, argv, sidebar) => inTmux(dir, argv, { argv: sidebar, width: SIDEBAR }),
  zellij: (dir, argv, sidebar) => inZellij(dir, argv, { argv: sidebar, width: SIDEBAR }),
};

/** Plays the person's terminal around one host, and times what comes out. */
export class Rig {
  dir = realpathSync(mkdtempSync(join(tmpdir(), 'steplamp-bench-')));
  bytes = 0;
  /** Only start-up needs an emulator, to answer queries. It would slow the rig down afterwards. */
  private term = new xterm.Terminal({ cols: COLUMNS, rows: ROWS, logLevel: 'off' });
  private isInFrame = false;
  private tail = '';
  private awaited;
  private threadMs = new Map();
  private pty;

  /** Returns the time of the launch. */
  launch(host, { sidebarHz = 0, argv, env } = {}) {
    const standIn = (role, hz) => [process.execPath, CHILD, role, this.dir, String(hz)];
    const pane = argv ?? standIn('pane', host === 'steplamp' ? sidebarHz : 0);
    const [file, ...args] = HOSTS[host](this.dir, pane, standIn('sidebar', sidebarHz));
    const base = { PATH: process.env.PATH, HOME: this.dir, LANG: 'C.UTF-8', COLORTERM: 'truecolor' };
    // steplamp ends its own processes. A multiplexer's server is found by the marker.
    const marker = file === process.execPath ? {} : { STEPLAMP_SESSION: this.dir };
    const launchedAt = performance.now();
    this.pty = spawn(file, args, {
      name: 'xterm-256color',
      cols: COLUMNS,
      rows: ROWS,
      cwd: this.dir,
      env: { ...base, ...marker, ...env },
    });
    this.term.onData((reply) => this.send(reply));
    this.pty.onData((data) => this.receive(data));
    return launchedAt;
  }

  async settle() {
    await this.see('Ю');
    await sleep(1200);
    this.term = undefined;
  }

  /** Returns the time of the write. */
  send(keys) {
    const sentAt = performance.now();
    writeSync(this.pty.fd, keys);
    return sentAt;
  }

  /** Resolves to the time at which a person would see the text: inside a frame, that is when the frame ends. */
  see(text) {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`${text} never appeared`)), 60_000);
      const finish = (time) => {
        clearTimeout(timer);
        this.awaited = undefined;
        resolve(time);
      };
      this.awaited = { text, isSeen: false, finish };
    });
  }

  get childPid() {
    return this.recordedPids()[0];
  }

  /** The host's CPU time and bytes sent while `during` runs. The stand-ins do not count. */
  async usage(during) {
    const read = () => ({ ms: performance.now(), cpuMs: this.cpuMs(), bytes: this.bytes });
    const before = read();
    await during();
    const after = read();
    const ms = after.ms - before.ms;
    return { cpuPercent: (100 * (after.cpuMs - before.cpuMs)) / ms, kbPerSecond: (after.bytes - before.bytes) / ms };
  }

  memoryMb() {
    const kilobytes = (pid) => Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
    return this.hostPids().reduce((sum, pid) => sum + kilobytes(pid) / 1024, 0);
  }

  async close() {
    const known = new Map([[this.pty.pid, systemTable.get(this.pty.pid)?.startedAt]]);
    signal(this.pty.pid, 'SIGTERM');
    for (let wait = 0; wait < 500 && isAlive(this.pty.pid); wait++) await sleep(10);
    await endFamily({ owner: systemTable.get(process.pid), marker: this.dir, known }, systemTable);
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 10 });
  }

  private receive(data) {
    const time = performance.now();
    const text = this.tail + data;
    const [begin, end] = [text.lastIndexOf(BEGIN_FRAME), text.lastIndexOf(END_FRAME)];
    if (begin !== end) this.isInFrame = begin > end;
    this.tail = text.slice(1 - END_FRAME.length);
    this.bytes += Buffer.byteLength(data);
    const { awaited } = this;
    if (awaited) {
      const index = awaited.isSeen ? -1 : text.indexOf(awaited.text);
      awaited.isSeen ||= index >= 0;
      if (awaited.isSeen && (!this.isInFrame || end > index)) awaited.finish(time);
    }
    this.term?.write(data);
  }

  /** The stand-in and its parent, which for a multiplexer is the server. */
  private recordedPids() {
    const isRecorded = readdirSync(this.dir).includes('pids');
    return isRecorded ? readFileSync(join(this.dir, 'pids'), 'utf8').split(' ').map(Number) : [];
  }

  private hostPids() {
    return [...new Set([this.pty.pid, ...this.recordedPids().slice(1)])];
  }

  private cpuMs() {
    for (const pid of this.hostPids()) {
      for (const thread of readdirSync(`/proc/${pid}/task`)) {
        try {
          this.threadMs.set(
            thread,
            Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'), 10) / 1e6,
          );
        } catch {
          // A thread that has ended keeps its last reading.
        }
      }
    }
    return [...this.threadMs.values()].reduce((sum, ms) => sum + ms, 0);
  }
}
