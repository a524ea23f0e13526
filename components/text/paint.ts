import { fit } from './layout.ts';
import type { Colour, Line, Style } from './line.ts';

// Text takes palette colours only, so the terminal's theme decides how they look. Written here because Ink has no TTY to ask.
const COLOURS: Record<Colour, number> = { red: 31, green: 32, yellow: 33, blue: 34, magenta: 35, cyan: 36 };
const CODES: Partial<Record<Style, number>> = {
  ...COLOURS,
  bold: 1,
  dim: 2,
  italic: 3,
  underline: 4,
  inverse: 7,
  strike: 9,
};

/** The only way from a line to the terminal, so nothing unprintable or too wide gets there. */
export function paint(line: Line, width: number): string {
  const isPlain = Boolean(process.env.NO_COLOR);
  return fit(line, width)
    .map(({ text, styles }) => {
      const shown = isPlain ? styles.filter((style) => !(style in COLOURS)) : styles;
      return text && shown.length > 0
        ? `${shown.map((style) => `\x1b[${CODES[style] ?? style}m`).join('')}${text}\x1b[0m`
        : text;
    })
    .join('');
}
