import type { Document } from '../../src/view/model.ts';
import { ACCENT, type Line, type Paragraph, span } from '../text/line.ts';
import { diffSource } from './diff/source.ts';
import { type FileLines, readLines } from './file-lines.ts';
import type { Source } from './source.ts';

/** `name` is what a comment calls the file. */
export async function documentSource(document: Document, name: string): Promise<Source> {
  const lines = readLines(document.text);
  if (document.format === 'diff') return diffSource(document, lines);
  const base = { title: document.title, length: lines.raw.length, text: (entry: number) => lines.raw[entry] ?? '' };
  const quote: Source['quote'] = (entry) => ({ place: `${name}:${lines.numbers[entry]}`, quote: lines.shown(entry) });
  switch (document.format) {
    case 'markdown': {
      const { renderMarkdown } = await import('./markdown.ts');
      return { ...base, quote, ...renderMarkdown(lines) };
    }
    case 'yaml':
      return { ...base, quote, paragraph: (entry) => numbered(lines, entry, highlightYaml(lines.shown(entry))) };
    case 'log':
      return { ...base, grows: true, paragraph: (entry) => ({ line: highlightLog(lines.shown(entry)) }) };
    case 'text':
      return { ...base, paragraph: (entry) => ({ line: [span(lines.shown(entry))] }) };
  }
}

function numbered(lines: FileLines, entry: number, line: Line): Paragraph {
  const number = lines.isContinuation(entry) ? '' : String(lines.numbers[entry]);
  return { lead: [span(`${number.padStart(String(lines.numbers.at(-1)).length)}  `, 'dim')], line };
}

const YAML_LINE = /^(\s*(?:- )*)(?:([\w."'/-][\w ."'/-]{0,80}):(?=\s|$))?(.*)$/s;

function highlightYaml(text: string): Line {
  const [, indent = '', key, rest = ''] = YAML_LINE.exec(text) ?? [];
  const closingQuote = /^\s*["']/.test(rest) ? Math.max(rest.lastIndexOf('"'), rest.lastIndexOf("'")) : 0;
  const hash = rest.slice(closingQuote).search(/(?:^|\s)#/);
  const value = hash < 0 ? rest : rest.slice(0, closingQuote + hash);
  const isLiteral = /^\s*(?:true|false|null|~|-?[\d.]+|[|>][+-]?)\s*$/.test(value);
  return [
    span(indent, 'dim'),
    ...(key ? [span(key, ACCENT), span(':', 'dim')] : []),
    isLiteral ? span(value, 'magenta') : span(value),
    span(rest.slice(value.length), 'dim', 'italic'),
  ];
}

/** Only failures are marked. Green is kept for what steplamp itself saw pass. */
function highlightLog(text: string): Line {
  return [/^\s*(?:not ok\b|FAIL|[×✗✖]|\w*Error\b|error\b|npm ERR!|panic:)/.test(text) ? span(text, 'red') : span(text)];
}
