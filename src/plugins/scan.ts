// A model writes these files, freely. These find one fact in them, where a parser would be slow or would give up.

/** Patterns are tried on lines, so a cap on a line's length bounds their cost. */
const LONGEST_LINE = 1000;

export function linesOf(text: string): string[] {
  return text.split('\n').map((line) => line.slice(0, LONGEST_LINE));
}

/** The text of the least indented `key:` in YAML: plain, quoted or in a block, on one line or several. */
export function yamlText(text: string, key: string): string | undefined {
  const matches = [...text.matchAll(new RegExp(`^( *)${key}:(?= |$)(.*(?:\\n+\\1 .*){0,40})`, 'gm'))];
  const [best] = matches.sort((a, b) => (a[1]?.length ?? 0) - (b[1]?.length ?? 0));
  const value = best?.[2]?.trim().slice(0, 4 * LONGEST_LINE) ?? '';
  const double = /^"((?:[^"\\]|\\.)*)/s.exec(value)?.[1]?.replace(/\\(["\\])/g, '$1');
  const single = /^'((?:[^']|'')*)/.exec(value)?.[1]?.replaceAll("''", "'");
  const block = /^[|>]/.test(value) ? value.replace(/^.*/, '') : undefined;
  return (double ?? single ?? block ?? value.replace(/(?:^|\s)#.*/g, '')).replace(/\s+/g, ' ').trim() || undefined;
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
  const pattern = new RegExp(`^(?:${label})\\s*[:|](.*)`, 'i');
  const line = linesOf(text)
    .map(plain)
    .find((each) => pattern.test(each));
  return (
    pattern
      .exec(line ?? '')?.[1]
      ?.replace(/\|$/, '')
      .trim() || undefined
  );
}

/** The lines under the first heading that starts with `heading`, up to the next heading. */
export function section(text: string, heading: string): string {
  const start = new RegExp(`^#+ +(?:${heading})\\b.*\\n`, 'im').exec(text);
  return start ? (text.slice(start.index + start[0].length).split(/^#+ /m, 1)[0] ?? '') : '';
}

/** The first line that says something and is no heading or `Label: value`. */
export function firstSentence(text: string): string | undefined {
  return linesOf(text)
    .filter((line) => !line.startsWith('#'))
    .map(plain)
    .find((line) => /\p{L}/u.test(line) && !/^(?:date|team|created|session|supersedes|status)\s*:/i.test(line));
}

/** A value from JSON or YAML that ought to be text. */
export function textOf(value: unknown): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

export function timeOf(value: unknown): number | undefined {
  return Date.parse(textOf(value)) || undefined;
}
