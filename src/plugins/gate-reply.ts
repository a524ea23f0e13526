import type { Keyword } from '../engine/keywords.ts';
import { visible } from '../engine/text.ts';
import type { RunSource } from '../view/model.ts';

/** Only agent-pipeline has gate keywords. The other plugins are answered in plain words, which the model interprets. */
const IN_WORDS: Record<Keyword, string> = {
  APPROVE: 'Approved. Go ahead.',
  REVISE: 'Not approved as it is. Change it as follows.',
  REPLAN: 'Not approved. Plan it again.',
  BLOCK: 'Not approved. Stop here.',
  REVERT: 'Not approved. Undo it.',
  VIEW: 'Show it to me in full.',
};

/** What to type into Claude to answer a plugin's gate. */
export function gateReply(source: RunSource, keyword: Keyword, note: string): string {
  // agent-pipeline reads the first token, so no colon may follow the keyword.
  return `${source === 'agent-pipeline' ? keyword : IN_WORDS[keyword]} ${visible(note).trim()}`.trimEnd();
}
