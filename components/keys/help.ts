import { group, INDENT } from '../cards/evidence.ts';
import type { ScreenState } from '../state/state.ts';
import { ACCENT, type Paragraph, paragraphs, span } from '../text/line.ts';
import { keyLabel } from './binding.ts';
import { keyTable } from './table.ts';

interface Listing {
  title: string;
  about?: string;
  rows: { keys: string[]; does: string }[];
}

/** The terminal's host acts on the halt and focus keys itself, so they are listed here but never dispatched. */
export function listKeys(halt: string[], focus: string[]): Listing[] {
  return [
    {
      title: 'Anywhere',
      about: 'Both can be rebound in the config. In Claude’s pane, every other key is Claude’s.',
      rows: [
        { keys: halt, does: 'Halt Claude and every process that it started' },
        { keys: focus, does: 'Move the focus between Claude and the sidebar. A click does too' },
      ],
    },
    ...keyTable().map(({ title, about, bindings }) => ({
      title,
      about,
      rows: bindings.map(({ keys, does }) => ({ keys: keys.map(keyLabel), does })),
    })),
  ];
}

export function helpParagraphs({ halt, focus }: ScreenState['keyLabels']): Paragraph[] {
  const listings = listKeys([halt], [focus]).flatMap(({ title, about, rows }) =>
    group(title, [
      ...(about ? paragraphs(about, ['dim'], INDENT) : []),
      ...rows.map(({ keys, does }) => ({
        lead: [span(`  ${keys.slice(0, 2).join(' ').padEnd(13)} `, 'bold', ACCENT)],
        line: [span(does.replaceAll('`', ''))],
      })),
    ]),
  );
  return listings.slice(1);
}
