export const KEYWORDS = ['APPROVE', 'REVISE', 'REPLAN', 'BLOCK', 'REVERT', 'VIEW'] as const;
export type Keyword = (typeof KEYWORDS)[number];

export interface Reply {
  keyword: Keyword;
  note: string;
}

/** These act without asking again, so "approve only if…" and "view the logs" must stay conversation. */
const MUST_STAND_ALONE: readonly Keyword[] = ['APPROVE', 'REVERT', 'VIEW'];

/** Reads a gate decision from the first word of a prompt. */
export function readReply(prompt: string): Reply | undefined {
  const [, word = '', colon, note = ''] = /^\s*([a-z]+)(?:[.!]*\s*$|\s*(:)|,?\s)\s*([\s\S]*)$/i.exec(prompt) ?? [];
  const keyword = KEYWORDS.find((known) => known === word.toUpperCase());
  if (!keyword || (note && !colon && MUST_STAND_ALONE.includes(keyword))) return undefined;
  return { keyword, note: note.trim() };
}

export const INTERRUPT_ACTIONS = ['pause', 'abort', 'report_status', 'continue'] as const;
export type InterruptAction = (typeof INTERRUPT_ACTIONS)[number];

/** Starts the reason of a verdict that holds the person's own words. Journals store it, and memory reads it back. */
export const DENIED_WITH_NOTE = 'The person denied this call: ';
