import type { Paragraph } from '../text/line.ts';

/** Something that a person must decide. */
export interface Card {
  title: string;
  openedAt?: number;
  /** What is being agreed to, and whatever speaks against it. An approval counts only once all of it has been shown. */
  terms: Paragraph[];
  /** The routine rest, which may be cut. */
  evidence: Paragraph[];
}
