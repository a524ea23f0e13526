import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isAlive } from '../../src/terminal/processes/table.ts';
import { until } from '../support/scratch.ts';
import { isStopped, launchApp, openApp, SETSID, sizeOf } from './support.ts';

const COUNTERS = `
  count='echo $$ > $0.pid; while :; do echo . >> $0; sleep 0.01; done'
  ${SETSID} sh -c "$count" grandchild &
  (${SETSID} sh -c "$count" detached &)
  echo ready
  exec sh -c "$count" child`;
const NAMES = ['child', 'grandchild', 'detached'];

async function openCounters() {
  const app = await openApp({ argv: ['sh', '-c', COUNTERS] });
  const sizes = () => NAMES.map((name) => sizeOf(join(app.dir, name)));
  await until(() => sizes().every(Boolean));
  return { app, sizes, pids: NAMES.map((name) => Number(readFileSync(join(app.dir, `${name}.pid`), 'utf8'))) };
}

test('complaints 17 and 18: halt stills every process, and release lets the same ones carry on', async () => {
  const { app, sizes, pids } = await openCounters();
  app.write('\x1c');
  await app.waitForEvents('halt');
  await until(() => pids.every(isStopped));
  const atHalt = sizes();
  app.write('r');
  await app.waitForEvents('input');
  expect(sizes()).toEqual(atHalt);

  await app.call('host.thaw()');
  await until(() => sizes().every((size, index) => size > atHalt[index]));
  expect(pids.filter(isAlive)).toEqual(pids);
});

test('complaint 18: the program is sent nothing by a halt, nor any key pressed during it', async () => {
  const app = await openApp();
  app.print('\x1b[?1000h\x1b[?1006h mouse');
  await app.waitFor('mouse');
  app.write('a\x1cb\r\x1c\x11\x1b[200~pasted\x1b[201~\x1b[<0;3;3M');
  expect(await app.waitForEvents('input', 5)).toEqual([
    { kind: 'key', name: 'b' },
    { kind: 'key', name: 'enter' },
    { kind: 'key', name: 'ctrl+\\' },
    { kind: 'key', name: 'ctrl+q' },
    { kind: 'paste', text: 'pasted' },
  ]);
  expect(app.events('halt')).toHaveLength(1);
  await app.call('host.thaw()');
  await until(() => !isStopped(app.childPid()));
  expect(await app.settledInput()).toBe('a');
});

const SLOW = 'setTimeout(console.log, 1000, "ready"); process.stdin.resume()';
const START_SLOWLY = `start(${JSON.stringify([process.execPath, '-e', SLOW])})`;

test.each([
  ['before', `host.freeze(), ${START_SLOWLY}`],
  ['right after', `${START_SLOWLY}, host.freeze()`],
])('complaint 17: a freeze %s the start holds the program', async (_, prelude) => {
  const app = launchApp({ argv: null, prelude });
  await app.waitFor('has focus');
  await until(() => app.children().some(isStopped));
  expect(app.screen()).not.toContain('ready');
  await app.call('host.thaw()');
  await app.waitFor('ready');
});

test('a process that the worker starts with the marker is frozen, and one without is not', async () => {
  const app = await openApp();
  const proof = await app.call(
    `spawn('sleep', ['600'], { env: { ...process.env, STEPLAMP_SESSION: host.marker } }).pid`,
  );
  const helper = await app.call(`spawn('sleep', ['600']).pid`);
  await app.call('host.freeze()');
  await until(() => isStopped(proof) && isStopped(app.childPid()));
  expect(isStopped(helper)).toBe(false);
});

test('after cancelTurn the program alone goes on, the halt key works again, and thaw frees the rest', async () => {
  const { app, pids } = await openCounters();
  const [child, ...rest] = pids;
  await app.call('host.freeze(), host.cancelTurn()');
  await until(() => !isStopped(child) && rest.every(isStopped));
  app.write('\x11');
  await app.waitFor('sidebar has focus');
  app.write('\x1c');
  await app.waitForEvents('halt');
  await until(() => pids.every(isStopped));
  await app.call('host.cancelTurn().then(host.thaw)');
  await until(() => !pids.some(isStopped));
});

test('a release that was decided before the latest halt key does not undo it', async () => {
  const app = await openApp();
  const slowRelease = app.call(`(() => {
    log('busy');
    const stat = () => process.getBuiltinModule('fs').readFileSync('events', 'utf8');
    while (!stat().includes('go on'));
    host.thaw();
    return host.type('');
  })()`);
  await app.waitForEvents('busy');
  app.write('\x1c');
  await until(() => isStopped(app.childPid()));
  appendFileSync(join(app.dir, 'events'), '{"name":"go on"}\n');
  await slowRelease;
  expect(isStopped(app.childPid())).toBe(true);
});

test('a stalled terminal blocks neither the halt key nor the worker, and catches up when it drains', async () => {
  const flood = 'echo ready; read go; i=0; while :; do i=$((i+1)); seq -s " " $i $((i+900)); echo $i > turns; done';
  const app = await openApp({ argv: ['sh', '-c', flood] });
  app.stall();
  app.write('\r');
  await until(() => sizeOf(join(app.dir, 'turns')) && Number(readFileSync(join(app.dir, 'turns'), 'utf8')) > 2500);
  app.write('\x1c');
  await app.waitForEvents('halt');
  await app.call(`draw({ x: 0, y: 0, width: 20, height: 1, lines: ['latest frame'] })`);
  expect(app.screen()).not.toContain('latest frame');
  app.drain();
  await app.waitFor('latest frame');
});

test('Ctrl+Z suspends the whole app, and fg brings it back at the new size', async () => {
  const app = launchApp({ around: () => ['bash', '--norc', '-i'], env: { PS1: 'shell> ' } });
  await app.waitFor('shell>');
  app.write(`${app.command.map((word) => `'${word}'`).join(' ')}\r`);
  await app.waitFor(/ready.*has focus/s);
  app.write('\x1a');
  await app.waitFor(/Stopped.*shell>/s);
  expect(app.term.modes.mouseTrackingMode).toBe('none');
  expect(isStopped(app.childPid())).toBe(true);

  app.resize(140, 35);
  app.write('fg\r');
  await app.waitFor(/ready.*has focus/s);
  await until(() => app.sizes().includes('98x34'));
  expect(await app.settledInput()).toBe('');
});
