import xterm from '@xterm/headless';
import { expect, test } from 'vitest';
import { DARK, screenToSvg } from '../../scripts/screen-to-svg.ts';

test('a picture keeps colours and columns, and its text stays text', async () => {
  const term = new xterm.Terminal({ cols: 30, rows: 2, allowProposedApi: true });
  await new Promise<void>((done) => term.write('日\x1b[31m<b>&\x1b[0m\r\n\x1b[38;5;208mx\x1b[48;2;1;2;3m ', done));
  const svg = screenToSvg(term);
  expect(svg).toContain(`fill="${DARK.palette[1]}"><tspan x="28.8">&lt;b&gt;&amp;</tspan>`);
  expect(svg).toContain('fill="#ff8700"');
  expect(svg).toContain('fill="#010203"');
});
