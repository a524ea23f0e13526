import type { KeyChoice } from '../../src/terminal/host.ts';
import { group, INDENT } from '../cards/evidence.ts';
import type { ScreenState } from '../state/state.ts';
import { ACCENT, type Paragraph, paragraphs, span } from '../text/line.ts';
import { ENDINGS } from '../text/looks.ts';
import { keyLabel } from './binding.ts';
import { activeGroups, keyTable } from './table.ts';

interface Listing {
  title: string;
  about?: string;
  rows: { keys: string[]; does: string }[];
}

/** The terminal's host acts on the first three itself, so they are listed here but never dispatched. */
export function listKeys({ halt, focus, next }: KeyChoice): Listing[] {
  return [
    {
      title: 'Anywhere',
      about: 'These can be rebound in the config. In Claude’s pane, every other key is Claude’s.',
      rows: [
        { keys: halt, does: 'Halt every Claude, and every process that they started' },
        { keys: focus, does: 'Move the focus between Claude and the sidebar. A click does too' },
        { keys: next, does: 'Go to the next gate, worker or run that needs you' },
      ],
    },
    ...keyTable().map(({ title, about, bindings }) => ({
      title,
      about,
      rows: bindings.map(({ keys, label, does }) => ({ keys: label ? [label] : keys.map(keyLabel), does })),
    })),
  ];
}

/** What applies now comes first. */
export function helpParagraphs(state: ScreenState): Paragraph[] {
  const { halt, focus, next } = state.keyLabels;
  const now = [
    'Anywhere',
    ...activeGroups({ ...state, viewer: state.viewer?.under, dialog: undefined }).map(({ title }) => title),
  ];
  const rank = ({ title }: Listing): number => (now.includes(title) ? now.indexOf(title) : now.length);
  const listings = listKeys({ halt: [halt], focus: [focus], next: [next] })
    .toSorted((one, other) => rank(one) - rank(other))
    .flatMap(({ title, about, rows }) =>
      group(title, [
        ...(about ? paragraphs(about, ['dim'], INDENT) : []),
        ...rows.map(({ keys, does }) => ({
          lead: [
            span(`  ${(keys.join(' ').length > 11 ? (keys[0] ?? '') : keys.join(' ')).padEnd(11)} `, 'bold', ACCENT),
          ],
          line: [span(does.replaceAll('`', ''))],
        })),
      ]),
    );
  const legend = ENDINGS.map(({ glyph, word, style, meaning }) => ({
    lead: [span(`  ${glyph} ${word.padEnd(10)}`, style)],
    line: [span(meaning)],
  }));
  return [...listings.slice(1), ...group('How a step can end', legend)];
}
