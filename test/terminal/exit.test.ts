import { closeSync, constants, openSync, readdirSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { isAlive } from '../../src/terminal/processes/table.ts';
import { until } from '../support/scratch.ts';
import { isStopped, launchApp, openApp, SETSID, sizeOf } from './support.ts';

const MESSY = `
  printf '\\033[?1003h\\033[?1006h\\033[?1004h\\033[?1h\\033[>5u\\033[>4;2m\\033[?25l'
  env -i sleep 600 & echo $! >> pids
  (${SETSID} sleep 600 & echo $! >> pids)
  sh -c 'trap "" TERM HUP; echo $$ >> pids; echo ready; exec sleep 600' &
  echo $$ >> pids
  wait`;

async function openMessyApp() {
  const app = await openApp({ argv: ['sh', '-c', MESSY] });
  await until(() => app.term.modes.mouseTrackingMode === 'any');
  const unmarked = await app.call(`spawn('sleep', ['600']).pid`);
  const pids = readFileSync(join(app.dir, 'pids'), 'utf8').trim().split('\n').map(Number);
  expect(pids).toHaveLength(4);
  return { app, pids, unmarked };
}

function expectRestored({ term, raw }) {
  expect(term.buffer.active.type).toBe('normal');
  expect(term.modes).toMatchObject({
    mouseTrackingMode: 'none',
    bracketedPasteMode: false,
    sendFocusMode: false,
    applicationCursorKeysMode: false,
    wraparoundMode: true,
    synchronizedOutputMode: false,
  });
  for (const [on, off] of [
    ['[?25l', '[?25h'],
    ['[>5u', '[<u'],
    ['[>4;2m', '[>4m'],
  ]) {
    expect(raw().lastIndexOf(off)).toBeGreaterThanOrEqual(raw().lastIndexOf(on));
  }
}

describe('complaint 12: an exit restores the terminal and leaves no descendant', () => {
  test.each([
    ['quit', (app) => app.call('void setTimeout(() => host.quit(7))'), 7],
    ['SIGTERM', (app) => process.kill(app.pid, 'SIGTERM'), 143],
    ['SIGHUP', (app) => process.kill(app.pid, 'SIGHUP'), 129],
    ['SIGINT', (app) => process.kill(app.pid, 'SIGINT'), 130],
    ['a thrown error', (app) => app.call(`void setTimeout(() => { throw new Error('boom') })`), 1],
    ['quit while halted', (app) => app.call('void setTimeout(() => { host.freeze(); host.quit(0) })'), 0],
  ])('%s', async (_, end, code) => {
    const { app, pids, unmarked } = await openMessyApp();
    await end(app);
    expect((await app.exited).exitCode).toBe(code);
    expectRestored(app);
    expect(app.screen()).toContain('Resume with: steplamp resume');
    expect(app.raw()).not.toContain('stray output');
    expect([...pids, unmarked].filter(isAlive)).toEqual([]);
    expect(app.events('clean-up')).toHaveLength(1);
    expect(readdirSync(join(app.dir, '.local/state/steplamp'))).toEqual([]);
  });

  test.each(['running', 'halted'])('kill -9 while %s', async (state) => {
    const { app, pids } = await openMessyApp();
    if (state === 'halted') {
      app.write('\x1c');
      await until(() => pids.every(isStopped));
    }
    const worker = await app.call(
      `spawn('sleep', ['600'], { env: { ...process.env, STEPLAMP_SESSION: host.marker } }).pid`,
    );
    process.kill(app.pid, 'SIGKILL');
    await until(() => ![...pids, worker].some(isAlive));
    await until(() => readdirSync(join(app.dir, '.local/state/steplamp')).length === 0);
  });
});

test('a refusal at start-up is printed without a stack, and the screen is never taken', async () => {
  const app = launchApp({ prelude: `(() => { throw new Refusal('No claude was found.') })()` });
  expect((await app.exited).exitCode).toBe(1);
  expect(app.screen().trim()).toBe('steplamp: No claude was found.\nResume with: steplamp resume');
  expect(app.raw()).not.toContain('\x1b[?1049h');
});

test('an unforeseen error is printed with its stack', async () => {
  const app = await openApp();
  await app.call(`void setTimeout(() => Promise.reject(new TypeError('boom')))`);
  await app.exited;
  expect(app.screen()).toMatch(/TypeError: boom\n\s+at /);
});

test('without a terminal it says so', async () => {
  const app = launchApp({ around: (command) => ['sh', '-c', '"$@" < /dev/null', 'sh', ...command] });
  await app.waitFor('This needs a terminal');
});

test("a program's exit is reported with its last lines, and another can follow it", async () => {
  const app = launchApp({ argv: ['sh', '-c', 'seq 30000; exit 3'] });
  const [exit] = await app.waitForEvents('exit');
  expect(exit.code).toBe(3);
  expect(exit.lastLines.slice(-2)).toEqual(['29999', '30000']);
  await app.call(`start(['sh', '-c', 'echo "$TERM $STEPLAMP_SESSION"; kill $$'])`);
  const [, second] = await app.waitForEvents('exit', 2);
  expect(second).toEqual({
    code: 143,
    wasEnded: false,
    lastLines: [`xterm-256color ${await app.call('host.marker')}`],
  });
  expect(await app.waitFor('xterm-256color')).not.toContain('29999');
});

test('the terminal is lent to another program in its normal state, and taken back', async () => {
  const app = await openApp();
  const lent = app.call(`host.lendTerminal(['sh', '-c', 'echo editing; read line; echo "$line" > edited; exit 4'])`);
  await app.waitFor('editing');
  expectRestored(app);
  app.write('new text\r');
  expect(await lent).toBe(4);
  expect(sizeOf(join(app.dir, 'edited'))).toBe('new text\n'.length);
  await app.waitFor(/ready.*has focus/s);
  app.write('x');
  expect(await app.settledInput()).toBe('x');
});

test('after kill -9 the shell gets its terminal back in its normal modes', async () => {
  const app = await openApp({ around: (command) => ['sh', '-c', '"$@"; exec cat', 'sh', ...command] });
  process.kill(await app.call('process.pid'), 'SIGKILL');
  await until(() => app.term.buffer.active.type === 'normal');
  expectRestored(app);
});

test('after kill -9 the terminal is restored even if it takes no output at that moment', async () => {
  const app = await openApp({ around: (command) => ['sh', '-c', '"$@"; exec cat', 'sh', ...command] });
  const [pid, child] = [await app.call('process.pid'), app.childPid()];
  const device = await app.call(`process.getBuiltinModule('child_process').execSync('tty', { stdio: [0] }).toString()`);
  const tty = openSync(device.trim(), constants.O_WRONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
  onTestFinished(() => closeSync(tty));
  app.stall();
  // The buffers on the way fill one after another.
  let refusals = 0;
  await until(() => {
    refusals = isRefused(tty) ? refusals + 1 : 0;
    return refusals === 10;
  });
  process.kill(pid, 'SIGKILL');
  await until(() => !isAlive(child));
  app.drain();
  await until(() => app.term.buffer.active.type === 'normal');
});

function isRefused(tty) {
  try {
    writeSync(tty, '\r'.repeat(100_000));
    return false;
  } catch {
    return true;
  }
}

test('closing the terminal window ends everything', async () => {
  const { app, pids } = await openMessyApp();
  app.hangUp();
  await until(() => ![app.pid, ...pids].some(isAlive));
  expect(app.events('clean-up')).toHaveLength(1);
});

test("the terminal's answers to our questions never reach the shell, however soon we exit", async () => {
  const app = launchApp({
    prelude: 'draw(), host.quit(0)',
    around: (command) => ['sh', '-c', '"$@"; echo asking; read line; echo "got <$line>"; cat', 'sh', ...command],
  });
  await app.waitFor('asking');
  app.write('word\r');
  expect(await app.waitFor('got <')).toContain('got <word>');
});
