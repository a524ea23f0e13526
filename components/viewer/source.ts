import { type Line, type Paragraph, textOf } from '../text/line.ts';

/** What a viewer shows: numbered entries that are styled only when they come on screen. */
export interface Source {
  title: string;
  /** Beside the title. */
  aside?: Line;
  length: number;
  paragraph(entry: number, width: number): Paragraph;
  /** What a search looks through. */
  text(entry: number): string;
  /** Where a comment on this entry points. A source that has this gets a cursor. */
  quote?(entry: number): { place: string; quote: string } | undefined;
  /** The files of a diff, or the headings of a report. Names are not yet redacted. */
  sections?: { name: string; entry: number; isStray?: boolean }[];
  /** It opens at its end, and keeps up with it. */
  grows?: boolean;
}

export function listSource(title: string, all: Paragraph[]): Source {
  const at = (entry: number): Paragraph => all[entry] ?? { line: [] };
  return {
    title,
    length: all.length,
    paragraph: at,
    text: (entry) => textOf([...(at(entry).lead ?? []), ...at(entry).line]),
  };
}
