import { countLines } from '../../cards/evidence.ts';
import { pad, widthOf, wrap } from '../../text/layout.ts';
import { ACCENT, emphasise, type Line, restyle, type Style, span, textOf } from '../../text/line.ts';
import { codeStyler, languageOf } from '../syntax.ts';
import type { ShownFile } from './files.ts';
import type { DiffEntry } from './parse.ts';
import type { DiffRow } from './rows.ts';
import type { Tints } from './tints.ts';
import { changedWords } from './words.ts';

export interface DiffLook {
  /** The digits in the largest line number. */
  digits: number;
  isSplit: boolean;
  tints: Tints | undefined;
}

type Mark = (line: Line) => Line;

const SIGNS = { added: ['+ ', 'green'], removed: ['- ', 'red'] } as const;
const DIVIDER = span('│', 'dim');
const STATES: Record<ShownFile['state'], Line> = {
  unread: [],
  read: [span('✓ read ', ACCENT)],
  since: [span('since you read it ', ACCENT)],
  again: [span('changed since you read it ', ACCENT)],
};

export function fileHeading({ file, state }: ShownFile, isStray: boolean, width: number): Line {
  const line = [
    span('━━ ', 'dim'),
    span(file.path, state === 'read' ? 'dim' : 'bold'),
    span(' '),
    ...(isStray ? [span(' OUT OF SCOPE ', 'red', 'inverse', 'bold'), span(' ')] : []),
    ...countLines(file.added, file.removed),
    span(' '),
    ...STATES[state],
  ];
  return [...line, span('━'.repeat(Math.max(0, width - widthOf(line))), 'dim')];
}

/** Returns the way to draw the rows of one file. */
export function rowDrawer(shown: ShownFile, look: DiffLook): (row: DiffRow, width: number, mark: Mark) => Line[] {
  const { lines } = shown;
  const { digits, isSplit, tints } = look;
  const codeOf = ({ at }: DiffEntry): string => lines.shown(at).slice(lines.isContinuation(at) ? 0 : 1);
  let styled: Map<DiffEntry, () => Line> | undefined;

  function code(entry: DiffEntry, partner: DiffEntry | undefined): Line {
    styled ??= stylersOf(shown, codeOf);
    const line = styled.get(entry)?.() ?? [];
    if (entry.kind !== 'added' && entry.kind !== 'removed') return line;
    const [old, fresh] = entry.kind === 'added' ? [partner, entry] : [entry, partner];
    const words = old && fresh ? changedWords(codeOf(old), codeOf(fresh))[entry.kind] : [];
    const style = tints?.[entry.kind].word ?? 'inverse';
    // Without a tint, the colour of the text is what shows a change.
    const base = tints ? line : [span(textOf(line), SIGNS[entry.kind][1])];
    return words.reduce((marked, [from, to]) => emphasise(marked, from, to, style), base);
  }

  function side({ entry, partner }: DiffRow, number: number | undefined, width: number, mark: Mark): Line[] {
    const label = span(`${String(lines.isContinuation(entry.at) ? '' : number).padStart(digits)} `, 'dim');
    const kind = entry.kind === 'added' || entry.kind === 'removed' ? entry.kind : undefined;
    const lead = [label, kind ? span(SIGNS[kind][0], SIGNS[kind][1]) : span('  ')];
    const rows = wrap({ lead, line: mark(code(entry, partner)) }, width);
    const tint: Style | undefined = kind && tints?.[kind].line;
    return tint
      ? rows.map((row) =>
          pad(row, width).map(({ text, styles }) => span(text, tint, ...styles.filter((style) => style !== 'dim'))),
        )
      : rows;
  }

  return (row, width, mark) => {
    const { entry, partner } = row;
    if (entry.number === undefined) {
      return wrap(
        { lead: [span(' '.repeat(digits + 1))], line: mark(restyle([span(lines.shown(entry.at))], 'dim')) },
        width,
      );
    }
    if (!isSplit) return side(row, entry.number, width, mark);
    const half = Math.floor((width - 1) / 2);
    const old = entry.kind === 'added' ? partner : entry;
    const left = old ? side({ entry: old, partner: partner && entry }, old.oldNumber, half, mark) : [];
    const right = entry.kind === 'removed' ? [] : side(row, entry.number, width - half - 1, mark);
    return Array.from({ length: Math.max(left.length, right.length) }, (_, at) => [
      ...pad(left[at] ?? [], half),
      DIVIDER,
      ...(right[at] ?? []),
    ]);
  };
}

/** Each hunk's old and new text is styled whole, so that a comment or a string may span lines. */
function stylersOf({ file, entries }: ShownFile, codeOf: (entry: DiffEntry) => string): Map<DiffEntry, () => Line> {
  const hunks: DiffEntry[][] = [[]];
  for (const entry of entries) {
    if (entry.kind === 'hunk') hunks.push([]);
    else if (entry.number !== undefined) hunks.at(-1)?.push(entry);
  }
  const stylers = new Map<DiffEntry, () => Line>();
  for (const hunk of hunks) {
    for (const otherSide of ['added', 'removed']) {
      const side = hunk.filter(({ kind }) => kind !== otherSide);
      const style = codeStyler(side.length, (index) => codeOf(side[index] as DiffEntry), languageOf(file.path));
      for (const [index, entry] of side.entries()) stylers.set(entry, () => style(index));
    }
  }
  return stylers;
}
