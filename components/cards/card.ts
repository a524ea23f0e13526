import type { View } from '../../src/view/model.ts';
import { type Paragraph, paragraphs } from '../text/line.ts';
import { escalationCard } from './escalation-card.ts';
import { gateCard } from './gate-card.ts';

/** Something that a person must decide. */
export interface Card {
  title: string;
  openedAt?: number;
  /** What is being agreed to, and whatever speaks against it. All of it must have been on offer before an approval counts. */
  terms: Paragraph[];
  /** The routine rest, which may be cut. */
  evidence: Paragraph[];
}

export function cardOf(view: View, now: number, inFull: boolean): Card | undefined {
  if (view.contested) {
    const { runId, pid } = view.contested;
    const text = `Another steplamp (process ${pid}) is driving ${runId}. Only one can drive a run.`;
    return { title: 'This run is in use', terms: paragraphs(text), evidence: [] };
  }
  if (view.escalation) return escalationCard(view.escalation);
  return view.run?.gate && gateCard(view.run.gate, view.run, now, inFull);
}
