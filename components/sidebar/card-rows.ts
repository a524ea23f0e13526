import { plural } from '../../src/engine/text.ts';
import { cardOf } from '../cards/card.ts';
import type { Card } from '../cards/card-type.ts';
import { type Hint, hintLine } from '../keys/hints.ts';
import { hasKeys, pendingOf, type ScreenState } from '../state/state.ts';
import { flow, spread, wrapSome } from '../text/layout.ts';
import { BLANK, type Line, restyle, span } from '../text/line.ts';
import { formatAge } from '../text/time.ts';

export interface FittedCard {
  lines: Line[];
  /** True if part of what the person would approve did not fit. */
  hidesTerms: boolean;
}

/** In a tall sidebar, this many rows are kept free for the steps below the card. */
const KEPT_FOR_STEPS = 5;
const PLENTY = 26;

export function fitCard(state: ScreenState, width: number, height: number): FittedCard | undefined {
  const card = cardOf(state.view, state.now, false);
  if (!card) return undefined;
  const fitWith = (ending: Line[]): FittedCard => {
    const body = fitBody(card, width, height - ending.length - 1, height >= PLENTY ? KEPT_FOR_STEPS : 0);
    return { ...body, lines: [...body.lines, ...ending] };
  };
  const spelledOut = fitWith(endingOf(state, width, true));
  const { lines, hidesTerms } = spelledOut.hidesTerms ? fitWith(endingOf(state, width, false)) : spelledOut;
  const age = card.openedAt === undefined ? '' : `${formatAge(card.openedAt, state.now)} `;
  const title = restyle(spread([span(` ◆ ${card.title}`, 'bold')], [span(age)], width), 'yellow', 'inverse');
  return { lines: [title, ...lines], hidesTerms };
}

function fitBody({ terms, evidence }: Card, width: number, room: number, spared: number): FittedCard {
  const all = [...terms, ...evidence];
  const roomy = wrapSome(all, width, room - spared);
  if (roomy.whole === all.length) return { lines: roomy.rows, hidesTerms: false };
  // The blank rows go first, and then the evidence.
  const tight = all.filter((paragraph) => paragraph !== BLANK);
  const tightTerms = terms.filter((paragraph) => paragraph !== BLANK);
  const squeezed = wrapSome(tight, width, room - spared);
  if (squeezed.whole === tight.length) return { lines: squeezed.rows, hidesTerms: false };
  const needed = wrapSome(tightTerms, width, room - 1);
  const hidesTerms = needed.whole < tightTerms.length;
  // If the terms fill the room exactly, they get the row that would point to the evidence.
  const exact = wrapSome(tightTerms, width, room);
  if (hidesTerms && exact.whole === tightTerms.length) return { lines: exact.rows, hidesTerms: false };
  const { rows } = wrapSome(tight, width, Math.max(needed.rows.length, room - spared - 1));
  const more = hidesTerms
    ? [span('… Cut short. ', 'yellow', 'bold'), ...hintLine({ key: 'f', label: 'read it all' })]
    : [span('… more: ', 'dim'), ...hintLine({ key: 'f', label: 'full card' })];
  return { lines: [...rows, more], hidesTerms };
}

/**
 * The card's choices. Their height does not depend on the focus, so that the card does not shift when it is focused.
 */
function endingOf(state: ScreenState, width: number, isSpelledOut: boolean): Line[] {
  const { comments, keyLabels, view } = state;
  const typed =
    isSpelledOut && pendingOf(view)?.kind === 'gate' && view.guard !== 'not-guarded' ? ', or type the word' : '';
  const label = view.halt ? ' release the halt first ' : hasKeys(state) ? '' : ` ${keyLabels.focus} then key${typed} `;
  const rule = [
    span('─', 'dim'),
    span(label, 'yellow'),
    span('─'.repeat(Math.max(0, width - label.length - 1)), 'dim'),
  ];
  const pending = comments.length > 0 ? [[span(`✎ ${plural(comments.length, 'comment')} to send`, 'yellow')]] : [];
  const choices = view.halt ? [] : state.keyList.choices(state);
  const rows =
    isSpelledOut && choices.some(({ effect }) => effect)
      ? choices.map(spellOut)
      : flow(
          choices.map(({ key, label, effect }) => hintLine({ key, label: effect ?? label })),
          width,
        );
  return [rule, ...rows, ...pending];
}

/** The keyword is in capitals, as it can also be typed to Claude. */
function spellOut({ key, label, effect = '' }: Hint): Line {
  return [
    ...hintLine({ key, label: label.toUpperCase().padEnd(9) }),
    span(effect.toLowerCase() === label ? '' : effect, 'dim'),
  ];
}
