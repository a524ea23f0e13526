/** `Forbidden-Paths`, `forbiddenPaths` and `forbidden paths` are all the same word. */
export function fold(word: string): string {
  return word
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_-]+/g, '');
}

/** The known word that this is probably a typo for. */
export function nearestWord(word: string, known: Iterable<string>): string | undefined {
  const typed = fold(word);
  return [...known]
    .map((candidate) => ({ candidate, folded: fold(candidate) }))
    .filter(({ folded }) => Math.abs(folded.length - typed.length) <= 2)
    .map(({ candidate, folded }) => ({ candidate, folded, slips: slipsBetween(typed, folded) }))
    .filter(({ folded, slips }) => slips <= Math.min(2, Math.floor((folded.length + 1) / 4)))
    .sort((a, b) => a.slips - b.slips)[0]?.candidate;
}

/** Ends a message about a word that is not one of `known`. */
export function suggest(word: string, known: Iterable<string>): string {
  const words = [...known];
  const nearest = nearestWord(word, words);
  return nearest ? `Did you mean ${nearest}?` : `Use one of: ${words.join(', ')}.`;
}

/** Letters added, dropped, changed or swapped. */
function slipsBetween(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  const at = (i: number, j: number): number => rows[i]?.[j] ?? Number.POSITIVE_INFINITY;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    rows.push(row);
    for (let j = 1; j <= b.length; j++) {
      const changed = at(i - 1, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(i - 2, j - 2) + 1 : changed;
      row.push(Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, changed, swapped));
    }
  }
  return at(a.length, b.length);
}
