import stringWidth from 'string-width';
import { clip, visible } from '../../src/engine/text.ts';

/** Characters that take one cell each and never combine: Latin, Cyrillic, and the glyphs that we draw with. */
const NARROW = /^[ -~¡-¬®-˿Ѐ-ҁ–—‘’“”•…›←→↑↓↻−␀-␟─-▟◆◇○●◐▸▾✓✎]*$/;
const MARK_PILE = /(\p{M}{4})\p{M}+/gu;

/** In code units for each cell, as in a flag made of tags. */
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

/** Most text outside ASCII is still one cluster a character, and the segmenter is slow. */
const NEVER_JOINS = /^[ -~¡-˿Ѐ-ҁ‐-‧←-⏿␀-⟿、-〃ぁ-ゖァ-ー一-鿿가-힣！-～]*$/;

export function clustersOf(text: string): string[] {
  return NEVER_JOINS.test(text) ? [...text] : Array.from(segmenter.segment(text), (each) => each.segment);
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
