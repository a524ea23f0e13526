// The programs that the terminal benchmark runs: a stand-in for Claude, and a sidebar for the multiplexers.
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, writeFileSync, writeSync } from 'node:fs';

const [role, dir, sidebarHz] = process.argv.slice(2);
const { stdin, stdout } = process;
const CSI = '\x1b[';
const CLEAR = `${CSI}0m${CSI}2J${CSI}H`;
const WORDS = 'const await return function import export buffer render cursor terminal update value'.split(' ');
const at = (row, column = 1) => `${CSI}${row};${column}H`;
let seed = 1;
let glyph = ' ';
let tick = 0;

function random(limit) {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return (seed >>> 8) % limit;
}

function line(width = 96) {
  let text = '';
  for (let used = 0; used < width - 10; ) {
    const word = WORDS[random(WORDS.length)];
    text += random(3) ? `${word} ` : `${CSI}38;5;${16 + random(216)}m${word}${CSI}39m `;
    used += word.length + 1;
  }
  return text;
}

/** Redraws the bottom ten rows, and scrolls a finished line up on every third frame. */
function frame() {
  const rule = `${CSI}2m${'─'.repeat(100)}${CSI}0m`;
  const spinner = `${CSI}38;2;215;119;87m${'|/-\\'[tick % 4]} Working (${tick} tokens)${CSI}0m`;
  const tasks = ['  [x] read the code', '  [ ] write the test'];
  const box = [rule, `${CSI}2m? for shortcuts${CSI}0m`, rule, `> ${glyph}`];
  const live = [line(20 + (tick % 3) * 35), '', spinner, ...tasks, '', ...box];
  const finished = tick++ % 3 ? '' : `${line()}\r\n`;
  stdout.write(`${CSI}?2026h${at(stdout.rows - 9)}${CSI}J${finished}${live.join('\r\n')}${CSI}?2026l`);
}

function flood(block, bytes) {
  stdout.write(CLEAR);
  for (let sent = 0, offset = 0; sent < bytes; ) {
    const end = block.indexOf(10, offset + 16384) + 1 || block.length;
    // Not stdout.write: after a write that a halt cut short, it would queue everything else in memory.
    const written = writeSync(1, block, offset, end - offset);
    sent += written;
    offset = (offset + written) % block.length;
  }
  stdout.write('Я');
}

function standInForClaude() {
  const block = Buffer.from(Array.from({ length: 4096 }, () => `${line()}\r\n`).join(''));
  const writer = `while :; do printf . >> '${dir}/count'; done`;
  const actions = {
    1: () => setInterval(frame, 1000 / 30),
    2: () => flood(block, 20e6),
    3: () => flood(block, Number.POSITIVE_INFINITY),
    4: () => spawn('sh', ['-c', `(${writer}) &`], { detached: true, stdio: 'ignore' }),
  };
  stdin.on('data', (keys) => {
    for (const key of keys.toString()) {
      if (key < 'a') actions[key]?.();
      else {
        glyph = String.fromCharCode(0x430 + key.charCodeAt(0) - 97);
        stdout.write(at(stdout.rows, 3) + glyph);
      }
    }
  });
  // steplamp shows the program's activity in its sidebar.
  const report = () => stdout.write(`\x1b]7501;state=${tick++ % 2 ? 'working' : 'blocked'}\x1b\\`);
  if (Number(sidebarHz)) setInterval(report, 1000 / sidebarHz);
  writeFileSync(`${dir}/pids`, `${process.pid} ${process.ppid}`);
  stdout.write(`${CLEAR}${Array.from({ length: stdout.rows - 1 }, () => `${line()}\r\n`).join('')}> Ю`);
}

/** Prints 10,000 lines for each file `burst-N` that appears, and adds a dot to the file. */
function talkInBursts() {
  const lines = Array.from({ length: 10_000 }, () => `${line()}\r\n`).join('');
  let burst = 1;
  setInterval(() => {
    if (!existsSync(`${dir}/burst-${burst}`)) return;
    stdout.write(lines);
    appendFileSync(`${dir}/burst-${burst++}`, '.');
  }, 20);
}

function standInForSidebar() {
  const items = Array.from({ length: 24 }, (_, index) => `${CSI}3${1 + (index % 6)}m* item ${index}${CSI}0m detail`);
  stdout.write(items.join('\r\n'));
  stdin.resume();
  if (Number(sidebarHz)) setInterval(() => stdout.write(at(2, 30) + tick++), 1000 / sidebarHz);
}

stdin.setRawMode(true);
if (role === 'pane') standInForClaude();
else if (role === 'streamer') setInterval(frame, 1000 / 30);
else if (role === 'talker') talkInBursts();
else standInForSidebar();
