import { diffArrays } from 'diff';

const TOKEN =
  /[\p{L}\p{N}\p{M}_]+|\s+|\p{Extended_Pictographic}[\p{Extended_Pictographic}\p{M}\p{Emoji_Modifier}\u200d]*|./gsu;
const MOST_EDITS = 40;
const LEAST_KEPT = 0.35;

type Range = [from: number, to: number];

/** The ranges in which two lines differ, word by word. Empty if the lines have too little in common. */
export function changedWords(old: string, fresh: string): { removed: Range[]; added: Range[] } {
  const parts = diffArrays(old.match(TOKEN) ?? [], fresh.match(TOKEN) ?? [], { maxEditLength: MOST_EDITS }) ?? [];
  const kept = parts.flatMap(({ added, removed, value }) => (added || removed ? [] : value)).join('');
  const [keptInk = 0, ...ink] = [kept, old, fresh].map((text) => text.replace(/\s/g, '').length);
  if (keptInk < LEAST_KEPT * Math.max(...ink)) return { removed: [], added: [] };

  const rangesIn = (text: string, side: 'added' | 'removed'): Range[] => {
    const ranges: Range[] = [];
    let at = 0;
    for (const part of parts.filter((each) => each[side] || !(each.added || each.removed))) {
      const end = at + part.value.join('').length;
      const last = ranges.at(-1);
      // Changed words with only a space between them read better as one.
      if (part[side] && last && !text.slice(last[1], at).trim()) last[1] = end;
      else if (part[side]) ranges.push([at, end]);
      at = end;
    }
    return ranges;
  };
  return { removed: rangesIn(old, 'removed'), added: rangesIn(fresh, 'added') };
}
