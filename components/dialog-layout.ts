import type { Rect } from '../src/terminal/host.ts';
import { clamp } from '../src/terminal/layout.ts';
import { optionsOf } from './actions/dialogs.ts';
import type { Menu, Prompt } from './state/state.ts';
import { clustersOf } from './text/cells.ts';
import { pad, spread, widthOf, wrap, wrapBriefly } from './text/layout.ts';
import { ACCENT, type Line, paragraphs, type Style, span } from './text/line.ts';

interface Body {
  lines: Line[];
  /** For each line, the option that it shows. */
  optionAt: (number | undefined)[];
}

const WIDEST = 84;
const MOST_OPTIONS = 14;
const MOST_TEXT_ROWS = 6;

/** A menu is centred. A prompt sits at the bottom, clear of what it is about. */
export function layOutDialog(dialog: Prompt | Menu, stage: Rect): Body & { rect: Rect } {
  const width = stage.width > WIDEST + 12 ? WIDEST : stage.width;
  const room = Math.max(1, stage.height - 2);
  const body = dialog.kind === 'menu' ? menuBody(dialog, width - 4, room) : promptBody(dialog, width - 4, room);
  const height = Math.min(stage.height, body.lines.length + 2);
  const spare = stage.height - height;
  const y = stage.y + (dialog.kind === 'menu' ? Math.floor(spare / 3) : spare);
  return { ...body, rect: { x: stage.x + Math.floor((stage.width - width) / 2), y, width, height } };
}

function brief(text: string | undefined, style: Style, width: number): Line[] {
  return text ? wrapBriefly(paragraphs(text.slice(0, 2000), [style]), width, 2) : [];
}

function promptBody({ about, text, caret, error }: Prompt, width: number, room: number): Body {
  const reach = width * MOST_TEXT_ROWS;
  const under = clustersOf(text.slice(caret, caret + 32))[0] ?? '';
  // A no-break space, because wrapping drops a plain one at the end of a row.
  const cursor = span(under.trim() || '\u00a0', 'inverse');
  const before = text.slice(Math.max(0, Math.floor(caret / reach) - 1) * reach, caret);
  const line = [span(before), cursor, span(text.slice(caret + under.length, caret + reach))];
  const rows = wrap({ lead: [span('› ', ACCENT, 'bold')], line }, width);
  const cursorRow = rows.findIndex((row) => row.some(({ styles }) => styles.includes('inverse')));
  const from = Math.max(0, cursorRow + 1 - MOST_TEXT_ROWS);
  const lines = [
    ...brief(about, 'dim', width),
    ...rows.slice(from, from + MOST_TEXT_ROWS),
    ...brief(error, 'red', width),
  ];
  return { lines: lines.slice(-room), optionAt: [] };
}

/** Its height stays the same as the selection moves and the filter narrows. */
function menuBody(menu: Menu, width: number, room: number): Body {
  const options = optionsOf(menu);
  const filter =
    menu.filter === undefined ? [] : [[span('/ ', ACCENT, 'bold'), span(menu.filter), span(' ', 'inverse')]];
  const aboutRows = room > 8 && menu.options.some(({ about }) => about) ? 3 : 0;
  const height = clamp(room - aboutRows - filter.length, 1, Math.min(MOST_OPTIONS, menu.options.length));
  const from = clamp(menu.index - Math.floor(height / 2), 0, Math.max(0, options.length - height));
  const indexes = Array.from({ length: height }, (_, row) => (from + row < options.length ? from + row : undefined));
  const rows = indexes.map((index, row): Line => {
    const option = options[index ?? -1];
    if (!option) return row === 0 ? [span('  Nothing matches.', 'dim')] : [];
    const { label, aside = [] } = option;
    const line = spread(label, widthOf(aside) > width / 2 ? aside.slice(0, 1) : aside, width - 2);
    if (index !== menu.index) return [span('  '), ...line];
    return pad([span('› '), ...line], width).map(({ text }) => span(text, ACCENT, 'inverse'));
  });
  const [first = [], second = []] = brief(options[menu.index]?.about, 'dim', width);
  const about = aboutRows > 0 ? [[span('─'.repeat(width), 'dim')], first, second] : [];
  return { lines: [...filter, ...rows, ...about], optionAt: [...filter.map(() => undefined), ...indexes] };
}
