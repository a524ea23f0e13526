import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { until } from '../support/scratch.ts';
import { launchApp, openApp } from './support.ts';

test('complaints 1 and 10: every key but ours reaches the program byte for byte', async () => {
  const app = await openApp();
  const ascii = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));
  const keys = [
    ...ascii.filter((key) => !'\x11\x1a\x1b\x1c'.includes(key)),
    ...['[13;2u', '[27;2;13~', '[Z', '[A', 'OP', '[23~', '[5;2~', '[99;5u', '[27u', 'b', '\r', '[I', '[O'].map(
      (rest) => `\x1b${rest}`,
    ),
    '你好👩‍💻',
    '\x1b',
  ].join('');
  app.write(keys);
  await until(() => app.input() === keys, app.input);
  expect([...app.events('halt'), ...app.events('focus')]).toEqual([]);
});

test('complaint 1: the keyboard modes that the program asks for are set in the outer terminal', async () => {
  const app = await openApp();
  app.print('\x1b[?u\x1b[>5u\x1b[>4;2m\x1b[?u\x1b[?1h\x1b[?1004h\x1b[5 q set');
  await app.waitFor('set');
  expect(await app.settledInput()).toBe('\x1b[?0u\x1b[?5u');
  for (const sequence of ['[>5u', '[>4;2m', '[?1h', '[?1004h', '[5 q']) expect(app.raw()).toContain(`\x1b${sequence}`);
});

test('complaint 2: a 100 KB paste with our keys in it, split at random, arrives as one and fires nothing', async () => {
  const app = await openApp();
  const paste = Buffer.from(`\x1b[200~${'a line with 你好\r\r\x1c\x11\x1a\x1b[24~\x1b[92;5u\n'.repeat(2800)}\x1b[201~`);
  const cuts = [3, paste.length - 4, paste.length, ...fc.sample(fc.nat(paste.length), { seed: 2, numRuns: 40 })];
  let sent = 0;
  for (const cut of cuts.filter((at) => at > 1).sort((a, b) => a - b)) {
    app.write(paste.subarray(sent, cut));
    sent = cut;
    await sleep(1);
  }
  expect(paste.length).toBeGreaterThan(100_000);
  expect(await app.settledInput()).toBe(paste.toString());
  expect(['halt', 'focus', 'typed'].flatMap(app.events)).toEqual([]);
});

test('a program that did not ask for bracketed paste gets the bare text', async () => {
  const app = await openApp();
  app.print('\x1b[?2004l plain');
  await app.waitFor('plain');
  app.write('\x1b[200~text\x1b[201~');
  expect(await app.settledInput()).toBe('text');
});

test('complaint 3: wide characters split mid-byte move the hidden cursor four cells, and the border stays straight', async () => {
  const app = await openApp({ argv: ['sh', '-c', `printf '\\033[?25lready\\n'; cat`] });
  const bytes = Buffer.from('你好');
  app.write(bytes.subarray(0, 4));
  await app.waitFor('你');
  app.write(bytes.subarray(4));
  await app.waitFor('你好');
  const buffer = app.term.buffer.active;
  expect([buffer.cursorX, buffer.cursorY]).toEqual([4, 1]);
  expect([0, 1, 2].map((y) => buffer.getLine(y).getCell(84).getChars())).toEqual(['│', '│', '│']);
});

test('complaint 9: each encoding of the halt key fires once, and the bytes before it are kept', async () => {
  const app = await openApp();
  const encodings = ['\x1c', '\x1b[92;133u', '\x1b[27;5;92~', '\x1b[24;129~'];
  for (const [index, key] of encodings.entries()) {
    app.write(`${index}${key.slice(0, 3)}`);
    await sleep(20);
    app.write(key.slice(3));
    await app.waitForEvents('halt', index + 1);
    await app.call('host.thaw(), host.cancelTurn()');
  }
  expect(await app.settledInput()).toBe('0123');
  expect(app.events('halt')).toHaveLength(encodings.length);
});

test('complaint 10: rebound keys take over, and the old ones go to the program', async () => {
  const app = await openApp({ prelude: `host.configure({ keys: { halt: ['Ctrl+G'], focus: ['f9'] } })` });
  await app.waitFor('F9 sidebar ^G halt');
  app.write('\x1c\x11');
  expect(await app.settledInput()).toBe('\x1c\x11');
  app.write('\x1b[20~\x07');
  await app.waitForEvents('halt');
  expect(app.events('focus')).toEqual(['sidebar']);
});

test('the focus key divides the keys of one read between the pane and the sidebar', async () => {
  const app = await openApp();
  app.write('a\x11j\x1b[B\x1b[200~one\rtwo\x1b[201~\x1bOQb');
  expect(await app.settledInput()).toBe('ab');
  expect(await app.waitForEvents('input', 3)).toEqual([
    { kind: 'key', name: 'j' },
    { kind: 'key', name: 'down' },
    { kind: 'paste', text: 'one\ntwo' },
  ]);
});

test('a click moves focus, and a drag that leaves the pane stays with the program', async () => {
  const app = await openApp();
  app.print('\x1b[?1003h\x1b[?1006h');
  await until(() => app.term.modes.mouseTrackingMode === 'any');
  app.write('\x1b[<0;100;3M\x1b[<0;100;3m\x1b[<65;100;3M');
  expect(await app.waitForEvents('input', 2)).toEqual([
    { kind: 'click', x: 99, y: 2 },
    { kind: 'wheel-down', x: 99, y: 2 },
  ]);
  app.write('\x1b[<0;5;3M\x1b[<32;100;4M\x1b[<0;100;4m');
  expect(await app.settledInput()).toBe('\x1b[<0;5;3M\x1b[<32;84;4M\x1b[<0;84;4m');
  expect(await app.waitForEvents('focus', 2)).toEqual(['sidebar', 'pane']);

  await app.call(`draw({ x: 0, y: 0, width: 20, height: 5, lines: ['overlay'] })`);
  await app.waitFor('overlay');
  app.write('\x1b[<0;5;3M');
  await app.waitFor('sidebar has focus');
});

test('`typed` is what the person typed or pasted, and never what steplamp or the program wrote', async () => {
  const app = await openApp();
  app.print('\r\nAPPROVE\r\n\x1b[6n❯ ');
  await until(() => app.call(`host.type('APPROVE')`));
  const before = Date.now();
  app.write('junk\x15REVIZ\x7fSE: \x1b[200~a\rb\x1b[201~\r');
  const [typed, ...others] = await app.waitForEvents('typed');
  expect(typed.text).toBe('REVISE: a\nb');
  expect(typed.startedAt).toBeGreaterThanOrEqual(before);
  expect(others).toEqual([]);
});

test('keys pressed before the program starts reach it', async () => {
  const app = launchApp({ argv: null });
  await app.waitFor('has focus');
  app.write('early\r\x11');
  await app.waitForEvents('focus');
  await app.call(`start(['sh', '-c', 'read line; echo "got $line"; cat'])`);
  await app.waitFor('got early');
  expect(await app.waitForEvents('typed')).toMatchObject([{ text: 'early' }]);
});

test('with no pane, the sidebar has the whole width and every key', async () => {
  const app = launchApp({ argv: null, hasPane: false });
  await app.waitFor(/^│ SIDEBAR/);
  app.write('\x11q\x1c');
  await app.waitForEvents('halt');
  expect(app.events('input')).toEqual([{ kind: 'key', name: 'q' }]);
});
