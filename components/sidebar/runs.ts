import { formatDollars } from '../../src/engine/cost.ts';
import type { View } from '../../src/view/model.ts';
import { checkoutsOf, isShown, nameOf, needsIn } from '../state/needs.ts';
import type { ScreenState } from '../state/state.ts';
import { spread } from '../text/layout.ts';
import { type Line, span } from '../text/line.ts';
import { glyphOf, isFinished, type Look, runLook, wordOf } from '../text/looks.ts';
import type { Row, Section } from './section.ts';

const WORDS_FROM = 40;

/** The runs that this steplamp has open, when there are several. */
export function runsSection(state: ScreenState, width: number): Section | undefined {
  const checkouts = checkoutsOf(state);
  if (checkouts.length < 2) return undefined;
  const isNeedy = (view: View): boolean => needsIn(view, state.tabs).length > 0;
  const rows = checkouts.map(
    (view): Row => ({
      item: { id: `checkout ${view.root}`, checkout: view.root },
      draw: () => runLine(view, runLook(view, isNeedy(view)), isShown(view, state), width),
    }),
  );
  const needy = checkouts.filter(isNeedy).length;
  const total = checkouts.reduce((sum, view) => sum + (costOf(view) ?? 0), 0);
  const aside =
    needy > 0 ? span(`${needy} ${needy === 1 ? 'needs' : 'need'} you`, 'yellow') : span(formatDollars(total), 'dim');
  return { title: 'Runs', aside: [aside], rows, anchor: checkouts.findIndex((view) => isShown(view, state)) };
}

function runLine(view: View, look: Look, isCurrent: boolean, width: number): Line {
  const steps = view.run?.steps ?? [];
  const progress =
    look.word === 'working' ? span(`${steps.filter(isFinished).length}/${steps.length}`, 'dim') : wordOf(look);
  const cost = costOf(view);
  const name = isCurrent ? span(nameOf(view), 'bold', 'underline') : span(nameOf(view));
  // In a narrow sidebar the title needs the room, and the glyph says the same as the word.
  const aside = [
    ...(view.run && (width >= WORDS_FROM || look.word === 'working') ? [progress] : []),
    span(cost === undefined ? '' : ` ${formatDollars(cost)}`, 'dim'),
  ];
  return spread([glyphOf(look), name], aside, width);
}

function costOf({ usage, run }: View): number | undefined {
  return run?.cost?.usd ?? usage?.costUsd;
}
