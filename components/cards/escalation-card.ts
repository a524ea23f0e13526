import type { EscalationView } from '../../src/view/model.ts';
import { paragraphs, span } from '../text/line.ts';
import type { Card } from './card-type.ts';
import { group } from './evidence.ts';

export function escalationCard({ tool, action, reason, question, opens, openedAt }: EscalationView): Card {
  return {
    title: opens ? 'Open the fence?' : 'Allow this call?',
    openedAt,
    terms: [
      ...paragraphs(`${tool} is held until you answer.`, ['dim']),
      ...paragraphs(action, ['bold'], span(tool === 'Bash' ? '$ ' : '› ', 'dim')),
    ],
    evidence: [
      ...group('Why', paragraphs(reason)),
      ...group('The judge asks', question ? paragraphs(question, ['italic']) : [], [span("a model's opinion", 'dim')]),
    ],
  };
}
