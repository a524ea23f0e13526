import { describeSpent } from '../src/engine/cost.ts';
import type { RunView, View } from '../src/view/model.ts';
import { activeHints } from './keys/active-hints.ts';
import { type Hint, hintLine } from './keys/hints.ts';
import { labelOf } from './sidebar/header.ts';
import { checkoutsOf, isShown, nameOf, nextNeed } from './state/needs.ts';
import { hasKeys, isFrozen, pendingOf, type ScreenState } from './state/state.ts';
import { fit, widthOf, wrapBriefly } from './text/layout.ts';
import { ACCENT, joinLines, type Line, type Span, type Style, span } from './text/line.ts';
import { activityLook, GUARDS, glyphOf, isFinished, isUnderWay, standingLook, stepLook } from './text/looks.ts';

const GAP = span('  ');
const NOTICES = { done: span('✓ ', 'green'), busy: span('◐ ', ACCENT), refused: span('! ', 'yellow') };
const WAITING = { halted: 'HALTED', contested: 'IN USE', escalation: 'ESCALATION', gate: 'GATE' };

interface FooterParts {
  left: Line;
  right: Line;
  /** A notice that is too long for the footer. It goes on the rows above. */
  overflow: Line[];
}

/**
 * Lays out the footer. Its right end, with the halt key, is never cut. Hints are dropped whole, least important first.
 */
export function footerLine(state: ScreenState): FooterParts {
  const { layout, view, keyLabels } = state;
  const width = layout.footer.width - 1;
  const halt = isFrozen(view) ? [] : [[span(keyLabels.halt, 'bold', 'red'), span(' halt')]];
  const way = hasKeys(state) ? { key: '?', label: 'help' } : { key: keyLabels.focus, label: 'sidebar' };
  const keys = [...(state.dialog && hasKeys(state) ? [] : width < 36 ? [] : [hintLine(way)]), ...halt];
  const hints = hasKeys(state) ? activeHints(state) : [];
  const usage = usageOf(view);
  const roomWith = (pieces: Line[]): number => width - widthOf(joinLines(pieces, GAP)) - 2;
  const { notice } = state;
  const inline = leftOf(state, hints, roomWith(keys));
  const spills = notice !== undefined && hasKeys(state) && widthOf(inline) > roomWith(keys);
  const full = spills ? leftOf({ ...state, notice: undefined }, hints, roomWith(keys)) : inline;
  const said = spills ? [{ lead: [span(' '), NOTICES[notice.tone]], line: [span(notice.text)] }] : [];
  const showsUsage = usage.length > 0 && widthOf(full) <= roomWith([usage, ...keys]);
  return {
    left: fit(full, roomWith(keys)),
    right: joinLines(showsUsage ? [usage, ...keys] : keys, GAP),
    overflow: wrapBriefly(said, width, Math.min(3, layout.footer.y)),
  };
}

function leftOf(state: ScreenState, hints: Hint[], room: number): Line {
  const { notice, failure, layout, view, dialog } = state;
  if (notice) return [...chipOf(state), span(' '), NOTICES[notice.tone], span(notice.text)];
  // With several runs, the keys say which one they act on.
  const isAboutOneRun = hasKeys(state) ? !dialog?.isAboutEveryRun : !layout.sidebarDocked;
  const isNamed = checkoutsOf(state).length > 1 && !isFrozen(view) && isAboutOneRun;
  const name = isNamed ? [...fit([span(nameOf(view), 'bold')], Math.max(12, Math.floor(room / 5))), GAP] : [];
  const start = [...chipOf(state), span(' '), ...name];
  if (failure && !dialog) {
    const dismiss = hasKeys(state) ? [GAP, ...hintLine({ key: 'x', label: 'dismiss' })] : [];
    return [...start, ...fit([span(`× ${failure.text}`, 'red')], room - widthOf([...start, ...dismiss])), ...dismiss];
  }
  if (hasKeys(state)) return [...start, ...fitHints(hints, room - widthOf(start))];
  const advice = pendingOf(view) ? undefined : adviceOf(state, room - widthOf(start));
  if (advice) return [...start, ...advice];
  if (!layout.sidebarDocked) return [...start, ...statusOf(state, room)];
  return [...start, ...(nextKeyOf(state) ?? [span(questionOf(view) ?? '', 'yellow')])];
}

/** The footer's advice: that something off screen needs the person, or why typing does nothing in this pane. */
function adviceOf(state: ScreenState, room: number): Line | undefined {
  const need = state.view.halt ? undefined : nextNeed(state);
  if (need) {
    const { next } = state.keyLabels;
    const end = [span(' needs you', 'yellow'), ...(next ? [GAP, ...hintLine({ key: next, label: 'go there' })] : [])];
    const worker = isShown(need.view, state) ? state.tabs.find(({ id }) => id === need.pane) : undefined;
    return [...fit([span(`◆ ${worker?.label ?? nameOf(need.view)}`, 'yellow')], room - widthOf(end)), ...end];
  }
  const shown = state.tabs.find(({ id }) => id === state.shownPane);
  return shown && !shown.isRunning ? [span(`${shown.label} has ended. This is its last screen.`, 'dim')] : undefined;
}

