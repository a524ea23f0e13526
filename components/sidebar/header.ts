import { describeSpent } from '../../src/engine/cost.ts';
import { plural } from '../../src/engine/text.ts';
import type { MessageView, RunView } from '../../src/view/model.ts';
import { pendingOf, type ScreenState } from '../state/state.ts';
import { spread, wrapBriefly } from '../text/layout.ts';
import { ACCENT, type Line, paragraphs, type Span, type Style, span } from '../text/line.ts';
import { activityLook, GUARDS, glyphOf, type Look, standingLook, wordOf } from '../text/looks.ts';
import { type Row, rowsOf } from './section.ts';

const DELIVERY: Record<MessageView['state'], Span> = {
  undelivered: span('→ undelivered ', 'yellow'),
  sent: span('→ sent ', 'dim'),
  acknowledged: span('✓ acknowledged ', 'green'),
};
const ACKNOWLEDGED_SHOWN_MS = 30_000;

/** The top of the sidebar: whether Claude is guarded, the run's title and status, and any problem. */
export function headerRows(state: ScreenState, width: number): Row[] {
  const { view, failure } = state;
  const { run, fence } = view;
  const brief = (text: string | undefined, most: number, styles: Style[], lead?: Span): Line[] =>
    text ? wrapBriefly(paragraphs(text.slice(0, 2000), styles, lead), width, most) : [];
  const alert = (text: string | undefined): Line[] => brief(text, 6, ['red'], span('× ', 'red'));
  const standing = run && run.state !== 'foreground' && !view.halt ? standingLook(run) : undefined;
  const activity = standing && view.activity === 'idle' && !pendingOf(view) ? undefined : activityLook(view);
  // Progress takes the place of the status, so that the rows below stay where they are.
  const hasStatus = (activity || standing) && (!view.progress || pendingOf(view) || view.halt);
  return [
    ...rowsOf([spread([span('steplamp', 'bold', ACCENT), ...pipelineOf(run)], labelOf(GUARDS[view.guard]), width)]),
    ...rowsOf(brief(run?.title, 2, ['bold']), { id: 'run', page: { kind: 'run' } }),
    ...rowsOf([
      ...(hasStatus ? [spread(labelOf(standing ?? activity), labelOf(standing && activity), width)] : []),
      ...brief(view.progress, run ? 1 : 3, [], span('◐ ', ACCENT)),
      ...brief(run && run.source !== 'steplamp' ? `reported by ${run.source}, not proven` : '', 2, ['magenta']),
      ...brief(view.paused ? 'No write runs until you continue (i).' : '', 2, ['yellow']),
      ...brief(fence && fence.state !== 'on' ? `No fence: ${fence.detail}.` : '', 2, [
        fence?.state === 'off' ? 'dim' : 'yellow',
      ]),
      // A card needs every row, unless it is about the cost.
      ...brief(pendingOf(view) && run?.gate?.kind !== 'budget' ? '' : costOf(run), 1, ['dim']),
      ...brief(run?.limit, 4, ['yellow']),
      ...messagesOf(state),
    ]),
    ...rowsOf([...alert(view.problem), ...alert(run?.problem), ...alert(failure?.text)], {
      id: 'problem',
      page: { kind: 'run' },
    }),
  ];
}

export function labelOf(look: Look | undefined): Line {
  return look ? [glyphOf(look), wordOf(look)] : [];
}

export function describeMessage({ state, text }: MessageView): Line {
  return [DELIVERY[state], span(text.slice(0, 2000).replace(/\s+/g, ' '), 'dim')];
}

function costOf(run: RunView | undefined): string | undefined {
  const cost = run?.cost;
  return cost?.requests ? `${describeSpent(cost, cost.budgetUsd)} · ${plural(cost.requests, 'request')}` : undefined;
}

function pipelineOf(run: RunView | undefined): Line {
  return run?.pipeline ? [span(` · ${run.pipeline}`, 'dim')] : [];
}

function messagesOf({ view, now }: ScreenState): Line[] {
  const open = view.messages.filter((message) => message.state !== 'acknowledged');
  const recent = view.messages.slice(-1).filter(({ at }) => !pendingOf(view) && now - at < ACKNOWLEDGED_SHOWN_MS);
  return (open.length > 0 ? open.slice(-3) : recent).map(describeMessage);
}
