import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { afterEach, expect, test, vi } from 'vitest';
import { clustersOf } from '../../components/text/cells.ts';
import { wrap } from '../../components/text/layout.ts';
import { span, textOf } from '../../components/text/line.ts';
import { paint } from '../../components/text/paint.ts';
import type { Layer } from '../../src/terminal/host.ts';
import type { View } from '../../src/view/model.ts';
import { open } from './support/scenario.ts';
import { atGate, CLOSING, ESCALATED, halted, REVIEWING, TEAM, withRun } from './support/views.ts';

afterEach(() => vi.unstubAllEnvs());

const NASTY = '\x1b]52;c;eA==\x07\x1b[2J\x1b[41m\x9b1m\r\n\t\u202e\u200b日本語👩‍💻⚠️e\u0301\ud800 ';
const OUR_STYLES = /\x1b\[(?:[0-479]|2[2-479]|3[1-69])m/g;
const FREE_TEXT = new Set(
  'title goal lamp pipeline condition detail question reason action tool name path why text role task taskTitle label evidence fix tail worker problem by notes details paths allowed forbidden argv commands proof'.split(
    ' ',
  ),
);

function poison(value: unknown, text: string, key = ''): unknown {
  if (Array.isArray(value)) return value.map((each) => poison(each, text, key));
  if (typeof value === 'string') return FREE_TEXT.has(key) && value !== 'rules' && value !== 'model' ? text : value;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, poison(each, text, name)]));
}

function expectSound(layers: Layer[]) {
  for (const { lines, width, height } of layers) {
    expect(lines.length).toBeLessThanOrEqual(height);
    for (const line of lines.map((each) => each.replace(OUR_STYLES, ''))) {
      expect(line).not.toMatch(/[\x00-\x1f\x7f-\x9f\u202a-\u202e\u200b]|could not be drawn/);
      if (lines[0]?.includes('╭')) expect(stringWidth(line), line).toBe(width);
      else expect(stringWidth(line), line).toBeLessThanOrEqual(width);
    }
  }
}

const VIEWS = {
  gate: atGate(),
  CLOSING,
  ESCALATED,
  halted: halted(),
  REVIEWING,
  team: withRun({ steps: TEAM.run?.steps.slice(180, 200) }, TEAM),
};
const TOURS = [[], ['f'], ['l'], ['j', 'enter'], ['g', 'enter'], ['r'], ['i'], ['d'], ['t']];

test.each(Object.entries(VIEWS).flatMap(([name, view]) => [1, 1000].map((times) => [name, times, view] as const)))(
  'escapes, bidi and wide text stay text, within the border: %s ×%i',
  async (_, times, view) => {
    const text = NASTY.repeat(times);
    const screen = await open(poison(view, text) as View);
    screen.controller.documentFor = ({ kind }) => ({
      title: text,
      format: kind === 'diff' ? 'diff' : 'markdown',
      text: `--- a/${text}\n@@ -1 +1 @@\n-${text}\n# ${text}\n|${text}|`,
    });
    expectSound(screen.host.layers);
    for (const keys of TOURS) {
      await screen.focus();
      await screen.wait(500);
      await screen.press(...keys);
      expectSound(screen.host.layers);
      await screen.press('escape');
    }
  },
);

test.each([
  [1, 2],
  [8, 3],
  [24, 6],
  [45, 12],
])('a terminal of %i×%i is still drawn within its bounds', async (...size) => {
  const screen = await open(CLOSING, { size });
  for (const keys of TOURS) {
    await screen.focus();
    await screen.press(...keys);
    for (const { lines, width, height } of screen.host.layers) {
      expect(lines.length).toBeLessThanOrEqual(height);
      for (const line of lines) expect(stringWidth(line)).toBeLessThanOrEqual(width);
    }
    await screen.press('escape');
  }
  expect(screen.host.layers.length).toBeGreaterThan(0);
});

const pieces = fc.array(fc.constantFrom('word', ' ', '  ', '日本', '👩‍💻', 'é', 'e\u0301', '🇳🇴', 'x'.repeat(30)), {
  maxLength: 60,
});

test('wrapping loses nothing and never overflows', () => {
  fc.assert(
    fc.property(pieces, fc.integer({ min: 4, max: 60 }), (parts, width) => {
      const rows = wrap({ line: parts.map((part) => span(part)) }, width).map(textOf);
      expect(rows.join('').replaceAll(' ', '')).toBe(parts.join('').replaceAll(' ', ''));
      for (const row of rows) expect(stringWidth(row)).toBeLessThanOrEqual(width);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('clusters are those of the full segmenter', () => {
  const characters = fc.constantFrom(...'a 日🚀👩💻\u200d\ufe0f\u0301🇳🇴🏽\u1100\u1161\u11a8가क्षि');
  fc.assert(
    fc.property(fc.string({ unit: characters, maxLength: 30 }), (text) => {
      expect(clustersOf(text)).toEqual(Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('any text is painted as text, within its width', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary', maxLength: 80 }), fc.nat(40), (text, width) => {
      const painted = paint([span(text)], width);
      expect(stripVTControlCharacters(painted)).toBe(painted);
      expect(stringWidth(painted)).toBeLessThanOrEqual(width);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('a line that is cut always shows that it was', () => {
  expect(paint([span('👨‍👩‍👧‍👦'.repeat(200))], 199)).toMatch(/…$/);
});

test('colour needs no TTY and no FORCE_COLOR, and NO_COLOR takes it away', async () => {
  const drawn = async () => (await open(REVIEWING)).host.layers.flatMap(({ lines }) => lines).join('');
  vi.stubEnv('FORCE_COLOR', undefined);
  vi.stubEnv('NO_COLOR', undefined);
  expect(await drawn()).toContain('\x1b[32m');
  expect(process.env.FORCE_COLOR).toBeUndefined();
  vi.stubEnv('NO_COLOR', '1');
  expect(await drawn()).not.toMatch(/\x1b\[3[0-8]/);
});
