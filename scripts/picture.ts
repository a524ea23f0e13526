import { writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import xterm from '@xterm/headless';
import { spawn } from 'node-pty';
import { PACKAGE_ROOT } from '../src/store/package-root.ts';
import { screenToSvg } from './screen-to-svg.ts';

// Plays `steplamp demo` in a terminal, and saves the README's picture of it.

const SIZE = { cols: 148, rows: 38 };
const PATIENCE_MS = 90_000;

const term = new xterm.Terminal({ ...SIZE, allowProposedApi: true, logLevel: 'off' });
const env = { PATH: process.env.PATH, LANG: 'C.UTF-8', COLORTERM: 'truecolor' };
const pty = spawn(process.execPath, [join(PACKAGE_ROOT, 'bin/steplamp.js'), 'demo'], {
  ...SIZE,
  name: 'xterm-256color',
  env,
});
pty.onData((data) => term.write(data));
term.onData((data) => pty.write(data));

try {
  await waitFor('GATE  Approve this scope?');
  await setTimeout(1500);
  pty.write('APPROVE');
  await waitFor('❯ APPROVE');
  pty.write('\r');
  await waitFor('GATE  The checks pass');
  // The pane comes back from the reviewer's tab by itself.
  await waitFor('If I am caught');
  await setTimeout(500);
  const path = [tmpdir(), homedir(), PACKAGE_ROOT].find((each) => screen().includes(each));
  if (path) throw new Error(`The screen shows ${path}, a path of this machine:\n${screen()}`);
  writeFileSync(join(PACKAGE_ROOT, 'docs/demo.svg'), screenToSvg(term));
} finally {
  pty.kill();
}

function screen(): string {
  const { active } = term.buffer;
  const rows = Array.from({ length: term.rows }, (_, row) => active.getLine(active.baseY + row)?.translateToString());
  return rows.join('\n').replaceAll('\u00a0', ' ');
}

async function waitFor(text: string): Promise<void> {
  for (const end = Date.now() + PATIENCE_MS; !screen().includes(text); await setTimeout(50)) {
    if (Date.now() > end) throw new Error(`The demo never showed "${text}":\n${screen()}`);
  }
}
