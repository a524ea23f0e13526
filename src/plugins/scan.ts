// The plugins' files are written by a model, in no fixed format. These helpers each find one fact in such a file, where
// a real parser would be slow or would fail.

/** Patterns are tried on lines, so a cap on a line's length bounds their cost. */
const LONGEST_LINE = 1000;
const LONGEST_INDENT = 16;

export function linesOf(text: string): string[] {
  return text.split('\n').map((line) => line.slice(0, LONGEST_LINE));
}

/** The text of the least indented `key:` in YAML: plain, quoted or in a block, on one line or several. */
export function yamlText(text: string, key: string): string | undefined {
  const value = leastIndented(text, key)
    .trim()
    .slice(0, 4 * LONGEST_LINE);
  const double = /^"((?:[^"\\]|\\.)*)/s.exec(value)?.[1]?.replace(/\\(["\\])/g, '$1');
  const single = /^'((?:[^']|'')*)/.exec(value)?.[1]?.replaceAll("''", "'");
  const block = /^[|>]/.test(value) ? value.replace(/^.*/, '') : undefined;
  return (double ?? single ?? block ?? value.replace(/(?:^|\s)#.*/g, '')).replace(/\s+/g, ' ').trim() || undefined;
}

/** What follows a key on its own line, and on the more indented lines below it. */
function leastIndented(text: string, key: string): string {
  const mark = `${key}:`;
  let best = { indent: LONGEST_INDENT, end: -1 };
  for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + 1)) {
    let start = at;
    while (text[start - 1] === ' ') start--;
    const startsLine = start === 0 || text[start - 1] === '\n';
    if (startsLine && at - start < best.indent) best = { indent: at - start, end: at + mark.length };
  }
  const value = new RegExp(`^.*(?:\\n+ {${best.indent + 1}}.*){0,40}`);
  return best.end < 0 ? '' : (value.exec(text.slice(best.end))?.[0] ?? '');
}

/** Markdown's marks removed from a line. */
export function plain(line: string): string {
  return line
    .replace(/\*\*|`/g, '')
    .replace(/^[\s#>|*+-]+/, '')
    .trim();
}

/** What follows `Label:` or `| Label |` on its line, however the line is decorated. */
export function labelled(text: string, label: string): string | undefined {
  const pattern = new RegExp(`^[ #>|*+\`-]{0,20}(?:${label})[ *\`]{0,40}[:|](.{0,${LONGEST_LINE}})`, 'im');
  return (
    pattern
      .exec(text)?.[1]
      ?.replace(/\*\*|`|\| *$/g, '')
      .trim() || undefined
  );
}

/** The lines under the first heading that starts with `heading`, up to the next heading. */
export function section(text: string, heading: string): string {
  const start = new RegExp(`^#+ +(?:${heading})\\b.*\\n`, 'im').exec(text);
  return start ? (text.slice(start.index + start[0].length).split(/^#+ /m, 1)[0] ?? '') : '';
}

/** The first line of prose, skipping headings and metadata such as `Date: …`. */
export function firstSentence(text: string): string | undefined {
  for (const [line] of text.matchAll(/^[^#\n].{0,1000}/gm)) {
    const words = plain(line);
    if (/\p{L}/u.test(words) && !/^(?:date|team|created|session|supersedes|status)\s*:/i.test(words)) return words;
  }
  return undefined;
}

/** A value from JSON or YAML that ought to be text. */
export function textOf(value: unknown): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

export function timeOf(value: unknown): number | undefined {
  return Date.parse(textOf(value)) || undefined;
}
