import type { Rgb } from '../../../src/terminal/host.ts';
import type { Style } from '../../text/line.ts';

/** Backgrounds for a changed line, and for the words in it that changed. */
export type Tints = Record<'added' | 'removed', { line: Style; word: Style }>;

const HUES: Record<keyof Tints, Rgb> = { added: [40, 190, 80], removed: [245, 70, 70] };
const DARK_256: Tints = { added: { line: '48;5;22', word: '48;5;28' }, removed: { line: '48;5;52', word: '48;5;88' } };
const LIGHT_256: Tints = {
  added: { line: '48;5;194', word: '48;5;157' },
  removed: { line: '48;5;224', word: '48;5;217' },
};

/** Undefined when the terminal has not told us its background, since a wrong guess would be unreadable. */
export function tintsFor(background: Rgb | undefined, env = process.env): Tints | undefined {
  if (!background || env.NO_COLOR) return undefined;
  const [red, green, blue] = background;
  if (!/^(?:truecolor|24bit)$/.test(env.COLORTERM ?? '')) {
    return 0.3 * red + 0.59 * green + 0.11 * blue > 128 ? LIGHT_256 : DARK_256;
  }
  const blend = (hue: Rgb, share: number): Style =>
    `48;2;${background.map((value, at) => Math.round(value + share * ((hue[at] ?? 0) - value))).join(';')}`;
  const shades = (hue: Rgb): Tints['added'] => ({ line: blend(hue, 0.14), word: blend(hue, 0.36) });
  return { added: shades(HUES.added), removed: shades(HUES.removed) };
}
