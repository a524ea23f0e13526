import { clip, oneLine } from '../../engine/text.ts';

/** Invisible, and enough to stop GitHub from making a mention or a link. */
export const WORD_JOINER = '\u2060';

/** One line that is neither markup, nor a mention or link once the receipt is posted. */
export function text(value: string, longest = 2000): string {
  return clip(oneLine(value), longest)
    .replace(/[\\`*_[\]<>|#~&$]|^[-+=]/g, '\\$&')
    .replace(/^(\d+)([.)])/, '$1\\$2')
    .replace(/@|#(?=\d)|:(?=\/\/)|www(?=\.)|\bGH(?=-\d)/gi, `$&${WORD_JOINER}`);
}

/** Prose, with its paragraphs and list items kept apart and nothing else taken as markup. */
export function paragraphs(value: string): string {
  const blocks = value.trim().split(/\n\s*\n|\n(?=[ \t]*[-*] )/);
  return blocks
    .map((block) => (/^\s*[-*] /.test(block) ? `- ${text(block.trimStart().slice(2))}` : text(block)))
    .join('\n\n')
    .replace(/^(- .*)\n(?=\n- )/gm, '$1');
}

export function code(value: string): string {
  const content = clip(oneLine(value), 500) || ' ';
  const fence = '`'.repeat(Math.max(0, ...(content.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return fence.length > 1 ? `${fence} ${content} ${fence}` : `\`${content}\``;
}

/** `total` is for a list that was cut short before it got here. */
export function bullets(items: string[], most = items.length, total = items.length): string {
  const shown = items.slice(0, most);
  return [...shown, ...(total > shown.length ? [`and ${total - shown.length} more`] : [])]
    .map((item) => `- ${item}`)
    .join('\n');
}

/** A section with no content is left out. */
export function section(heading: string, ...blocks: (string | false | undefined)[]): string {
  const content = joinBlocks(...blocks);
  return content && `## ${heading}\n\n${content}`;
}

export function folded(summary: string, ...blocks: (string | false | undefined)[]): string {
  return `<details>\n<summary>${summary}</summary>\n\n${joinBlocks(...blocks)}\n\n</details>`;
}

export function joinBlocks(...blocks: (string | false | undefined)[]): string {
  return blocks.filter(Boolean).join('\n\n');
}
