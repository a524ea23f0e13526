import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REPO, until } from '../support/scratch.ts';
import { referenceTerminal, screenOf } from '../support/terminal.ts';
import { wrongCells } from './cells.ts';
import { launchApp, openApp } from './support.ts';

const WHEEL_UP = '\x1b[<64;5;5M';

test('a recording of Claude, played through the whole app, ends with no wrong cell', async () => {
  const lines = readFileSync(join(REPO, 'test/fixtures/recordings/02-streaming-markdown.cast'), 'utf8')
    .trim()
    .split('\n');
  const frames = lines.slice(1).map((line) => JSON.parse(line)[2]);
  const output = frames.slice(0, frames.findLastIndex((frame) => frame.includes('👩')) + 1).join('');
  const app = await openApp({ columns: 140, rows: 41, sidebarWidth: 40 });
  const expected = referenceTerminal(100, 40);
  expected._core.writeSync(`ready${output}`);
  expect(screenOf(expected)).toContain('👩');
  app.print(output);
  await until(
    () => wrongCells(app.term, expected).length === 0,
    () => JSON.stringify(wrongCells(app.term, expected)),
  );
});

test('complaint 4: the first of 5,000 lines can be reached, and the view holds still while output arrives', async () => {
  const app = await openApp();
  app.print(Array.from({ length: 5000 }, (_, index) => `\r\nline ${index + 1} `).join(''));
  await app.waitFor('line 5000 ');
  app.write(WHEEL_UP);
  await app.waitFor('↓ 3 more lines');
  app.write('\x1b[5;2~'.repeat(200));
  const top = (await app.waitFor(/^ready.*\nline 1 /)).split('\n').slice(0, 28);

  app.print('\r\nnewer'.repeat(100));
  expect((await app.waitFor('↓ 5072 more lines')).split('\n').slice(0, 28)).toEqual(top);
  expect(await app.settledInput()).toBe('');
  expect(await app.waitFor('newer')).not.toContain('more lines');
});

test('complaint 4: a program that asks for the mouse gets the wheel, and a pager gets arrow keys', async () => {
  const app = await openApp();
  app.print('\x1b[?1049hpager');
  await app.waitFor('pager');
  app.write(WHEEL_UP);
  expect(await app.settledInput()).toBe('\x1b[A');
  app.print('\x1b[?1000h\x1b[?1006h mouse');
  await app.waitFor('mouse');
  app.write(WHEEL_UP);
  expect(await app.settledInput()).toBe(`\x1b[A${WHEEL_UP}`);
});

test('complaint 5: 20 quick resizes are one for the program, and focus or an overlay is none', async () => {
  const app = await openApp();
  app.write('\x11');
  await app.call(`draw({ x: 0, y: 5, width: 120, height: 10, lines: ['a gate'] })`);
  await app.waitFor('sidebar has focus');
  for (let step = 1; step <= 20; step++) app.resize(120 + step, 30 + step);
  await until(() => app.sizes().length > 0);
  app.write('\x11');
  await app.settledInput();
  expect(app.sizes()).toEqual(['98x49']);
  expect((await app.waitFor(/(│.*\n.*){49}pane has focus/)).indexOf('│')).toBe(98);
});

test('in a narrow terminal the sidebar opens over the pane, which keeps its size', async () => {
  const app = await openApp({ columns: 80, rows: 24 });
  app.print(`\r${'x'.repeat(80)}`);
  expect(await app.waitFor('x'.repeat(80))).not.toContain('SIDEBAR');
  app.write('\x11');
  await app.waitFor('x│ SIDEBAR');
  app.write('\x11');
  await app.waitFor('x'.repeat(80));
  expect(app.sizes()).toEqual([]);
});

test.each([
  [undefined, 30, 90],
  [45, 30, 75],
  [0, 30, 120],
])('a flag of %s and a setting of %s leave the pane %s columns', async (sidebarWidth, setting, columns) => {
  const prelude = `host.configure({ sidebarWidth: ${setting} })`;
  const app = launchApp({ argv: ['sh', '-c', 'stty size; cat'], sidebarWidth, prelude });
  await app.waitFor(`29 ${columns}`);
  expect(await app.call('host.layout.pane.width')).toBe(columns);
});

test('it survives a terminal of a few cells', async () => {
  const app = await openApp();
  app.resize(3, 1);
  await until(() => app.sizes().includes('3x1'));
  app.print('漢字 and more');
  app.resize(120, 30);
  await app.waitFor(/SIDEBAR.*has focus/s);
});

