import type { Paragraph } from '../text/line.ts';

/** Something that a person must decide. */
export interface Card {
  title: string;
  openedAt?: number;
  /** What the person would approve, with any warnings. An approval counts only once all of it has been shown. */
  terms: Paragraph[];
  /** Supporting details, which may be truncated. */
  evidence: Paragraph[];
}
