import type { VerdictWord } from '../../src/engine/evidence.ts';
import { plural } from '../../src/engine/text.ts';
import type { DocumentRef, RewindPreview, View } from '../../src/view/model.ts';
import { MAY_BE_YOURS } from '../../src/view/model.ts';
import { cardOf } from '../cards/card.ts';
import { group } from '../cards/evidence.ts';
import { hintLine } from '../keys/hints.ts';
import { reasonOf } from '../sidebar/judge.ts';
import type { Page, ScreenState, Viewer } from '../state/state.ts';
import { BLANK, joinLines, paragraphs, span } from '../text/line.ts';
import { VERDICTS } from '../text/looks.ts';
import { formatAge } from '../text/time.ts';
import { memoryDetails, runDetails, stepDetails } from './details.ts';
import { listSource, type Source } from './source.ts';

export function isDocument(page: Page): page is DocumentRef {
  return page.kind === 'file' || page.kind === 'diff' || page.kind === 'timeline';
}

const built = new WeakMap<Page, { view: View; source: Source }>();

/** Documents come from the supervisor. Every other page is made from the view, and follows it. */
export function sourceOf({ page, loaded }: Viewer, state: ScreenState): Source {
  if (loaded) return loaded;
  const known = built.get(page);
  const source = known?.view === state.view ? known.source : build(page, state);
  built.set(page, { view: state.view, source });
  return source;
}

function build(page: Page, state: ScreenState): Source {
  const { view, now } = state;
  switch (page.kind) {
    case 'file':
    case 'diff':
    case 'timeline':
      return listSource(page.kind === 'file' ? page.title : '', paragraphs('Loading…', ['dim']));
    case 'help':
      return listSource('Keys', state.keyList.help(state));
    case 'run':
      return listSource('Details', runDetails(state));
    case 'step':
      return listSource('Step', stepDetails(page.id, state));
    case 'memory':
      return listSource('Memory', memoryDetails(page.entry));
    case 'verdicts':
      return verdictsSource(view, page.filter, now);
    case 'delivery':
      return listSource(page.title, [
        ...page.preview.lines.flatMap((line) => (line ? paragraphs(line) : BLANK)),
        ...(page.preview.request
          ? [BLANK, ...paragraphs('Nothing has changed yet. Press y to go ahead.', ['dim'])]
          : []),
      ]);
    case 'rewind':
      return rewindSource(view.run?.steps.find(({ id }) => id === page.step)?.title ?? page.step, page.preview);
    case 'card': {
      const card = cardOf(view, now, true);
      if (!card) return listSource('Decided', paragraphs('Nothing waits for you now.', ['dim']));
      return listSource(`◆ ${card.title}`, [...card.terms, ...card.evidence]);
    }
  }
}

const FILTERS: { name: string; words: VerdictWord[] }[] = [
  { name: 'all', words: ['allow', 'block', 'revise', 'escalate'] },
  { name: 'stopped', words: ['block', 'revise', 'escalate'] },
  { name: 'blocked', words: ['block'] },

  { name: 'escalated', words: ['escalate'] },
  { name: 'allowed', words: ['allow'] },
];

function verdictsSource({ verdicts }: View, turn: number, now: number): Source {
  const filter = FILTERS.at(turn % FILTERS.length);
  const under = span(' '.repeat(12));
  const entries = verdicts
    .filter(({ verdict }) => filter?.words.includes(verdict))
    .flatMap((each) => {
      const { glyph, word, style } = VERDICTS[each.verdict];
      const facts = `${each.class.replace('_', ' ')} · ${formatAge(each.at, now)}`;
      return [
        ...paragraphs(`${each.tool} ${each.action}`, [], span(`${glyph} ${word}`.padEnd(12), style)),
        ...paragraphs(`${reasonOf(each)} · ${facts}`, ['dim'], under),
      ];
    });
  const tabs = FILTERS.map((each) => [each === filter ? span(`[${each.name}]`, 'bold') : span(each.name, 'dim')]);
  return {
    ...listSource('Verdicts', entries.length > 0 ? entries : paragraphs('None.', ['dim'])),
    aside: joinLines(tabs, span('  ')),
    grows: true,
  };
}

const EFFECTS = {
  restore: span('restore   ', 'yellow'),
  delete: span('delete    ', 'red'),
  recreate: span('recreate  ', 'green'),
};

function rewindSource(title: string, { files, conflicts, uncopied = [], steps }: RewindPreview): Source {
  const summary =
    conflicts.length > 0
      ? paragraphs('This rewind cannot go ahead: it would undo edits that are not the run’s.', ['red', 'bold'])
      : paragraphs(`This changes ${plural(files.length, 'file')} and reopens ${plural(steps.length, 'step')}.`, [
          'bold',
        ]);
  return listSource(`Rewind to “${title}”`, [
    ...summary,
    ...paragraphs('Your own edits, the index and HEAD are kept. Claude is told, and z undoes the rewind.', ['dim']),
    ...(conflicts.length > 0 ? [] : [BLANK, { line: hintLine({ key: 'y', label: 'rewinds now' }) }]),
    ...group(
      'Conflicts',
      conflicts.flatMap((path) => paragraphs(path, [], span('× ', 'red'))),
    ),
    ...group(
      'Too large to have a copy, and left as they are',
      uncopied.flatMap((path) => paragraphs(path, [], span('! ', 'yellow'))),
    ),
    ...group(
      'Files',
      files.flatMap(({ path, effect, isUnsure }) =>
        paragraphs(isUnsure ? `${path} (${MAY_BE_YOURS})` : path, [], EFFECTS[effect]),
      ),
    ),
    ...group(
      'Steps to do again',
      steps.flatMap((step) => paragraphs(step, [], span('○ ', 'dim'))),
    ),
    BLANK,
  ]);
}
