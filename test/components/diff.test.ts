import { createTwoFilesPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { changesBetween } from '../../components/viewer/diff/since.ts';
import { tintsFor } from '../../components/viewer/diff/tints.ts';
import { changedWords } from '../../components/viewer/diff/words.ts';
import { open } from './support/scenario.ts';
import { atGate } from './support/views.ts';

const patch = (path, old, fresh) =>
  `diff --git a/${path} b/${path}\n${createTwoFilesPatch(`a/${path}`, `b/${path}`, old, fresh, undefined, undefined, { context: 3 }).replace(/^=+\n/, '')}`;
const numbered = (count) => Array.from({ length: count }, (_, index) => `const line${index + 1} = 0;\n`).join('');

async function viewing(text, { size = [120, 40], background = [0, 0, 0], ...more } = {}) {
  const screen = await open(atGate(), { size });
  const documentOf = (diff) => ({ title: 'Diff', format: 'diff', text: diff, ...more });
  screen.host.emit('layout', { ...screen.host.layout, background: background ?? undefined });
  screen.controller.documentFor = () => documentOf(text);
  await screen.focus();
  await screen.press('d');
  await screen.settle();
  return {
    ...screen,
    async reopen(next) {
      screen.controller.documentFor = () => documentOf(next);
      await screen.press('escape', 'd');
    },
    /** The first cell of some words on screen. */
    cell(words) {
      const rows = screen.text().split('\n');
      const y = rows.findIndex((row) => row.includes(words));
      return screen.terminal().buffer.active.getLine(y).getCell(rows[y].indexOf(words));
    },
  };
}

const OLD = '/* if this\n   return that */\nreturn save(note, 409);\n';
const NEW = '/* if this\n   return that */\nreturn store(note, 409);\n';

test('code has syntax colours on a tinted line, also across lines, and changed words stand out', async () => {
  const screen = await viewing(patch('a.ts', OLD, NEW));
  expect(screen.cell('return store').getFgColor()).toBe(5);
  expect(screen.cell('return that').isItalic()).toBeTruthy();
  const backgrounds = ['return that', 'return save', 'save(', 'return store', 'store('].map((words) =>
    screen.cell(words).getBgColor(),
  );
  expect(new Set(backgrounds).size).toBe(5);
});

test('where the background is not known, changed lines are red and green instead', async () => {
  const screen = await viewing(patch('a.ts', OLD, NEW), { background: null });
  expect([screen.cell('return save').getFgColor(), screen.cell('return store').getFgColor()]).toEqual([1, 2]);
  expect(screen.cell('store(').isInverse()).toBeTruthy();
  expect(screen.cell('return store').isBgDefault()).toBe(true);
});

test('tints follow a light or a dark terminal, and NO_COLOR turns them off', () => {
  const line = (background, env) => tintsFor(background, env)?.added.line;
  expect([line([0, 0, 0], {}), line([255, 255, 255], {})]).toEqual(['48;5;22', '48;5;194']);
  expect(line([255, 255, 255], { COLORTERM: 'truecolor' })).toBe('48;2;225;246;231');
  expect(line([0, 0, 0], { NO_COLOR: '1' })).toBeUndefined();
});

test.each([
  ['call(one, two, three)', 'call(uno, two, tres)', ['uno', 'tres']],
  ['if (a) return old value;', 'if (a) return brand new thing;', ['brand new thing']],
  ['x = 1', '  x = 1', ['  ']],
  ['nothing alike here', 'const y = 2;', []],
])('from %j to %j, the changed words are %j', (old, fresh, words) => {
  expect(changedWords(old, fresh).added.map((range) => fresh.slice(...range))).toEqual(words);
});

test('a wide window is side by side, with each line beside the one that it replaced, and s turns that off', async () => {
  const text = patch('a.ts', 'top\nconst total = sum(a);\nend\n', 'top\n// why\nconst total = sum(a, b);\nend\n');
  const screen = await viewing(text, { size: [200, 50] });
  expect(screen.text()).toMatch(
    /│ {60,}│2 \+ \/\/ why.*\n.*2 - const total = sum\(a\); +│3 \+ const total.*\n.*3 {3}end +│4 {3}end/,
  );
  await screen.press('/', ...'sum(a)', 'enter', 's', 'c');
  expect(screen.text()).toMatch(/2 - const total.*\n.*2 \+ \/\/ why/);
  expect(screen.text()).toContain('Comment on a.ts:3');
});

test('a file that is read folds away, and in the next round shows only what has changed since', async () => {
  const base = numbered(60);
  const first = base.replace('line5 = 0', 'line5 = FIRST');
  const others = patch('b.ts', 'b\n', 'untouched since\n') + patch('c.ts', 'c\n', 'never read\n');
  const screen = await viewing(patch('a.ts', base, first) + others);
  await screen.press('m', 'm');
  expect(screen.text()).toMatch(/2 read of 3 files.*a\.ts.*✓ read.*b\.ts.*✓ read.*never read/s);

  await screen.reopen(patch('a.ts', base, first.replace('line40 = 0', 'line40 = SECOND')) + others);
  expect(screen.text()).toMatch(/a\.ts \+1 −1 since you read it.*40 \+ const line40 = SECOND.*never read/s);
  expect(screen.text()).not.toMatch(/FIRST|untouched since/);
  await screen.press('M');
  expect(screen.text()).toMatch(/FIRST.*SECOND.*untouched since/s);
});

test.each([
  ['a binary file', 'index 1..2\nBinary files differ', 'index 1..3\nBinary files differ'],
  ['another original', '@@ -1 +1 @@\n-a\n+b', '@@ -1 +1 @@\n-z\n+c'],
  ['a new mode', '@@ -1 +1 @@\n-a\n+b', 'old mode 100644\nnew mode 100755\n@@ -1 +1 @@\n-a\n+c'],
  ['only the last newline', '@@ -1 +1 @@\n-a\n+b', '@@ -1 +1 @@\n-a\n+b\n\\ No newline at end of file'],
])('%s is shown whole again, and never as read', async (_, first, second) => {
  const screen = await viewing(`diff --git a/x b/x\n${first}\n`);
  await screen.press('m');
  await screen.reopen(`diff --git a/x b/x\n${second}\n`);
  expect(screen.text()).toContain('changed since you read it');
});

test('the changes between two rounds turn the first round’s file into the second’s', () => {
  const base = numbered(40).split('\n').slice(0, -1);
  const edits = fc.array(fc.tuple(fc.nat(40), fc.nat(2), fc.array(fc.constantFrom('x', 'y', ''), { maxLength: 2 })), {
    maxLength: 4,
  });
  const edited = (list) => list.reduce((lines, [at, gone, put]) => lines.toSpliced(at, gone, ...put), base);
  const textOf = (lines) => lines.map((line) => `${line}\n`).join('');
  fc.assert(
    fc.property(edits, edits, (one, other) => {
      const [first, second] = [edited(one), edited(other)];
      fc.pre(textOf(first) !== textOf(second) && textOf(first) !== textOf(base) && textOf(second) !== textOf(base));
      const hunks = changesBetween(...[first, second].map((lines) => patch('a', textOf(base), textOf(lines))));
      const result = [...first];
      let at = 0;
      for (const line of hunks.split('\n')) {
        if (line.startsWith('@@')) at = Number(/\+(\d+)/.exec(line)[1]) - 1;
        else if (line.startsWith('-')) expect(result.splice(at, 1)).toEqual([line.slice(1)]);
        else if (line.startsWith('+')) result.splice(at++, 0, line.slice(1));
        else at++;
      }
      expect(result).toEqual(second);
    }),
  );
});

test('a change that no test notices is marked where it starts', async () => {
  const base = numbered(30);
  const text = patch('a.ts', base, base.replace('line5 = 0', 'line5 = 1').replace('line20 = 0', 'line20 = 1'));
  const screen = await viewing(text, { unnoticed: [{ path: 'a.ts', start: 20, end: 20 }] });
  expect(screen.text().match(/No test notices this change.*\n.*/g)).toEqual([
    expect.stringContaining('20 - const line20'),
  ]);
});
