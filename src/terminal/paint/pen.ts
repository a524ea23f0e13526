import {
  BLINK,
  BOLD,
  COLOUR,
  DIM,
  type Extra,
  INVERSE,
  INVISIBLE,
  IS_DECORATED,
  ITALIC,
  OVERLINE,
  PALETTE_16,
  PALETTE_256,
  STRIKE,
  TRUE_COLOUR,
  UNDERLINE,
} from './cells.ts';

const FG_STYLES = [
  [BOLD, '1'],
  [UNDERLINE, '4'],
  [BLINK, '5'],
  [INVERSE, '7'],
  [INVISIBLE, '8'],
  [STRIKE, '9'],
] as const;
const BG_STYLES = [
  [DIM, '2'],
  [ITALIC, '3'],
  [OVERLINE, '53'],
] as const;
const STYLES = ~COLOUR;

/** The style that the outer terminal is writing in, and the shortest way to change it. */
export class Pen {
  fg = 0;
  bg = 0;
  private underline = 0;
  private link = '';

  /** Returns the sequences that switch to a cell's style. */
  change(fg: number, bg: number, extra?: Extra): string {
    const decoration = bg & IS_DECORATED ? extra : undefined;
    const link = decoration?.link ?? '';
    const linking = link === this.link ? '' : `\x1b]8;${link || ';'}\x1b\\`;
    this.link = link;
    const style = this.restyle(fg, bg & ~IS_DECORATED, fg & UNDERLINE ? (decoration?.underline ?? 0) : 0);
    this.bg = bg;
    return linking + style;
  }

  private restyle(fg: number, bg: number, underline: number): string {
    let oldFg = this.fg;
    let oldBg = this.bg & ~IS_DECORATED;
    const oldUnderline = this.underline;
    if (fg === oldFg && bg === oldBg && underline === oldUnderline) return '';
    this.fg = fg;
    this.underline = underline;
    if (fg === 0 && bg === 0) return '\x1b[m';

    let codes = '';
    const mustReset = ((oldFg & ~fg) | (oldBg & ~bg)) & STYLES || underline !== oldUnderline;
    if (mustReset) {
      codes = ';0';
      oldFg = oldBg = 0;
    }
    if (((fg & ~oldFg) | (bg & ~oldBg)) & STYLES) {
      for (const [flag, code] of FG_STYLES) if (fg & ~oldFg & flag) codes += `;${code}`;
      for (const [flag, code] of BG_STYLES) if (bg & ~oldBg & flag) codes += `;${code}`;
    }
    if ((fg ^ oldFg) & COLOUR) codes += `;${colourCode(fg, 30)}`;
    if ((bg ^ oldBg) & COLOUR) codes += `;${colourCode(bg, 40)}`;
    return (codes && `\x1b[${codes.slice(1)}m`) + (mustReset ? underlineSequences(underline) : '');
  }
}

/** Palette colours stay palette colours, so that the person's theme applies. */
function colourCode(word: number, base: number): string {
  const index = word & 0xff;
  switch ((word >> 24) & 3) {
    case PALETTE_16:
      return String(index < 8 ? base + index : base + 52 + index);
    case PALETTE_256:
      return `${base + 8};5;${index}`;
    case TRUE_COLOUR:
      return `${base + 8};2;${(word >> 16) & 0xff};${(word >> 8) & 0xff};${index}`;
    default:
      return String(base + 9);
  }
}

/** Sequences of their own, so that a terminal which does not know them loses nothing else. */
function underlineSequences(underline: number): string {
  const style = (underline >> 26) & 7;
  const hasColour = (underline >> 24) & 3 && (underline & COLOUR) !== COLOUR;
  return (style > 1 ? `\x1b[4:${style}m` : '') + (hasColour ? `\x1b[${colourCode(underline, 50)}m` : '');
}
