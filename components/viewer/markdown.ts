import { Lexer, type MarkedToken } from 'marked';
import { pad, widthOf } from '../text/layout.ts';
import { ACCENT, joinLines, type Line, type Paragraph, restyle, span } from '../text/line.ts';
import type { FileLines } from './file-lines.ts';
import type { Source } from './source.ts';
import { codeStyler } from './syntax.ts';

const FENCE = /^\s{0,8}(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)/;
const HEADING = /^ {0,3}(#{1,6})\s+(.*)$/s;
const LIST_ITEM = /^(\s{0,24})([-*+]|\d{1,9}[.)])\s+(?:\[([ xX])\]\s+)?(.*)$/s;
const RULE = /^ {0,3}(?:-{3,}|\*{3,}|_{3,})\s*$/;
const TABLE_ROW = /^\s{0,8}\|/;
const TABLE_RULE = /^[\s|:-]*$/;
const TABLE_REACH = 60;

const OPENS_CODE = 1;
const IS_CODE = 2;
const CLOSES_CODE = 3;

/** Renders line by line, so that a comment names the line that the author wrote and a huge file costs one window. */
export function renderMarkdown(lines: FileLines): Pick<Source, 'paragraph' | 'sections'> {
  const parts = new Uint8Array(lines.raw.length);
  const sections: NonNullable<Source['sections']> = [];
  const blocks: { start: number; language: string; style?: (index: number) => Line }[] = [];
  let fence: string | undefined;
  lines.raw.forEach((line, entry) => {
    const mark = FENCE.exec(line);
    if (mark && (fence === undefined || (mark[1]?.startsWith(fence) && !mark[2]))) {
      fence = fence === undefined ? mark[1] : undefined;
      parts[entry] = fence === undefined ? CLOSES_CODE : OPENS_CODE;
      if (fence) blocks.push({ start: entry + 1, language: mark[2] ?? '' });
    } else if (fence !== undefined) parts[entry] = IS_CODE;
    else if (line.startsWith('#') && HEADING.test(line)) sections.push({ entry, name: line.replace(/^#+\s+/, '') });
  });
  const tables = tableRenderer(lines);

  function code(entry: number): Line {
    const fenced = blocks.findLast(({ start }) => start <= entry);
    if (!fenced) return [];
    const { start, language } = fenced;
    const end = parts.indexOf(CLOSES_CODE, start);
    fenced.style ??= codeStyler((end < 0 ? parts.length : end) - start, (at) => lines.shown(start + at), language);
    return fenced.style(entry - start);
  }

  function paragraph(entry: number, width: number): Paragraph {
    const text = lines.shown(entry);
    if (parts[entry] === IS_CODE) return { lead: [span('│ ', 'dim')], line: code(entry) };
    if (parts[entry] === OPENS_CODE) return { line: [span(`╭ ${text.replace(/^[\s`~]+/, '')}`, 'dim')] };
    if (parts[entry] === CLOSES_CODE) return { line: [span('╰', 'dim')] };
    if (lines.isContinuation(entry)) return { line: inline(text) };
    if (RULE.test(text)) return { line: [span('─'.repeat(width), 'dim')] };
    return TABLE_ROW.test(text) ? tables(entry, width) : block(text);
  }
  return { paragraph, sections };
}

function block(text: string): Paragraph {
  const [, hashes, title = ''] = HEADING.exec(text) ?? [];
  if (hashes) {
    const line = restyle(inline(title), 'bold');
    return {
      line: hashes.length > 2 ? line : hashes === '#' ? restyle(line, ACCENT, 'underline') : restyle(line, ACCENT),
    };
  }
  const [, indent = '', marker, tick, item = ''] = LIST_ITEM.exec(text) ?? [];
  if (marker) {
    const bullet = tick ? `[${tick}]` : /\d/.test(marker) ? marker : '•';
    return { lead: [span(`${indent}${bullet} `, ACCENT)], line: inline(item) };
  }
  const body = text.trimStart();
  if (body.startsWith('>'))
    return { lead: [span('▎ ', 'dim')], line: restyle(inline(body.replace(/^> ?/, '')), 'italic') };
  return { lead: [span(text.slice(0, text.length - body.length))], line: inline(body) };
}

/** The inline lexer is quadratic in these marks, and no prose has so many in a line. */
const MOST_MARKS = 120;

function inline(text: string): Line {
  const marks = text.match(/[*_`[~\\<]/g)?.length ?? 0;
  return marks === 0 || marks > MOST_MARKS ? [span(text)] : spansOf(Lexer.lexInline(text) as MarkedToken[]);
}

function spansOf(tokens: MarkedToken[]): Line {
  return tokens.flatMap((token): Line => {
    const inner = 'tokens' in token ? spansOf((token.tokens ?? []) as MarkedToken[]) : [];
    switch (token.type) {
      case 'strong':
        return restyle(inner, 'bold');
      case 'em':
        return restyle(inner, 'italic');
      case 'del':
        return restyle(inner, 'strike');
      case 'codespan':
        return [span(token.text, 'magenta')];
      case 'escape':
        return [span(token.text)];
      // A reviewer must see where a link goes.
      case 'link':
        return [...restyle(inner, 'underline'), span(token.text === token.href ? '' : ` (${token.href})`, 'dim')];
      default:
        return [span(token.raw)];
    }
  });
}

/** Lines up the columns of nearby rows. A table that is too wide wraps instead, and loses nothing. */
function tableRenderer(lines: FileLines): (entry: number, width: number) => Paragraph {
  const columnsByStart = new Map<number, number[]>();
  const isRow = (entry: number): boolean => TABLE_ROW.test(lines.raw[entry] ?? '');
  const isRule = (entry: number): boolean => isRow(entry) && TABLE_RULE.test(lines.raw[entry] ?? '');
  const cellsOf = (entry: number): Line[] =>
    lines
      .shown(entry)
      .trim()
      .replace(/^\||\|$/g, '')
      .split(/(?<!\\)\|/)
      .map((cell) => inline(cell.trim()));

  function columnsAt(entry: number): number[] {
    let start = entry;
    while (isRow(start - 1)) start--;
    const known = columnsByStart.get(start);
    if (known) return known;
    const columns: number[] = [];
    for (let row = start; isRow(row) && row < start + TABLE_REACH; row++) {
      if (isRule(row)) continue;
      for (const [index, cell] of cellsOf(row).entries()) columns[index] = Math.max(columns[index] ?? 0, widthOf(cell));
    }
    columnsByStart.set(start, columns);
    return columns;
  }

  return (entry, width) => {
    const columns = columnsAt(entry);
    const rule = columns.map((cells) => '─'.repeat(cells)).join('─┼─');
    const fits = rule.length <= width;
    if (isRule(entry)) return { line: [span(fits ? rule : '─'.repeat(width), 'dim')] };
    const cells = cellsOf(entry).map((cell, index) =>
      fits ? pad(cell, Math.max(columns[index] ?? 0, widthOf(cell))) : cell,
    );
    const line = joinLines(isRule(entry + 1) ? cells.map((cell) => restyle(cell, 'bold')) : cells, span(' │ ', 'dim'));
    return fits ? { line } : { lead: [span('› ', 'dim')], line };
  };
}