test('complaint 6: 100 KB redraws reach the terminal with no clear and no half-drawn frame', async () => {
  const app = await openApp();
  const frame = (letter) => {
    const row = `\x1b[38;2;100;100;100m\x1b[48;2;200;200;200m${letter}`.repeat(84);
    return `\x1b[?2026h\x1b[2J\x1b[H${Array(29).fill(row).join('\r\n')}\x1b[?2026l`;
  };
  const start = app.raw().length;
  app.print([...'abc'.repeat(30), 'z'].map(frame).join(''));
  await until(async () => {
    await app.call(`draw({ x: 100, y: 5, width: 9, height: 1, lines: [String(Math.random())] })`);
    return app.screen().includes('zzz');
  });

  expect(app.raw()).not.toMatch(/\x1b\[[23]?J/);
  const replay = referenceTerminal(120, 30);
  const shown = app
    .raw()
    .slice(start)
    .split('\x1b[?2026l')
    .map((bytes) => {
      replay._core.writeSync(bytes);
      const rows = screenOf(replay).split('\n').slice(0, 29);
      return [...new Set(rows.map((row) => row.slice(0, 84).padEnd(84)).join(''))].join('');
    });
  expect(shown.filter((letters) => letters.length > 1)).toEqual([]);
  expect(shown.length).toBeGreaterThan(2);
});

test('a frame that is never closed is shown after all', async () => {
  const app = await openApp();
  app.print('\x1b[?2026h unfinished');
  await app.waitFor('unfinished');
});

test('complaint 8: activity comes from status reports, whatever the screen says', async () => {
  const app = await openApp();
  const status = (fields) => `\x1b]7501;${fields}\x1b\\`;
  app.print(`${status('?')}\x1b[c${status('state=working')}✻ Pondering\r✳ idle, done${status('state=done:id=task')}`);
  app.print(status('state=blocked:kind=permission') + status('state=idle') + status('state=clear'));
  expect(await app.waitForEvents('activity', 4)).toEqual(['working', 'blocked', 'idle', 'unknown']);
  expect(await app.settledInput()).toBe(`${status('?')}\x1b[?1;2c`);
});

test('notifications and copied text are passed on, and a call for attention borrows the title', async () => {
  const app = await openApp();
  const titles = [];
  app.term.onTitleChange((title) => titles.push(title));
  const passed = ['\x1b]9;done\x07', '\x1b]777;notify;a;b\x07', '\x1b]99;;done\x07', '\x1b]52;c;aGk=\x07'];
  app.print(`${passed.join('')}\x1b]0;first\x07 one`);
  await app.waitFor('one');
  for (const sequence of passed) expect(app.raw()).toContain(sequence);

  await app.call(`host.callForAttention('a gate\\x07\\nwaits')`);
  await until(() => app.raw().includes('\x1b]9;steplamp: a gate␇ waits\x07'));
  app.print('\x1b]0;second\x07 two');
  await app.waitFor('two');
  await app.call('host.callForAttention(undefined)');
  await until(() => titles.length === 3);
  expect(titles).toEqual(['first', 'a gate␇ waits', 'second']);
});

test("the program learns the outer terminal's background, also after a change of theme", async () => {
  const app = await openApp();
  const background = (colour) => `\x1b]11;rgb:${colour}\x1b\\`;
  app.term.parser.registerOscHandler(11, () => Boolean(app.write(background('ff/ff/ff'))));
  app.print('\x1b[?2031h listening');
  await app.waitFor('listening');
  app.write(`${background('00/00/00')}\x1b[?997;2n`);
  await until(() => app.input() === '\x1b[?997;2n', app.input);
  app.print('\x1b]11;?\x07');
  await until(() => app.input().endsWith(background('ff/ff/ff')), app.input);
  expect(await app.call('host.layout.background')).toEqual([255, 255, 255]);
});

test('in a program that does not use the mouse, a drag selects and copies from the pane alone', async () => {
  const app = await openApp();
  const long = 'x'.repeat(90);
  app.print(`\r\n漢字 one  \r\n${long}\r\nlast`);
  await app.waitFor('last');
  const isSelected = () => app.term.buffer.active.getLine(2).getCell(0).isInverse();
  app.write('\x1b[<0;4;2M\x1b[<32;110;4M');
  await until(isSelected);
  app.write('\x1b[<0;110;4m\x1b[<0;1;1M\x1b[<0;1;1m');
  await until(() => !isSelected());
  expect(await app.settledInput()).toBe('');
  const copied = [...app.raw().matchAll(/\x1b\]52;c;(.*?)\x07/g)].map(([, text]) =>
    Buffer.from(text, 'base64').toString(),
  );
  expect(copied).toEqual([`字 one\n${long}`]);
});

test('under tmux a notification is wrapped once, and a progress bar is cleared at exit', async () => {
  const app = await openApp({ env: { TMUX: 'socket,1,0' } });
  const wrapped = (body) => `\x1bPtmux;\x1b\x1b]${body}\x07\x1b\\`;
  app.print(`${wrapped('9;done')}${wrapped('9;4;3;')} sent`);
  await app.waitFor('ready sent');
  process.kill(app.pid, 'SIGTERM');
  await app.exited;
  expect(
    app
      .raw()
      .match(/\x1bPtmux.*?\x1b\\/g)
      .sort(),
  ).toEqual(['9;4;0;', '9;4;3;', '9;done'].map(wrapped));
});
