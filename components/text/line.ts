export type Colour = 'red' | 'green' | 'yellow' | 'blue' | 'magenta' | 'cyan';
/** A background, as the parameters of its escape sequence. */
type Tint = `48;${string}`;
export type Style = Colour | Tint | 'bold' | 'dim' | 'italic' | 'underline' | 'inverse' | 'strike';

/** Its text may hold anything. Measuring, wrapping and painting all make it safe first. */
export interface Span {
  text: string;
  styles: Style[];
}

export type Line = Span[];

/** A line that wraps under its own first word, clear of its `lead`: a bullet, a glyph or a label. */
export interface Paragraph {
  lead?: Line;
  line: Line;
}

export const ACCENT = 'cyan';
export const BLANK: Paragraph = { line: [] };

export function span(text: string, ...styles: Style[]): Span {
  return { text, styles };
}

export function restyle(line: Line, ...styles: Style[]): Line {
  return line.map((part) => span(part.text, ...part.styles, ...styles));
}

export function textOf(line: Line): string {
  return line.map((part) => part.text).join('');
}

export function joinLines(lines: Line[], separator: Span): Line {
  return lines.flatMap((line, index) => (index === 0 ? line : [separator, ...line]));
}

/** The part of a line between two offsets into its text. */
export function sliceLine(line: Line, from: number, to = Infinity): Line {
  let offset = 0;
  return line.flatMap((part) => {
    const text = part.text.slice(Math.max(0, from - offset), Math.max(0, to - offset));
    offset += part.text.length;
    return text ? [{ text, styles: part.styles }] : [];
  });
}

export function emphasise(line: Line, from: number, to: number, ...styles: Style[]): Line {
  return [...sliceLine(line, 0, from), ...restyle(sliceLine(line, from, to), ...styles), ...sliceLine(line, to)];
}

/** One paragraph for each line of a text. Only the first shows the lead. */
export function paragraphs(text: string, styles: Style[] = [], lead?: Span): Paragraph[] {
  return splitText(text).map((piece, index) => ({
    lead: lead && [index === 0 ? lead : span(' '.repeat(lead.text.length))],
    line: [span(piece, ...styles)],
  }));
}

export function splitText(text: string): string[] {
  return text.split(/\r?\n/).flatMap(splitLongLine);
}

const LONGEST_PIECE = 2000;

/** Cuts a line into pieces that are each quick to wrap, between words where there are any. */
export function splitLongLine(text: string): string[] {
  const pieces: string[] = [];
  let from = 0;
  while (text.length - from > LONGEST_PIECE) {
    const most = text.slice(from, from + LONGEST_PIECE).replace(/[\ud800-\udbff]$/, '');
    const gap = Math.max(most.lastIndexOf(' '), most.lastIndexOf(','));
    const piece = gap > LONGEST_PIECE / 2 ? most.slice(0, gap + 1) : most;
    pieces.push(piece);
    from += piece.length;
  }
  return [...pieces, text.slice(from)];
}
