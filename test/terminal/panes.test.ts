import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { isAlive } from '../../src/terminal/processes/table.ts';
import { until } from '../support/scratch.ts';
import { isStopped, openApp } from './support.ts';

const status = (state) => `\x1b]7501;state=${state}\x07`;
const shown = (app) => app.call('host.shown');
const showing = (app, id) => until(async () => (await shown(app)) === id, app.screen);

test('a worker starts hidden, under a row of tabs, and keys go to the pane that is shown', async () => {
  const app = await openApp();
  const build = await app.openPane('build');
  build.print(' in the builder\x07');
  await until(() => app.sizes().length > 0);
  expect(app.sizes()).toEqual(['84x28']);
  app.write('one\r');
  expect(await app.settledInput()).toBe('one\r');
  expect(app.screen()).not.toContain('in the builder');

  await app.call("host.show('build')");
  expect((await app.waitFor('in the builder')).split('\n')[1]).toMatch(/^ready in the builder/);
  app.write('two\r');
  await until(() => build.input() === 'two\r', build.input);
  await app.waitForEvents('typed', 2);
  expect(app.panesOf('typed')).toEqual(['lead', 'build']);
});

test('a click lands on the same cell of the program under the row of tabs', async () => {
  const app = await openApp();
  await app.openPane('build');
  app.print('\x1b[?1000h\x1b[?1006h mouse on');
  await app.waitFor('mouse on');
  app.write('\x1b[<0;5;3M');
  expect(await app.settledInput()).toBe('\x1b[<0;5;2M');
});

test('the pane follows whoever starts working, but waits for a draft to be sent', async () => {
  const app = await openApp();
  const build = await app.openPane('build');
  app.write('half a thought');
  await until(() => app.input() === 'half a thought');
  build.print(status('working'));
  await app.waitForEvents('activity');
  // Longer than a pause in typing holds the pane for.
  await sleep(2500);
  expect(await shown(app)).toBe('lead');
  app.write('\x03');
  await showing(app, 'build');
  expect(build.input()).toBe('');
});

test('a message goes to a hidden pane while the person types in another', async () => {
  const app = await openApp();
  const build = await app.openPane('build');
  build.print(`\r\n❯ ${status('idle')}`);
  await app.waitForEvents('activity');
  app.write('typing');
  expect(await app.call("host.type('carry on', 'build')")).toBe(true);
  await until(() => build.input().includes('carry on'));
  expect(await app.settledInput()).toBe('typing');
});

test('the halt key pauses every pane, and one that starts during the halt', async () => {
  const app = await openApp();
  const build = await app.openPane('build');
  app.write('\x1c');
  await app.waitForEvents('halt');
  await app.call("start(['sleep', '600'], { id: 'late', label: 'late' })");
  const late = await until(() => app.children().length === 4 && app.children().at(-1));
  await until(() => [app.childPid(), build.pid(), late].every(isStopped));

  await app.call('host.cancelTurn()');
  await app.call("host.show('build')");
  await until(() => !isStopped(app.childPid()));
  expect(await shown(app)).toBe('lead');
  expect(isStopped(build.pid())).toBe(true);
  expect(await app.call("host.type('hello', 'build')")).toBe(false);
  await app.call('host.thaw()');
  await until(() => !isStopped(build.pid()) && !isStopped(late));
});

test('ending a worker ends what it detached, spares the others, and keeps its last screen', async () => {
  const app = await openApp();
  const detach = `require('child_process').spawn(process.execPath, ['-e', 'setInterval(() => {}, 1e3)'], { detached: true, stdio: 'ignore' }).pid`;
  const script = `console.log('left', ${detach}); process.on('SIGTERM', () => { console.log('\\x1b[2J'); process.exit(143) })`;
  await app.call(`start(${JSON.stringify([process.execPath, '-e', script])}, { id: 'scout', label: 'scout' })`);
  await app.call("host.show('scout')");
  const detached = Number(/left (\d+)/.exec(await app.waitFor(/left \d+/))[1]);
  await app.call("host.end('scout')");
  expect(await app.waitForEvents('exit')).toMatchObject([{ code: 143, wasEnded: true }]);
  expect([isAlive(detached), isAlive(app.childPid())]).toEqual([false, true]);

  await showing(app, 'lead');
  await app.call("host.show('scout')");
  await app.waitFor(`left ${detached}`);
  await app.call("host.close('scout')");
  await until(() => app.sizes().at(-1) === '84x29');
  expect(await app.call('host.tabs.map(({ id }) => id)')).toEqual(['lead']);
});

test('a worker can be ended during a halt, and the rest stay paused', async () => {
  const app = await openApp();
  const build = await app.openPane('build');
  await app.call('host.freeze()');
  await app.call("host.end('build')");
  expect([isAlive(build.pid()), isStopped(app.childPid())]).toEqual([false, true]);
});

test('a crash is told from an end, and the same id starts again in the same tab', async () => {
  const app = await openApp();
  await app.call("start(['sh', '-c', 'exit 3'], { id: 'build', label: 'build' })");
  expect(await app.waitForEvents('exit')).toMatchObject([{ code: 3, wasEnded: false }]);
  await app.openPane('build');
  expect(await app.call('host.tabs')).toMatchObject([{ id: 'lead' }, { id: 'build', isRunning: true }]);
});

test('only the latest ended workers keep their tabs', async () => {
  const app = await openApp();
  for (let n = 1; n <= 9; n++) await app.call(`start(['true'], { id: 'w${n}', label: 'w' })`);
  await app.waitForEvents('exit', 9);
  await until(async () => (await app.call('host.tabs.map(({ id }) => id).join()')) === 'lead,w4,w5,w6,w7,w8,w9');
});

test('each group keeps its own place, and another group’s worker is not followed', async () => {
  const app = await openApp();
  const [, builder] = [await app.openPane('other lead', 'b'), await app.openPane('builder', 'b')];
  await app.openPane('reviewer');
  await app.call("host.show('reviewer')");
  builder.print(status('working'));
  await app.waitForEvents('activity');
  expect(await shown(app)).toBe('reviewer');
  await app.call("host.showGroup('b')");
  await showing(app, 'builder');
  await app.call('host.showGroup(undefined)');
  await showing(app, 'reviewer');
});
