import type { Rgb } from '../../src/terminal/host.ts';
import { type Line, type Paragraph, textOf } from '../text/line.ts';

/** What a viewer shows: numbered entries that are styled only when they come on screen. */
export interface Source {
  title: string;
  /** Beside the title. */
  aside?: Line;
  length: number;
  paragraph?(entry: number, width: number): Paragraph;
  /** In place of `paragraph`, for a source that wraps its own rows. `mark` shows a search's matches in a line. */
  rows?(entry: number, width: number, mark: (line: Line) => Line): Line[];
  /** For a diff: lays it out with these settings. The source cannot be drawn before that. */
  arrange?(settings: DiffSettings): Source;
  /** What a search looks through. */
  text(entry: number): string;
  /** Where a comment on this entry points. A source that has this gets a cursor. */
  quote?(entry: number): { place: string; quote: string } | undefined;
  /** The files of a diff, or the headings of a report. Names are not yet redacted. */
  sections?: { name: string; entry: number; isStray?: boolean; isRead?: boolean; patch?(): string }[];
  /** It opens at its end, and keeps up with it. */
  grows?: boolean;
}

export interface DiffSettings {
  isSplit: boolean;
  background: Rgb | undefined;
  /** By path, each file's patch as it was when the person ticked it off. */
  readFiles: ReadonlyMap<string, string> | undefined;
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
