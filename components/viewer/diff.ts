import { plural } from '../../src/engine/text.ts';
import type { Document } from '../../src/view/model.ts';
import { countLines } from '../cards/evidence.ts';
import { widthOf } from '../text/layout.ts';
import { BLANK, emphasise, type Line, type Paragraph, paragraphs, span } from '../text/line.ts';
import { highlightCode } from './code.ts';
import type { FileLines } from './file-lines.ts';
import { type DiffEntry, type DiffFile, readDiff } from './read-diff.ts';
import { listSource, type Source } from './source.ts';

const LONGEST_PAIRED_RUN = 30;

export function diffSource({ title, outOfScope = [] }: Document, lines: FileLines): Source {
  const entries = readDiff(lines);
  if (entries.length === 0) return listSource(title, paragraphs('Nothing has changed.', ['dim']));
  const strays = new Set(outOfScope);
  const headers = entries.flatMap(({ kind, file }, entry) => (kind === 'file' && file ? [{ file, entry }] : []));
  const digits = String(entries.reduce((most, { number = 0 }) => Math.max(most, number), 0)).length;
  const sum = (key: 'added' | 'removed'): number => headers.reduce((total, { file }) => total + file[key], 0);
  const codeOf = ({ at }: DiffEntry): string => lines.shown(at).slice(lines.isContinuation(at) ? 0 : 1);

  function changeLine(change: DiffEntry, entry: number): Paragraph {
    const isFirst = !lines.isContinuation(change.at);
    const number = span(`${String(isFirst ? change.number : '').padStart(digits)} `, 'dim');
    const code = codeOf(change);
    if (change.kind === 'context') return { lead: [number, span('  ')], line: highlightCode(code) };
    const [sign, colour] = change.kind === 'added' ? (['+ ', 'green'] as const) : (['- ', 'red'] as const);
    const partner = partnerOf(entries, entry);
    const line = highlightCode(code, colour);
    return { lead: [number, span(sign, colour)], line: partner ? markChange(line, code, codeOf(partner)) : line };
  }

  return {
    title,
    aside: [
      span(strays.size > 0 ? `${strays.size} out of scope  ` : '', 'red'),
      span(`${plural(headers.length, 'file')} `, 'dim'),
      ...countLines(sum('added'), sum('removed')),
    ],
    length: entries.length,
    sections: headers.map(({ file, entry }) => ({ name: file.path, entry, isStray: strays.has(file.path) })),
    text: (entry) => {
      const { kind = 'gap', file, at = 0 } = entries[entry] ?? {};
      return kind === 'gap' ? '' : ((kind === 'file' ? file?.path : lines.raw[at]) ?? '');
    },
    quote: (entry) => {
      const { kind, file, number, at = 0 } = entries[entry] ?? {};
      if (!file) return undefined;
      if (number === undefined) return { place: file.path, quote: '' };
      return { place: `${file.path}:${number}${kind === 'removed' ? ' (removed line)' : ''}`, quote: lines.shown(at) };
    },
    paragraph: (entry, width) => {
      const each = entries[entry];
      if (!each || each.kind === 'gap') return BLANK;
      if (each.kind === 'file' && each.file) return fileHeader(each.file, strays.has(each.file.path), width);
      if (each.number !== undefined) return changeLine(each, entry);
      return { lead: [span(' '.repeat(digits + 1))], line: [span(lines.shown(each.at), 'dim')] };
    },
  };
}

function fileHeader({ path, added, removed }: DiffFile, isStray: boolean, width: number): Paragraph {
  const warning = isStray ? [span(' OUT OF SCOPE ', 'red', 'inverse', 'bold'), span(' ')] : [];
  const line = [
    span('━━ ', 'dim'),
    span(path, 'bold'),
    span(' '),
    ...warning,
    ...countLines(added, removed),
    span(' '),
  ];
  return { line: [...line, span('━'.repeat(Math.max(0, width - widthOf(line))), 'dim')] };
}

/** Where some lines are replaced by as many, each has the one that took its place. */
function partnerOf(entries: DiffEntry[], entry: number): DiffEntry | undefined {
  const run = (from: number, step: number, kind: DiffEntry['kind']): number => {
    let length = 0;
    while (length <= LONGEST_PAIRED_RUN && entries[from + length * step]?.kind === kind) length++;
    return length;
  };
  const isAdded = entries[entry]?.kind === 'added';
  const seam = isAdded ? entry - run(entry, -1, 'added') + 1 : entry + run(entry, 1, 'removed');
  const length = run(seam, 1, 'added');
  if (length > LONGEST_PAIRED_RUN || length !== run(seam - 1, -1, 'removed')) return undefined;
  return entries[isAdded ? entry - length : entry + length];
}

/** Picks out the words that differ, when most of the line stayed the same. */
function markChange(line: Line, text: string, other: string): Line {
  const shortest = Math.min(text.length, other.length);
  const isInWord = (at: number): boolean => /^[\w\P{ASCII}]{2}$/u.test(text.slice(Math.max(0, at - 1), at + 1));
  let head = 0;
  let tail = 0;
  while (head < shortest && text[head] === other[head]) head++;
  while (tail < shortest - head && text.at(-1 - tail) === other.at(-1 - tail)) tail++;
  while (isInWord(head) || /[\udc00-\udfff]/.test(text[head] ?? '')) head--;
  while (tail > 0 && (isInWord(text.length - tail) || /[\udc00-\udfff]/.test(text.at(-tail) ?? ''))) tail--;
  const isAlike = head + tail >= Math.max(text.length, other.length) / 2;
  return isAlike ? emphasise(line, head, text.length - tail, 'inverse') : line;
}
