/** Only the words, so that case, punctuation, Markdown and line breaks do not count. `1.2` is one word. */
export function wordsOf(text: string): string {
  return (
    text
      .normalize('NFC')
      .toLowerCase()
      .match(/\d+(?:\.\d+)+|\p{L}+|\p{N}+/gu)
      ?.join(' ') ?? ''
  );
}

export function mentions(text: string, phrase: string): boolean {
  return ` ${wordsOf(text)} `.includes(` ${wordsOf(phrase)} `);
}

/** Each Markdown section whose heading passes, with its heading and subsections. */
export function sectionsOf(text: string, isWanted: (heading: string) => boolean): string[] {
  const headings = [...text.matchAll(/^(#{1,6})[ \t]+(.*)/gm)].map(({ index, 1: marks = '', 2: title = '' }) => ({
    index,
    depth: marks.length,
    title,
  }));
  return headings
    .filter(({ title }) => isWanted(title))
    .map(({ index, depth }) =>
      text.slice(index, headings.find((next) => next.index > index && next.depth <= depth)?.index),
    );
}
