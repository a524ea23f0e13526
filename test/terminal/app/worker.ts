// The smallest supervisor: it draws a sidebar, logs every event, and runs the snippets that a test sends it.
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { Refusal } from '../../../src/engine/errors.ts';
import { connectHost } from '../../../src/terminal/connect-host.ts';

const { host, request } = connectHost();
const { dir, argv, prelude } = request;
const log = (name, value, pane) => appendFileSync(`${dir}/events`, `${JSON.stringify({ name, value, pane })}\n`);
const start = ([file, ...args], tab) => host.start({ file, args, cwd: process.cwd(), env: { ...process.env } }, tab);
const scope = { host, start, draw, log, spawn, Refusal };
const run = (code) => new Function(...Object.keys(scope), `return ${code}`)(...Object.values(scope));

function draw(...overlays) {
  const { sidebar, sidebarDocked, footer } = host.layout;
  const lines = Array.from({ length: sidebar.height }, (_, y) => `│\x1b[32m${y === 0 ? ' SIDEBAR' : ''}\x1b[39m`);
  host.draw([
    ...(sidebarDocked || host.focus === 'sidebar' ? [{ ...sidebar, lines }] : []),
    { ...footer, lines: [`${host.keyLabels.focus} sidebar ${host.keyLabels.halt} halt, ${host.focus} has focus`] },
    ...overlays,
  ]);
}

for (const name of ['layout', 'focus', 'input', 'halt', 'activity', 'typed', 'exit']) {
  host.on(name, (value, pane) => log(name, value, pane));
}
host.on('layout', () => draw());
host.on('focus', () => draw());
process.on('exit', () => log('clean-up'));
host.setFarewell('Resume with: steplamp resume');
console.log('stray output');
console.error('stray output');

createServer((socket) => {
  createInterface({ input: socket }).on('line', async (line) => {
    socket.end(JSON.stringify({ value: await run(JSON.parse(line)) }));
  });
}).listen(`${dir}/socket`);
if (prelude) run(prelude);
if (argv) start(argv);
draw();
