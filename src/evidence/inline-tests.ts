// Rust, and vitest if asked to, keep tests in the source file, so the two halves of one file have to be told apart.

const OPENINGS = [
  /#\[cfg\((?:all\()?test\b.*?\)\]\s*(?:#\[.*\]\s*)*(?:pub(?:\(\w+\))? )?mod \w+ */,
  /(?:#\[.*\]\s*){0,5}#\[(?:\w+::)?test\b.*?\]\s*(?:#\[.*\]\s*)*(?:pub )?(?:async )?fn [^{]*/,
  /if \(import\.meta\.vitest\) */,
];
/** To the end of a line that closes it, or else to a brace that starts a line and is followed by another item. */
const BODY = /\{(?:.*\}[ \t]*$|[\s\S]*?^\}(?=\s*(?![\s\S])|\s*\n[#/a-z]))/;
const INLINE_TESTS = new RegExp(`^(?:${OPENINGS.map(({ source }) => source).join('|')})${BODY.source}`, 'gm');

export function mayHoldTests(path: string, text: string): boolean {
  return path.endsWith('.rs') || text.includes('if (import.meta.vitest)');
}

export function splitInlineTests(text: string): { source: string; tests: string } {
  const source = text.replace(new RegExp(`${INLINE_TESTS.source}\\s*`, 'gm'), '');
  return { source: source.trimEnd(), tests: text.match(INLINE_TESTS)?.join('\n\n') ?? '' };
}

/** The first and last line of each block of tests, counted from 1. */
export function inlineTestLines(text: string): [number, number][] {
  const lineAt = (index: number): number => text.slice(0, index).split('\n').length;
  return [...text.matchAll(INLINE_TESTS)].map(({ index, 0: block }) => [lineAt(index), lineAt(index + block.length)]);
}
