import { expect, test, vi } from 'vitest';
import { open } from '../components/support/scenario.ts';
import { atGate, EMPTY, halted, REVIEWING, WORKING } from '../components/support/views.ts';

const afterCalls = (allow: number) => ({ ...WORKING, verdictCounts: { ...WORKING.verdictCounts, allow } });

test('a stream of verdicts is drawn ten times a second, ending on the last', async () => {
  const screen = await open(WORKING);
  const before = screen.host.draws;
  for (let call = 1; call <= 200; call++) {
    await screen.publish(afterCalls(call));
    await screen.wait(5);
  }
  await screen.wait(100);
  expect(screen.host.draws - before).toBeLessThanOrEqual(12);
  expect(screen.text()).toContain('200 allowed');
});

test('a gate, a halt and a key each show at once, in the midst of a stream', async () => {
  const screen = await open(WORKING);
  await screen.publish(afterCalls(1));
  await screen.publish(afterCalls(2));
  await screen.publish(atGate());
  expect(screen.text()).toContain('Approve this plan');
  await screen.focus();
  await screen.press('?');
  expect(screen.text()).toContain('Anywhere');
  await screen.publish(halted());
  expect(screen.text()).toContain('HALTED');
});

test('only the regions that changed are drawn again', async () => {
  const screen = await open(WORKING);
  const { draws, layers } = screen.host;
  await screen.publish({ ...WORKING });
  expect(screen.host.draws).toBe(draws);
  await screen.publish(afterCalls(99));
  await screen.wait(100);
  expect(screen.host.layers[0]).not.toBe(layers[0]);
  expect(screen.host.layers[1]).toBe(layers[1]);
});

test.each([
  ['with no run', EMPTY, 120],
  ['at a gate', atGate(), 120],
  ['while halted', halted(), 120],
  ['while the sidebar is folded away', WORKING, 80],
])('no timer runs %s', async (_, view, columns) => {
  await open(view, { size: [columns, 30] });
  expect(vi.getTimerCount()).toBe(0);
});

test('times move while a proof runs, and stop with it', async () => {
  const screen = await open(REVIEWING);
  await screen.wait(3000);
  expect(screen.text()).toContain('running 15s');
  await screen.publish({ ...WORKING, activity: 'idle' });
  expect(vi.getTimerCount()).toBe(0);
});

test('an acknowledgement passes, and leaves no timer', async () => {
  const screen = await open(atGate());
  await screen.focus();
  await screen.press('a');
  expect(screen.footer()).toContain('✓ Done');
  await screen.wait(6000);
  expect(screen.footer()).not.toContain('Done');
  expect(vi.getTimerCount()).toBe(0);
});

test('a view that cannot be made is shown as a failure, and not thrown', async () => {
  const screen = await open(WORKING);
  screen.controller.view = () => {
    throw new Error('No view');
  };
  await screen.publish(WORKING);
  expect(screen.footer()).toContain('× No view');
});

test('unmounting stops everything', async () => {
  const screen = await open(WORKING);
  await screen.focus();
  await screen.press('d');
  screen.unmount();
  await screen.press('s');
  expect([screen.controller.listeners.size, screen.controller.followers.size, vi.getTimerCount()]).toEqual([0, 0, 0]);
  expect(screen.host.layers).toEqual([]);
});
