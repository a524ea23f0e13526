import type { RunEvent } from '../engine/events.ts';
import { DENIED_WITH_NOTE } from '../engine/keywords.ts';
import type { Stamp } from '../engine/stamp.ts';
import type { Entry } from './entry.ts';

export type Remark = Pick<Entry, 'kind' | 'author' | 'text' | 'about' | 'at'> & { paths?: string[] };

/** What an event says that the run's state does not keep, or keeps without its author and date. */
export function remarksIn(event: RunEvent, { actor, at }: Stamp): Remark[] {
  switch (event.type) {
    case 'noted':
      return [{ kind: 'parked', author: actor === 'person' ? 'person' : 'model', text: event.text, at }];
    case 'work-handed-in':
      return (event.report?.settled ?? []).map(({ question, answer }) => ({
        kind: 'decision',
        author: 'model',
        about: question,
        text: answer,
        at,
      }));
    case 'judged':
      return event.verdicts
        .filter(({ by, reason }) => by === 'person' && reason.startsWith(DENIED_WITH_NOTE))
        .map(({ action, reason }) => ({
          kind: 'refusal',
          author: 'person',
          about: action,
          text: reason.slice(DENIED_WITH_NOTE.length),
          at,
        }));
    default:
      return [];
  }
}
