import { expect, test } from 'vitest';
import { open } from '../components/support/scenario.ts';
import { atGate, ESCALATED, halted, WORKING } from '../components/support/views.ts';

test.each([
  [atGate({ question: 'Go\x1b]0;x\x07\non?' }), 'Gate: Go␛]0;x␇ on?'],
  [ESCALATED, `Allow this call? Bash ${ESCALATED.escalation.action}`],
  [halted(WORKING, { by: 'lead' }), 'Halted: wrong branch'],
])('the person is called once, and the title is given back: %#', async (view, message) => {
  const screen = await open(WORKING);
  await screen.publish(view);
  await screen.publish({ ...view });
  await screen.wait(100);
  await screen.publish(WORKING);
  expect(screen.host.calls).toEqual([message, undefined]);
});

test('the person’s own halt does not call them, and a later one by another does', async () => {
  const screen = await open(WORKING);
  screen.host.emit('halt');
  await screen.publish(halted());
  await screen.publish(WORKING);
  expect(screen.host.calls).toEqual([]);
  await screen.publish(halted());
  expect(screen.host.calls).toHaveLength(1);
});
