import { plural } from '../../../src/engine/text.ts';
import type { Document } from '../../../src/view/model.ts';
import { countLines } from '../../cards/evidence.ts';
import { wrap } from '../../text/layout.ts';
import { ACCENT, type Line, paragraphs, span } from '../../text/line.ts';
import type { FileLines } from '../file-lines.ts';
import { type DiffSettings, listSource, type Source } from '../source.ts';
import { fileHeading, rowDrawer } from './draw.ts';
import { type FilePatch, filePatches, leftToRead, type ShownFile } from './files.ts';
import { arrangeRows, type DiffRow } from './rows.ts';
import { tintsFor } from './tints.ts';

/** A row of a file, its heading, or the gap after it. */
interface Entry {
  shown: ShownFile;
  draw: ReturnType<typeof rowDrawer>;
  row: DiffRow | 'heading' | 'gap';
  /** A change that no test notices starts here. */
  isUnnoticed?: boolean;
}

const UNNOTICED = 'No test notices this change';

export function diffSource(document: Document, lines: FileLines): Source {
  const patches = filePatches(lines);
  if (patches.length === 0) return listSource(document.title, paragraphs('Nothing has changed.', ['dim']));
  let latest: { settings: DiffSettings; source: Source } | undefined;
  const arrange = (settings: DiffSettings): Source => {
    const isSame = Object.entries(settings).every(
      ([name, value]) => latest?.settings[name as keyof DiffSettings] === value,
    );
    if (!latest || !isSame) latest = { settings, source: arranged(document, patches, settings) };
    return latest.source;
  };
  return { ...listSource(document.title, []), arrange };
}

function arranged(document: Document, patches: FilePatch[], settings: DiffSettings): Source {
  const { title, outOfScope = [], unnoticed = [] } = document;
  const strays = new Set(outOfScope);
  const files = patches.map((patch) => leftToRead(patch, settings.readFiles?.get(patch.file.path)));
  let highest = 0;
  for (const { entries } of files)
    for (const { number = 0, oldNumber = 0 } of entries) highest = Math.max(highest, number, oldNumber);
  const look = { digits: String(highest).length, tints: tintsFor(settings.background) };
  const entries: Entry[] = [];
  const sections: NonNullable<Source['sections']> = [];
  for (const shown of files) {
    const { path, added, removed } = shown.file;
    // A file that only gains or only loses lines would leave one side empty.
    const isSplit = settings.isSplit && added > 0 && removed > 0;
    const draw = rowDrawer(shown, { ...look, isSplit });
    sections.push({
      name: path,
      entry: entries.length,
      isStray: strays.has(path),
      isRead: shown.state === 'read',
      patch: shown.text,
    });
    entries.push({ shown, draw, row: 'heading' });
    const unmarked = new Set(unnoticed.filter((range) => range.path === path));
    for (const row of arrangeRows(shown.entries, shown.lines.raw, isSplit)) {
      entries.push({ shown, draw, row, isUnnoticed: unmarked.size > 0 && takeRange(unmarked, row) });
    }
    if (shown.state !== 'read' && shown !== files.at(-1)) entries.push({ shown, draw, row: 'gap' });
  }

  return {
    title,
    aside: summaryOf(files, patches, strays.size),
    length: entries.length,
    sections,
    text: (index) => {
      const { shown, row } = entries[index] ?? {};
      if (typeof row !== 'object') return row === 'heading' ? (shown?.file.path ?? '') : '';
      return [row.entry, ...(settings.isSplit && row.partner ? [row.partner] : [])]
        .map(({ at }) => shown?.lines.raw[at])
        .join('\n');
    },
    quote: (index) => {
      const { shown, row } = entries[index] ?? {};
      if (!shown || row === 'gap') return undefined;
      const { path } = shown.file;
      if (typeof row !== 'object' || row.entry.number === undefined) return { place: path, quote: '' };
      const { kind, number, at } = row.entry;
      return { place: `${path}:${number}${kind === 'removed' ? ' (removed line)' : ''}`, quote: shown.lines.shown(at) };
    },
    rows: (index, width, mark) => {
      const { shown, draw, row, isUnnoticed } = entries[index] ?? {};
      if (!shown || !draw || !row || row === 'gap') return [[]];
      if (row === 'heading') return wrap({ line: mark(fileHeading(shown, strays.has(shown.file.path), width)) }, width);
      const warning = [span(`${' '.repeat(look.digits)} ! ${UNNOTICED}`, 'yellow')];
      return [...(isUnnoticed ? [warning] : []), ...draw(row, width, mark)];
    },
  };
}

/** True for the first changed line in one of the ranges, which is then removed from them. */
function takeRange(ranges: Set<{ start: number; end: number }>, { entry: { kind, newNumber = 0 } }: DiffRow): boolean {
  if (kind !== 'added' && kind !== 'removed') return false;
  const range = [...ranges].find(({ start, end }) => newNumber >= start && newNumber <= end);
  return range !== undefined && ranges.delete(range);
}

function summaryOf(files: ShownFile[], patches: FilePatch[], strays: number): Line {
  const sum = (key: 'added' | 'removed'): number => patches.reduce((total, { file }) => total + file[key], 0);
  const read = files.filter(({ state }) => state === 'read').length;
  return [
    span(strays > 0 ? `${strays} out of scope  ` : '', 'red'),
    span(read > 0 ? `${read} read of ` : '', ACCENT),
    span(`${plural(files.length, 'file')} `, 'dim'),
    ...countLines(sum('added'), sum('removed')),
  ];
}
