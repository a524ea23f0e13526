import { type Line, span } from '../text/line.ts';

const KEYWORDS = `async await break case catch class const continue def default elif else enum except export extends
  fn for from func function if impl import interface let match new package pub raise return struct switch throw try
  type use var while yield`.split(/\s+/);

const TOKEN = new RegExp(
  `((?<!\\S)(?://|# |/\\*).*$|^\\s*\\*(?: .*|/)?$)|("[^"]*"|'[^']*'|\`[^\`]*\`)|(?<![\\w.])(?:${KEYWORDS.join('|')})(?![\\w:])`,
  'g',
);

/**
 * Picks out the comments, strings and keywords that most languages share, one line at a time.
 * A changed line keeps its colour throughout, since that is what a reviewer looks for.
 */
export function highlightCode(text: string, change?: 'green' | 'red'): Line {
  const base = change ? [change] : [];
  const line: Line = [];
  let from = 0;
  for (const { 0: token, 1: comment, 2: quoted, index } of text.matchAll(TOKEN)) {
    const keyword = change ? span(token, change, 'bold') : span(token, 'magenta');
    const marked = comment ? span(token, change ?? 'dim', 'italic') : quoted ? span(token, change ?? 'blue') : keyword;
    line.push(span(text.slice(from, index), ...base), marked);
    from = index + token.length;
  }
  return [...line, span(text.slice(from), ...base)];
}
