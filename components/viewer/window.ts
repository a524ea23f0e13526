import { plural } from '../../src/engine/text.ts';
import { redact } from '../../src/judge/redact.ts';
import type { ScreenState } from '../state/state.ts';
import { shortenPath, spread } from '../text/layout.ts';
import { ACCENT, type Line, span } from '../text/line.ts';
import { compare, type Scroller } from './scroller.ts';

/** The rows inside a viewer's frame: its window, and under it where that is. */
export function windowLines(scroller: Scroller, { viewer, comments }: ScreenState, width: number): Line[] {
  const { source, cursor, height } = scroller;
  const positions = scroller.visible();
  const lines = positions.map(({ entry, row }) => {
    const line = scroller.rowsOf(entry)[row] ?? [];
    return source.quote ? [span(entry === cursor.entry ? '▌ ' : '  ', ACCENT), ...line] : line;
  });
  const padding = Array.from({ length: height - lines.length }, (): Line => []);
  const search = viewer?.search ? [span(`/${viewer.search}  `, 'yellow')] : [];
  const kept = span(comments.length > 0 ? `✎ ${plural(comments.length, 'comment')}  ` : '', 'yellow');
  const progress = progressOf(scroller, positions.at(-1)?.entry ?? 0);
  return [...lines, ...padding, spread([...search, ...sectionOf(scroller, width - 24)], [kept, progress], width)];
}

function sectionOf({ source: { sections = [] }, cursor }: Scroller, width: number): Line {
  const index = sections.findLastIndex(({ entry }) => entry <= cursor.entry);
  const section = sections[index];
  if (!section) return [];
  const warning = section.isStray ? ' out of scope' : '';
  const name = shortenPath(redact(section.name), width - warning.length);
  return [span(`${index + 1}/${sections.length} ${name}`, 'dim'), span(warning, 'red')];
}

function progressOf({ source, top, lastTop }: Scroller, lastEntry: number): Line[number] {
  if (compare(top, lastTop) < 0)
    return span(`↓ more  ${Math.min(99, Math.floor((100 * (lastEntry + 1)) / source.length))}%`, ACCENT);
  return span(source.grows ? 'following' : 'end', 'dim');
}
