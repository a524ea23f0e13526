import xterm from '@xterm/headless';
import { spawn } from 'node-pty';
import { onTestFinished } from 'vitest';
import { until } from './scratch.ts';

// The addon misreads its table from a pooled Buffer.
const { poolSize } = Buffer;
Buffer.poolSize = 0;
const { UnicodeGraphemesAddon } = await import('@xterm/addon-unicode-graphemes');
Buffer.poolSize = poolSize;

/** An unmodified xterm.js, which plays the person's terminal. */
export function referenceTerminal(columns, rows) {
  const term = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true, logLevel: 'off' });
  term.loadAddon(new UnicodeGraphemesAddon());
  return term;
}

export function screenOf(term) {
  const buffer = term.buffer.active;
  return Array.from({ length: term.rows }, (_, y) =>
    buffer
      .getLine(buffer.baseY + y)
      .translateToString(true)
      .trimEnd(),
  ).join('\n');
}

/** Runs a program in a terminal of its own, until the test ends. `env` is the whole environment, apart from TERM. */
export function openTerminal(
  argv,
  { cwd = process.cwd(), env = { PATH: process.env.PATH }, columns = 140, rows = 40 } = {},
) {
  const term = referenceTerminal(columns, rows);
  const pty = spawn(argv[0], argv.slice(1), { name: env.TERM ?? 'xterm-256color', cols: columns, rows, cwd, env });
  let raw = '';
  let isRunning = true;
  const write = (bytes) => isRunning && pty.write(bytes);
  term.onData(write);
  pty.onData((data) => {
    raw += data;
    term.write(data);
  });
  const exited = new Promise((resolve) =>
    pty.onExit((status) => {
      isRunning = false;
      term.write('', () => resolve(status));
    }),
  );
  onTestFinished(async () => {
    if (!isRunning) return;
    pty.resume();
    pty.kill('SIGTERM');
    pty.kill('SIGCONT');
    const lastResort = setTimeout(() => pty.kill('SIGKILL'), 5000);
    await exited;
    clearTimeout(lastResort);
  });

  const screen = () => screenOf(term);
  return {
    pid: pty.pid,
    term,
    exited,
    write,
    screen,
    /** Every byte that the program has sent. */
    raw: () => raw,
    /** Resolves to the screen once it shows `expected`. */
    waitFor: (expected, limitMs) =>
      until(
        () => {
          const text = screen();
          return (typeof expected === 'string' ? text.includes(expected) : expected.test(text)) && text;
        },
        () => `${expected} on this screen:\n${screen()}`,
        limitMs,
      ),
    resize(newColumns, newRows) {
      term.resize(newColumns, newRows);
      pty.resize(newColumns, newRows);
    },
    /** Stops reading, as a paused tab or a dead SSH link does. */
    stall: () => pty.pause(),
    drain: () => pty.resume(),
    /** Closes the window. */
    hangUp: () => pty.destroy(),
  };
}
