import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { decodeInput } from '../../src/terminal/input/decoder.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const bytesOf = (text) => Buffer.from(text).toString('latin1');

function decode(...reads) {
  const tokens = [];
  const read = decodeInput((batch) => tokens.push(...batch));
  for (const bytes of reads) read(bytes);
  vi.runAllTimers();
  return tokens;
}

const ENCODINGS = {
  'ctrl+\\': ['\x1c', '\x1b[92;5u', '\x1b[92;133u', '\x1b[92;69u', '\x1b[92;197:1u', '\x1b[92:124;5u', '\x1b[27;5;92~'],
  'ctrl+q': ['\x11', '\x1b[113;5u', '\x1b[113;133u', '\x1b[1081::113;5u', '\x1b[27;5;113~', '\x1b[27;5;81~'],
  f12: ['\x1b[24~', '\x1b[24;129~', '\x1b[24;1:1~'],
  f2: ['\x1bOQ', '\x1b[12~', '\x1b[Q', '\x1b[1;129Q', '\x1b[[B'],
  'shift+enter': ['\x1b[13;2u', '\x1b[27;2;13~'],
  enter: ['\r', '\x1b[13u', '\x1b[57414;129u', '\x1bOM'],
  escape: ['\x1b[27u', '\x1b[27;129u'],
  'shift+tab': ['\x1b[Z', '\x1b[9;2u'],
  up: ['\x1b[A', '\x1bOA', '\x1b[1;129A'],
  pagedown: ['\x1b[6~'],
  'alt+backspace': ['\x1b\x7f', '\x1b[127;3u'],
  space: [' '],
  R: ['R', '\x1b[114:82;2u', '\x1b[27;2;82~'],
  é: ['é'],
  '🚀': ['🚀'],
};

test.each(Object.entries(ENCODINGS))('complaint 9: %s is one key in every encoding, split anywhere', (name, forms) => {
  for (const form of forms.map(bytesOf)) {
    const input = `a${form}b`;
    for (let cut = 0; cut <= input.length; cut++) {
      expect(decode(input.slice(0, cut), input.slice(cut))).toEqual([
        { kind: 'key', bytes: 'a', name: 'a' },
        { kind: 'key', bytes: form, name },
        { kind: 'key', bytes: 'b', name: 'b' },
      ]);
    }
  }
});

test('a release, or our key with another modifier, is not our key', () => {
  const names = decode('\x1b[92;5:3u\x1b[92;7u\x1b[24;2~').map(({ name }) => name);
  expect(names).toEqual([undefined, 'ctrl+alt+\\', 'shift+f12']);
});

test('the halt key is heard after a lone Esc, a broken sequence or a paste that never ends', () => {
  for (const before of ['\x1b', '\x1b[1;', '\x1b]11;rgb', '\xe4\xbd']) {
    expect(decode(`${before}\x1c`).at(-1).name).toBe('ctrl+\\');
  }
  expect(decode('\x1b')).toEqual([{ kind: 'key', bytes: '\x1b', name: 'escape' }]);
  expect(decode('\x1b[200~cut short')).toEqual([{ kind: 'paste', bytes: 'cut short' }]);
});

test('the mouse and reports are told from keys', () => {
  expect(decode("\x1b[<0;5;7M\x1b[<0;5;7m\x1b[M`%'\x1b[I\x1b]11;rgb:0/0/0\x1b\\")).toEqual([
    { kind: 'mouse', code: 0, x: 4, y: 6, isRelease: false },
    { kind: 'mouse', code: 0, x: 4, y: 6, isRelease: true },
    { kind: 'mouse', code: 64, x: 4, y: 6, isRelease: false },
    { kind: 'report', bytes: '\x1b[I' },
    { kind: 'report', bytes: '\x1b]11;rgb:0/0/0\x1b\\' },
  ]);
});

test('any bytes, split anywhere, give the same tokens and lose nothing', () => {
  const piece = fc.constantFrom(...'\x1b\x1b[]O;1~uA\r\x1c\x07\\\xe4\xbd\xa0\xff', '\x1b[200~x\x1b[201~');
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30, size: 'max' }), (pieces) => {
      const input = pieces.join('');
      const tokens = decode(input);
      expect(decode(...input)).toEqual(tokens);
      expect(tokens.map(({ kind, bytes }) => (kind === 'paste' ? `\x1b[200~${bytes}\x1b[201~` : bytes)).join('')).toBe(
        input,
      );
    }),
    { seed: 9, numRuns: 2000 },
  );
});
