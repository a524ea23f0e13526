import { expect, test } from 'vitest';
import { TypedLine } from '../../src/terminal/input/typed-line.ts';

test.each([
  ['a x backspace space b', 'a b'],
  ['n o ctrl+u o k', 'ok'],
  ['n o ctrl+c o k', 'ok'],
  ['n o escape escape o k', 'ok'],
  ['a space b c space ctrl+w d', 'a d'],
  ['b c home a end d left left delete', 'abd'],
  ['a b left ctrl+k', 'a'],
  ['a 👍 🏽 backspace', 'a'],
  ['a shift+enter b \\ enter c', 'a\nb\nc'],
  ['backspace ctrl+w up tab', ''],
])('the keys %s type %j', (keys, text) => {
  const typed = [];
  const line = new TypedLine((event) => typed.push(event.text));
  for (const name of [...keys.split(' '), 'enter', 'z', 'enter']) line.press(name);
  expect(typed).toEqual([text, 'z']);
});
