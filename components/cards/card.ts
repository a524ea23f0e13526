import type { View } from '../../src/view/model.ts';
import { paragraphs } from '../text/line.ts';
import type { Card } from './card-type.ts';
import { escalationCard } from './escalation-card.ts';
import { gateCard } from './gate-card.ts';

export function cardOf(view: View, now: number, inFull: boolean): Card | undefined {
  if (view.contested) {
    const { runId, pid } = view.contested;
    const text = `Another steplamp (process ${pid}) is driving ${runId}. Only one can drive a run.`;
    return { title: 'This run is in use', terms: paragraphs(text), evidence: [] };
  }
  if (view.escalation) return escalationCard(view.escalation);
  return view.run?.gate && gateCard(view.run.gate, view.run, now, inFull);
}
