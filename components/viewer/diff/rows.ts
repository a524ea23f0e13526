import type { DiffEntry } from './parse.ts';

/** One entry of the viewer. A line with a `partner` replaced it, or was replaced by it. */
export interface DiffRow {
  /** Side by side this is the new line, unless there is only an old one. */
  entry: DiffEntry;
  partner?: DiffEntry;
}

/** How far ahead a removed line's replacement is looked for. */
const LOOK_AHEAD = 20;
const LEAST_ALIKE = 0.4;

/** Pairs removed lines with the added ones that replace them. Side by side, a pair shares a row. */
export function arrangeRows(entries: DiffEntry[], raw: string[], isSplit: boolean): DiffRow[] {
  const rows: DiffRow[] = [];
  const runOf = (kind: DiffEntry['kind'], from: number): DiffEntry[] => {
    let to = from;
    while (entries[to]?.kind === kind) to++;
    return entries.slice(from, to);
  };
  for (let at = 0; at < entries.length; ) {
    const entry = entries[at] as DiffEntry;
    if (entry.kind !== 'removed') {
      rows.push({ entry });
      at++;
      continue;
    }
    const removed = runOf('removed', at);
    const added = runOf('added', at + removed.length);
    at += removed.length + added.length;
    const pairs = pairUp(removed, added, raw);
    if (isSplit)
      for (const [old, fresh] of pairs) rows.push(fresh ? { entry: fresh, partner: old } : { entry: old as DiffEntry });
    else {
      for (const [old, fresh] of pairs) if (old) rows.push({ entry: old, partner: fresh });
      for (const [old, fresh] of pairs) if (fresh) rows.push({ entry: fresh, partner: old });
    }
  }
  return rows;
}

type Pair = [old: DiffEntry | undefined, fresh: DiffEntry | undefined];

/** Lines that look alike are paired first, and those between them in order. */
function pairUp(removed: DiffEntry[], added: DiffEntry[], raw: string[]): Pair[] {
  const pairs: Pair[] = [];
  let [old, fresh] = [0, 0];
  const zipUpTo = (oldEnd: number, freshEnd: number): void => {
    while (old < oldEnd || fresh < freshEnd) {
      pairs.push([old < oldEnd ? removed[old++] : undefined, fresh < freshEnd ? added[fresh++] : undefined]);
    }
  };
  const codeOf = ({ at }: DiffEntry): string => raw[at]?.slice(1).trim() ?? '';
  for (const [index, entry] of removed.length === added.length ? [] : removed.entries()) {
    const text = codeOf(entry);
    const ahead = added.slice(fresh, fresh + LOOK_AHEAD).findIndex((other) => isAlike(text, codeOf(other)));
    if (ahead < 0) continue;
    zipUpTo(index, fresh + ahead);
    zipUpTo(old + 1, fresh + 1);
  }
  zipUpTo(removed.length, added.length);
  return pairs;
}

/** Judged by their common start and end alone, since this runs over the whole diff as it opens. */
function isAlike(one: string, other: string): boolean {
  const shortest = Math.min(one.length, other.length);
  let [head, tail] = [0, 0];
  while (head < shortest && one[head] === other[head]) head++;
  while (head + tail < shortest && one.at(-1 - tail) === other.at(-1 - tail)) tail++;
  return shortest > 0 && head + tail >= LEAST_ALIKE * Math.max(one.length, other.length);
}
