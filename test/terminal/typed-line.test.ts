import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DEFAULT_BINDINGS, keysFor, readBindings } from '../../src/terminal/input/claude-keys.ts';
import { TypedLine } from '../../src/terminal/input/typed-line.ts';
import { scratchDir } from '../support/scratch.ts';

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
  ['a ctrl+s ctrl+s b', 'ab'],
  ['a space c alt+b b', 'a bc'],
  ['backspace ctrl+w up tab', ''],
])('the keys %s type %j', (keys, text) => {
  const typed = [];
  const line = new TypedLine(
    (event) => typed.push(event.text),
    () => DEFAULT_BINDINGS,
  );
  for (const name of [...keys.split(' '), 'enter', 'z', 'enter']) line.press(name);
  expect(typed).toEqual([text, 'z']);
});

const bindingsOf = (text) => readBindings(join(scratchDir({ keys: text }), 'keys'));
const inChat = (bindings) => JSON.stringify({ bindings: [{ context: 'Chat', bindings }] });

test('the person’s own keys send, break the line and stash, as they do in Claude', () => {
  const own = { Enter: 'chat:newline', 'Meta+Return': 'chat:submit', 'ctrl+k j': 'chat:stash', 'ctrl+s': null };
  const bindings = bindingsOf(`\ufeff${inChat(own)}\r\n`);
  const typed = [];
  const line = new TypedLine(
    (event) => typed.push(event.text),
    () => bindings,
  );
  for (const name of 'a enter b ctrl+k j c ctrl+s alt+enter d ctrl+x enter'.split(' ')) line.press(name);
  expect(typed).toEqual(['c', 'a\nbd']);
});

test('a key that has become the start of a chord is not used alone', () => {
  expect(keysFor(bindingsOf(inChat({ 'ctrl+s a': 'app:redraw' })), 'chat:stash')).toBeUndefined();
});

test.each(['', '{', '[]', '{"bindings":[null]}'])('a key file of %j means the defaults', (text) => {
  expect(bindingsOf(text)).toBe(DEFAULT_BINDINGS);
});
