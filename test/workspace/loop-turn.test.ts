import { expect, test } from 'vitest';
import { ownTurn } from '../../src/workspace/loop-turn.ts';

test('other work gets a turn between jobs that start together', async () => {
  const order = [];
  async function job(name) {
    await ownTurn();
    order.push(name);
    setImmediate(() => order.push('other'));
  }
  await Promise.all(['a', 'b', 'c'].map(job));
  expect(order.join(' ')).toBe('a other b other c');
});
