/** A test module in a Rust source file, from its attribute to the brace that closes it at the start of a line. */
const TEST_MODULE =
  /^#\[cfg\((?:all\()?test\b.*?\)\]\s*(?:#\[.*\]\s*)*(?:pub(?:\(\w+\))? )?mod \w+ *\{(?:.*\}[ \t]*$|[\s\S]*?^\}(?=\s*(?![\s\S])|\s*\n[#/a-z]))/gm;

/** Rust keeps tests in the source file, so the two halves of one file have to be told apart. */
export function splitInlineTests(text: string): { source: string; tests: string } {
  return { source: text.replace(TEST_MODULE, '').trimEnd(), tests: text.match(TEST_MODULE)?.join('\n\n') ?? '' };
}

/** The first and last line of each test module, counted from 1. */
export function inlineTestLines(text: string): [number, number][] {
  const lineAt = (index: number): number => text.slice(0, index).split('\n').length;
  return [...text.matchAll(TEST_MODULE)].map(({ index, 0: module }) => [lineAt(index), lineAt(index + module.length)]);
}
