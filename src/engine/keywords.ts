export const KEYWORDS = ['APPROVE', 'REVISE', 'REPLAN', 'BLOCK', 'REVERT', 'VIEW'] as const;
export type Keyword = (typeof KEYWORDS)[number];

export interface Reply {
  keyword: Keyword;
  note: string;
}

/** These take no note without a colon, so that "approve only if…" and "view the logs" are not read as decisions. */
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

/** The prefix of a verdict's reason when the person gave a note. It is stored in journals, and memory parses it. */
export const DENIED_WITH_NOTE = 'The person denied this call: ';
