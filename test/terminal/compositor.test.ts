import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Compositor } from '../../src/terminal/paint/compositor.ts';
import { Emulator } from '../../src/terminal/pane/emulator.ts';
import { REPO } from '../support/scratch.ts';
import { referenceTerminal, screenOf } from '../support/terminal.ts';
import { wrongCells } from './cells.ts';

const RECORDINGS = join(REPO, 'test/fixtures/recordings');
const SIDEBAR = 12;
/** Short, so that it fills up. */
const SCROLLBACK = 3;

/** A pane beside a sidebar, painted onto one plain xterm.js, while another gets the program's output directly. */
function rig(columns, rows) {
  const emulator = new Emulator(columns, rows, SCROLLBACK);
  const compositor = new Compositor(columns + SIDEBAR, rows + 1);
  const outer = referenceTerminal(columns + SIDEBAR, rows + 1);
  const expected = referenceTerminal(columns, rows);
  // xterm.js forgets a link's target while cells still show the link.
  for (const term of [outer, expected]) term._core._oscLinkService._removeMarkerFromLink = () => {};
  expected.options.scrollback = SCROLLBACK;
  const sidebar = { x: columns, y: 0, width: SIDEBAR, height: rows, lines: Array(rows).fill('│\x1b[1mside') };
  outer._core.writeSync(`${'stale '.repeat(columns * rows)}\x1b[?7l`);
  const paint = (overlays = []) => {
    compositor.capture(emulator);
    compositor.setLayers([sidebar, ...overlays]);
    const bytes = compositor.render(emulator.cursor.x, emulator.cursor.y);
    outer._core.writeSync(bytes);
    return bytes;
  };
  return {
    outer,
    paint,
    /** A case that the reference itself cannot survive is dropped. */
    write(output) {
      emulator.write(output);
      try {
        expected._core.writeSync(output);
      } catch {
        fc.pre(false);
      }
    },
    expectFaithful() {
      expect(wrongCells(outer, expected)).toEqual([]);
      const sides = Array.from({ length: rows }, (_, y) => outer.buffer.active.getLine(outer.buffer.active.baseY + y));
      expect(new Set(sides.map((line) => line.translateToString(false, columns).trimEnd()))).toEqual(
        new Set(['│side']),
      );
    },
  };
}

test.each(readdirSync(RECORDINGS))('%s replays with no wrong cell in any frame', (name) => {
  const [{ width, height }, ...events] = readFileSync(join(RECORDINGS, name), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const { write, paint, expectFaithful } = rig(width, height);
  for (const [, , output] of events.filter(([, kind]) => kind === 'o')) {
    write(output);
    paint();
    expectFaithful();
  }
});

const [COLUMNS, ROWS] = [24, 8];
const count = fc.integer({ min: 0, max: 9 });
const piece = fc.oneof(
  { weight: 4, arbitrary: fc.string({ maxLength: 30 }) },
  {
    weight: 4,
    arbitrary: fc.constantFrom(...'漢字 한 é e\u0301 \u0301 ─│ ✅ 🚀 ⚠️ ⚠ 👍🏽 👩‍💻 \u200d 🇯🇵 🇯 ⏺ Я \u0600'.split(' ')),
  },
  {
    weight: 3,
    arbitrary: fc.constantFrom('\r\n', '\n'.repeat(9), '\n', '\r', '\t', '\b', '          ', '\x1bM', '\x1b7', '\x1b8'),
  },
  {
    weight: 3,
    arbitrary: fc
      .constantFrom(
        ...'0 0 1 2 3 4 4:3 5 7 8 9 22 24 27 53 31 97 44 103 39 49 38;5;208 48;5;3 38;2;1;2;3 48;2;9;8;7 58;5;9 ;1 1; 38;5 99999999999'.split(
          ' ',
        ),
      )
      .map((style) => `\x1b[${style}m`),
  },
  { weight: 3, arbitrary: fc.tuple(count, fc.nat(COLUMNS)).map(([y, x]) => `\x1b[${y};${x}H`) },
  {
    weight: 3,
    arbitrary: fc.tuple(count, fc.constantFrom(...'@ABCDLMPSTXb')).map(([n, final]) => `\x1b[${n}${final}`),
  },
  fc.tuple(fc.nat(3), fc.constantFrom('J', 'K')).map(([n, final]) => `\x1b[${n}${final}`),
  fc.tuple(count, count).map(([top, bottom]) => `\x1b[${top};${bottom}r`),
  fc
    .tuple(fc.constantFrom('?1049', '?47', '?7', '?6', '4'), fc.constantFrom('h', 'l'))
    .map(([mode, how]) => `\x1b[${mode}${how}`),
  fc.constantFrom(
    '\x1b]8;;https://a.example\x07',
    '\x1b]8;id=1;https://b.example\x07',
    '\x1b]8;;\x07',
    '\x1b(0',
    '\x1b(B',
  ),
  fc.constantFrom('\x1bc', '\x1b[!p', '\x1b#8'),
);
const overlay = fc.record({
  x: fc.nat(COLUMNS + 5),
  y: fc.nat(ROWS),
  width: fc.nat(20),
  height: fc.nat(3),
  lines: fc.constant(['漢字漢字漢字漢字漢字漢字', '\x1b[7mover']),
});

test('seeded random output, under overlays that come and go, leaves no wrong cell', () => {
  const frame = fc.tuple(
    fc.array(fc.tuple(fc.array(piece), fc.nat(60)), { maxLength: 3 }),
    fc.array(overlay, { maxLength: 1 }),
  );
  fc.assert(
    fc.property(fc.array(frame, { minLength: 1, maxLength: 20, size: 'max' }), (frames) => {
      const { write, paint, expectFaithful } = rig(COLUMNS, ROWS);
      for (const [chunks, overlays] of frames) {
        for (const [pieces, cut] of chunks) {
          const characters = [...pieces.join('')];
          write(characters.slice(0, cut).join(''));
          write(characters.slice(cut).join(''));
        }
        paint(overlays);
        paint();
        expectFaithful();
      }
    }),
    { seed: 20, numRuns: 500 },
  );
});

test('an unchanged frame costs nothing, and a changed letter costs only itself and a move', () => {
  const { write, paint } = rig(40, 5);
  write('hello');
  paint();
  write('\rhello');
  expect(paint()).toBe('');
  write('!');
  expect(paint()).toBe('!');
  const counter = (text) => [{ x: 41, y: 1, width: 10, height: 1, lines: [text] }];
  paint(counter('step 1'));
  expect(paint(counter('step 2'))).toBe('\x1b[2;47H2\x1b[1;7H');
});

test('a layer is only text and style, and stays inside its rectangle', () => {
  const { write, paint, outer } = rig(20, 3);
  write('漢字漢字漢字漢字漢字\r\nsecond');
  const bytes = paint([{ x: 3, y: 0, width: 6, height: 1, lines: ['\x1b]0;title\x07a\r\nb\x07cdefghijkl'] }]);
  expect(screenOf(outer).split('\n').slice(0, 2)).toEqual(['漢 abcdef 字漢字漢字│side', 'second              │side']);
  expect(bytes).not.toMatch(/title|\x07/);
});

test('erasing above from the last cell clears the screen, and what follows is still drawn', () => {
  const emulator = new Emulator(10, 2, 0);
  emulator.write('top\x1b[2;10H\x1b[1J\rafter');
  expect(screenOf(emulator.term)).toBe('\nafter');
});
