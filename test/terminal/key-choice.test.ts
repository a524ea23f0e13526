import { expect, test } from 'vitest';
import { chooseKeys, keysTakenByHost, labelKeys } from '../../src/terminal/input/key-choice.ts';

test.each([
  [{}, { halt: '^\\', focus: '^Q' }],
  [{ TMUX: '/socket,1,0' }, { halt: '^\\', focus: '^Q' }],
  [{ ZELLIJ: '0' }, { halt: '^\\', focus: 'F2' }],
  [{ TERM_PROGRAM: 'vscode' }, { halt: 'F12', focus: 'F2' }],
])('under %j the footer shows %j', (env, labels) => {
  expect(labelKeys(chooseKeys(), keysTakenByHost(env))).toEqual({ ...labels, next: 'F3' });
});

test('keys may be written in any usual way', () => {
  expect(chooseKeys({ halt: ['Ctrl+G', '^]', 'ALT-h', ' F9 '] }).halt).toEqual(['ctrl+g', 'ctrl+]', 'alt+h', 'f9']);
});

test.each(['r', 'enter', 'ctrl+m', 'ctrl+z', 'f13', 'crtl+g'])('%s is refused as the halt key', (name) => {
  expect(() => chooseKeys({ halt: [name] })).toThrow(`"${name}" cannot be the halt key`);
});

test('the next key gives way to a halt key that was bound to it', () => {
  expect(chooseKeys({ halt: ['f3'] })).toMatchObject({ halt: ['f3'], next: [] });
});

test('one key cannot do both jobs', () => {
  expect(() => chooseKeys({ halt: ['f2'] })).toThrow('both the halt key and the focus key');
});
