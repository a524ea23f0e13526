import type { IBufferCell, Terminal } from '@xterm/headless';

export interface Theme {
  background: string;
  foreground: string;
  /** The 16 palette colours. */
  palette: string[];
}

export const DARK: Theme = {
  background: '#16181d',
  foreground: '#d8dce4',
  palette: `#22252c #f0717a #8fce84 #e8c170 #6cb0f5 #cb94e8 #5fc6d4 #c5cad4
    #666e7e #ff8d95 #a8e29e #f5d68f #8ec4ff #ddb0f5 #83dbe6 #ffffff`.split(/\s+/),
};

export const LIGHT: Theme = {
  background: '#fdfdfb',
  foreground: '#24282f',
  palette: `#24282f #c4262e #1d7f37 #946500 #1560c9 #8a3fc0 #0d7887 #b8bcc4
    #666e7e #dd3b43 #2a9648 #ad7a08 #2f79e0 #a158d6 #1990a1 #ffffff`.split(/\s+/),
};

const CELL = { width: 8.4, height: 17, baseline: 13 };
const MARGIN = 12;
const FONT = 'font-family="\'DejaVu Sans Mono\',Menlo,Consolas,monospace" font-size="14"';

/** Claude draws with a few glyphs that common fonts lack. */
const LOOKALIKES = new Map(Object.entries({ '⎿': '└', '⏸': '‖', '⏵': '▸', '⏺': '●' }));

/** Neighbouring cells that look alike. */
interface Run {
  column: number;
  cells: number;
  text: string;
  isAscii: boolean;
  background: string;
  attributes: string;
}

/** A picture of what the terminal shows. Text is pinned to the grid, so it lines up in any monospace font. */
export function screenToSvg(term: Terminal, theme: Theme = DARK): string {
  const width = round(term.cols * CELL.width + 2 * MARGIN);
  const height = term.rows * CELL.height + 2 * MARGIN;
  const boxes: string[] = [];
  const texts: string[] = [];
  for (let row = 0; row < term.rows; row++) {
    const y = MARGIN + row * CELL.height;
    for (const { column, cells, text, background, attributes } of runsOf(term, row, theme)) {
      const left = (offset: number): number => round(MARGIN + (column + offset) * CELL.width);
      if (background !== theme.background) {
        const size = `width="${round(cells * CELL.width)}" height="${CELL.height}"`;
        boxes.push(`<rect x="${left(0)}" y="${y}" ${size} fill="${background}"/>`);
      }
      const words = [...text.matchAll(/\S+/g)].map(
        ({ 0: word, index }) => `<tspan x="${left(index)}">${escapeXml(word)}</tspan>`,
      );
      if (words.length > 0) texts.push(`<text y="${y + CELL.baseline}" ${attributes}>${words.join('')}</text>`);
    }
  }
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" ${FONT}>`,
    `<rect width="100%" height="100%" rx="8" fill="${theme.background}"/>`,
    `<g shape-rendering="crispEdges">${boxes.join('')}</g>`,
    ...texts,
    '</svg>\n',
  ].join('\n');
}

function runsOf(term: Terminal, row: number, theme: Theme): Run[] {
  const line = term.buffer.active.getLine(term.buffer.active.viewportY + row);
  const runs: Run[] = [];
  for (let column = 0; column < term.cols; column++) {
    const cell = line?.getCell(column);
    if (!cell || cell.getWidth() === 0) continue;
    const text = LOOKALIKES.get(cell.getChars()) ?? (cell.getChars() || ' ');
    const run = { column, cells: cell.getWidth(), text, isAscii: /^[ -~]$/.test(text), ...lookOf(cell, theme) };
    const last = runs.at(-1);
    // Other characters may come from another font, with another width, so each is placed by itself.
    if (last?.isAscii && run.isAscii && last.background === run.background && last.attributes === run.attributes) {
      last.text += text;
      last.cells++;
    } else runs.push(run);
  }
  return runs;
}

function lookOf(cell: IBufferCell, theme: Theme): Pick<Run, 'background' | 'attributes'> {
  const front = cell.isFgDefault() ? theme.foreground : colourOf(cell.getFgColor(), cell.isFgRGB(), theme);
  const back = cell.isBgDefault() ? theme.background : colourOf(cell.getBgColor(), cell.isBgRGB(), theme);
  const attributes = [
    `fill="${cell.isInverse() ? back : front}"`,
    cell.isBold() && 'font-weight="bold"',
    cell.isItalic() && 'font-style="italic"',
    cell.isDim() && 'opacity=".6"',
    cell.isUnderline() ? 'text-decoration="underline"' : cell.isStrikethrough() && 'text-decoration="line-through"',
  ];
  return { background: cell.isInverse() ? front : back, attributes: attributes.filter(Boolean).join(' ') };
}

function colourOf(value: number, isRgb: boolean, theme: Theme): string {
  const hex = (rgb: number): string => `#${rgb.toString(16).padStart(6, '0')}`;
  if (isRgb) return hex(value);
  if (value >= 232) return hex((8 + (value - 232) * 10) * 0x010101);
  const level = (divisor: number): number => {
    const step = Math.floor((value - 16) / divisor) % 6;
    return step === 0 ? 0 : 55 + step * 40;
  };
  return theme.palette[value] ?? hex((level(36) << 16) | (level(6) << 8) | level(1));
}

function escapeXml(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

function round(value: number): number {
  return Math.round(value * 10) / 10;
}
