import { expect, test } from 'vitest';
import { resetTimeIn } from '../../src/agents/claude/usage-limit.ts';
import { formatDollars, parseDollars } from '../../src/engine/cost.ts';

test('an amount is read as people type it', () => {
  expect(['5', ' $2.50 ', '.5', '0', '-1', '1e3', '5 dollars', ''].map(parseDollars)).toEqual([
    5,
    2.5,
    0.5,
    ...Array(5),
  ]);
  expect([5, 0.4213, 0.003].map(formatDollars)).toEqual(['$5', '$0.42', '$0.003']);
});

test.each([
  ['resets 3pm (UTC)', [2027, 11, 30, 15, 0]],
  ['resets 12:15am (Europe/Paris)', [2027, 11, 31, 0, 15]],
  ['resets 2:30pm', [2027, 11, 30, 14, 30]],
  ['resets Dec 31, 9am (UTC)', [2027, 11, 31, 9, 0]],
  ['resets Jan 2 at 12pm (UTC)', [2028, 0, 2, 12, 0]],
  ['resets Jan 2, 2028 at 1:05pm', [2028, 0, 2, 13, 5]],
])('"%s" is read as the next such time', (words, expected) => {
  const now = new Date(2027, 11, 30, 14, 30, 20).getTime();
  expect(resetTimeIn(`You've hit your limit · ${words}`, now)).toBe(new Date(...expected).getTime());
});

test('a rate limit that names no time has none', () => {
  expect(resetTimeIn('API Error: Request rejected (429)')).toBeUndefined();
});
