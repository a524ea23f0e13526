import stringWidth from 'string-width';
import { clip, visible } from '../../src/engine/text.ts';

/** Characters that take one cell each and never combine: Latin, Cyrillic, and the glyphs that we draw with. */
const NARROW = /^[ -~¡-¬®-˿Ѐ-ҁ–—‘’“”•…‹›←→↑↓↻−␀-␟─-▟◆◇○●◐▸▾✓✎]*$/;
const MARK_PILE = /(\p{M}{4})\p{M}+/gu;

/** The most UTF-16 code units that one cell may need, as for a flag emoji made of tag characters. */
const LONGEST_CLUSTER = 8;

const segmenter = new Intl.Segmenter();
const widths = new Map<string, number>();
const MOST_REMEMBERED = 20_000;

/** Text in which every character can be seen, and none can move the cursor. */
export function printable(text: string): string {
  if (NARROW.test(text)) return text;
  const shown = visible(text).replaceAll('\t', '    ').replaceAll('\n', '␊').replace(MARK_PILE, '$1…');
  return clustersOf(shown)
    .map((cluster) => (clusterWidth(cluster) === 0 ? [...cluster].map(escaped).join('') : cluster))
    .join('');
}

/** The cells that printable text takes. */
export function cellsIn(text: string): number {
  if (NARROW.test(text)) return text.length;
  return clustersOf(text).reduce((sum, cluster) => sum + clusterWidth(cluster), 0);
}

/** The longest start of printable text that fits. */
export function takeCells(text: string, cells: number): string {
  const start = text.slice(0, Math.max(0, cells + 1));
  if (NARROW.test(start)) return start.slice(0, Math.max(0, cells));
  let taken = '';
  let room = cells;
  for (const cluster of clustersOf(text.slice(0, (cells + 2) * LONGEST_CLUSTER))) {
    room -= clusterWidth(cluster);
    if (room < 0) break;
    taken += cluster;
  }
  return taken;
}

/** Drops the part of a text that could never fit, so that its length costs nothing. */
export function withinReach(text: string, cells: number): string {
  return clip(text, (Math.max(0, cells) + 2) * LONGEST_CLUSTER);
}

/** Marks, joiners, flags, skin tones and Hangul letters: what can make one cluster of several characters. */
const JOINS =
  /[\p{Grapheme_Extend}\p{Mc}\p{Cf}\p{RI}\p{Emoji_Modifier}\u0e33\u0eb3\u1100-\u11ff\ua960-\ua97f\ud7b0-\ud7ff]/u;
const STRETCH = new RegExp(`(?:.?${JOINS.source}+.?)+|.`, 'gsu');

/** The segmenter is slow, so it sees only the stretches that need it. */
export function clustersOf(text: string): string[] {
  if (!JOINS.test(text)) return [...text];
  return (text.match(STRETCH) ?? []).flatMap((stretch) =>
    JOINS.test(stretch) ? Array.from(segmenter.segment(stretch), ({ segment }) => segment) : stretch,
  );
}

function clusterWidth(cluster: string): number {
  let width = widths.get(cluster);
  if (width === undefined) {
    if (widths.size > MOST_REMEMBERED) widths.clear();
    width = stringWidth(cluster);
    widths.set(cluster, width);
  }
  return width;
}

function escaped(character: string): string {
  return `\\u${character.codePointAt(0)?.toString(16).padStart(4, '0')}`;
}