/** Drops hints until they fit. The one for Esc is dropped last. */
function fitHints(hints: Hint[], room: number): Line {
  const ordered = hints.toSorted((one, other) => Number(one.key === 'Esc') - Number(other.key === 'Esc'));
  const lineOf = (): Line => joinLines(ordered.map(hintLine), GAP);
  while (ordered.length > 0 && widthOf(lineOf()) > room) {
    ordered.splice(ordered.at(-1)?.key === 'Esc' && ordered.length > 2 ? -2 : -1, 1);
  }
  return lineOf();
}

function chipOf(state: ScreenState): Line {
  const chip = (text: string, style: Style): Span[] => [span(` ${text} `, style, 'inverse', 'bold')];
  const pending = pendingOf(state.view);
  if (hasKeys(state) && state.dialog) return chip(state.dialog.kind === 'prompt' ? 'TYPE' : 'CHOOSE', ACCENT);
  if (pending) return chip(WAITING[pending.kind], pending.kind === 'halted' ? 'red' : 'yellow');
  if (!hasKeys(state)) return [];
  return chip(state.viewer ? 'VIEW' : state.layout.pane ? 'SIDEBAR' : 'WATCH', ACCENT);
}

function questionOf({ halt, escalation, run }: View): string | undefined {
  if (halt) return undefined;
  return (escalation ? `${escalation.tool} ${escalation.action}` : run?.gate?.question)
    ?.slice(0, 500)
    .replace(/\s+/g, ' ');
}

/** The key for the next thing to do with an idle run, such as `f` to finish it. */
function nextKeyOf({ view, keyLabels }: ScreenState): Line | undefined {
  if (pendingOf(view) || view.halt || view.activity !== 'idle') return undefined;
  const hint = (key: string, label: string): Line => hintLine({ key: `${keyLabels.focus} ${key}`, label });
  if (view.run?.awaitsFinish) return hint('f', 'finish');
  return view.run?.awaitsResume || view.run?.stopped === 'parked' ? hint('s', 'resume') : undefined;
}

/** Stands in for the whole sidebar when that is folded away. */
function statusOf(state: ScreenState, room: number): Line {
  const { view } = state;
  const nextKey = nextKeyOf(state);
  const problem = view.problem ?? view.run?.problem;
  const question = questionOf(view);
  const undelivered = view.messages.filter(({ state }) => state === 'undelivered').length;
  const warnings = [
    view.guard === 'guarded' ? [] : labelOf(GUARDS[view.guard]),
    undelivered > 0 ? [span(`${undelivered} undelivered`, 'yellow')] : [],
  ];
  const lamp = view.run ? fit(lampOf(view.run), Math.max(12, Math.floor(room / 2))) : [span('no run', 'dim')];
  const rest = problem
    ? [[span(`× ${problem}`, 'red')]]
    : question
      ? [[span(question, 'yellow')]]
      : [view.guard === 'guarded' ? labelOf(GUARDS.guarded) : [], nextKey ?? labelOf(activityLook(view))];
  return joinLines(
    [lamp, ...warnings, ...rest].filter((piece) => piece.length > 0),
    GAP,
  );
}

function lampOf(run: RunView): Line {
  const { steps, title, stopped } = run;
  const step = steps.find(isUnderWay) ?? steps.find((each) => !isFinished(each));
  // After its last step a run may still be at its final checks, or at their gate.
  if (!step && run.state === 'foreground')
    return [span(`${steps.length}/${steps.length} `, 'dim'), span('last check', 'bold')];
  if (!step || stopped) return [...labelOf(standingLook(run)), span(` ${title}`)];
  return [
    glyphOf(stepLook(step)),
    span(`${steps.indexOf(step) + 1}/${steps.length} `, 'dim'),
    span(step.title, 'bold'),
  ];
}

/** The run's cost or, with no run, the conversation's. */
function usageOf({ usage, run }: View): Line {
  const spent = run?.cost ?? (usage && { usd: usage.costUsd, isEstimate: false, budgetUsd: undefined });
  if (!spent) return [];
  const cost = span(
    describeSpent(spent, spent.budgetUsd),
    spent.usd >= (spent.budgetUsd ?? Infinity) ? 'yellow' : 'dim',
  );
  const contextPercent = usage?.contextPercent;
  if (contextPercent === undefined) return [cost];
  const style = contextPercent >= 80 ? 'red' : contextPercent >= 60 ? 'yellow' : 'dim';
  return [span(`context ${Math.round(contextPercent)}%`, style), GAP, cost];
}
