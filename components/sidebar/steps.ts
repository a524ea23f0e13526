import { clip } from '../../src/engine/text.ts';
import { showCommand } from '../../src/judge/redact-values.ts';
import type { RunView, StepView } from '../../src/view/model.ts';
import type { ScreenState } from '../state/state.ts';
import { spread, wrapBriefly } from '../text/layout.ts';
import { type Line, paragraphs, span } from '../text/line.ts';
import { glyphOf, isFinished, isUnderWay, stepLook, wordOf } from '../text/looks.ts';
import { formatDuration } from '../text/time.ts';
import { type Item, type Row, rowsOf, type Section } from './section.ts';

/** A plan's task takes one row however many steps it has, until the person unfolds it. */
export function stepsSection(given: RunView, { now, unfolded }: ScreenState, width: number): Section {
  const run = given.stopped ? { ...given, steps: given.steps.map(asStopped) } : given;
  const current = run.steps.find(isUnderWay) ?? run.steps.find((step) => !isFinished(step)) ?? run.steps.at(-1);
  const tasks = new Map<string, StepView[]>();
  for (const step of run.steps) {
    if (step.task !== undefined) tasks.set(step.task, [...(tasks.get(step.task) ?? []), step]);
  }
  const rows: Row[] = [];
  let anchor = 0;
  for (const step of run.steps) {
    const steps = step.task === undefined ? undefined : tasks.get(step.task);
    if (steps && steps[0] !== step) continue;
    if (step === current || (current && steps?.includes(current))) anchor = rows.length;
    if (!steps || step.task === undefined) {
      rows.push(stepRow(step, '', now, width));
      if (step === current && isUnderWay(step)) rows.push(...rowsOf(describeFinish(step, width), itemOf(step)));
      continue;
    }
    const isOpen = unfolded.includes(step.task);
    rows.push(taskRow(step.task, steps, isOpen, width));
    if (isOpen) rows.push(...steps.map((each) => stepRow(each, '  ', now, width)));
  }
  const tasksDone = [...tasks.values()].filter((steps) => steps.every(isFinished)).length;
  const count =
    tasks.size > 0
      ? `${tasksDone}/${tasks.size} tasks done`
      : `${run.steps.filter(isFinished).length}/${run.steps.length} done`;
  return { title: 'Steps', aside: [span(count, 'dim')], rows, anchor, rowsPerTurn: 3 };
}

/** In a parked or abandoned run, no step is at work or needs the person. */
function asStopped(step: StepView): StepView {
  return isUnderWay(step) ? { ...step, status: 'queued', detail: 'stopped' } : step;
}

function itemOf(step: StepView): Item {
  return { id: `step ${step.id}`, step, page: { kind: 'step', id: step.id } };
}

function stepRow(step: StepView, indent: string, now: number, width: number): Row {
  return {
    item: itemOf(step),
    draw: () => spread([span(indent), ...titleOf(step)], statusOf(step, now), width),
  };
}

function titleOf(step: StepView, title = step.title): Line {
  const text = isUnderWay(step) ? span(title, 'bold') : isFinished(step) ? span(title) : span(title, 'dim');
  return [glyphOf(stepLook(step)), text];
}

function statusOf(step: StepView, now: number): Line {
  if (step.status === 'queued') return step.detail ? [span(step.detail, 'dim')] : [];
  const look = stepLook(step);
  // No seconds: the screen does not tick while Claude is idle, and they would stand still.
  if (step.status === 'active' && step.startedAt !== undefined && now - step.startedAt >= 60_000) {
    const time = span(` ${formatDuration(now - step.startedAt)}`, look.style);
    return [step.detail ? span(step.detail, 'yellow') : wordOf(look), time];
  }
  if (step.detail && look.word === 'done') return [span(step.detail, 'dim')];
  return step.detail ? [wordOf(look), span(` ${step.detail}`, 'dim')] : [wordOf(look)];
}

function describeFinish({ condition, proof, status }: StepView, width: number): Line[] {
  if (status === 'waiting') return [];
  const until = condition ? wrapBriefly(paragraphs(condition, ['dim'], span('  until: ', 'dim')), width, 2) : [];
  return [...until, ...proof.slice(0, 2).map((argv) => [span(`  proof: ${showCommand(argv)}`, 'dim')])];
}

/** A finished task shows the status of its weakest step, so it is not `proven` if one step had no check. */
function representativeOf(steps: StepView[]): StepView | undefined {
  return (
    steps.find(isUnderWay) ??
    steps.find((step) => step.status === 'queued') ??
    steps.find((step) => step.stale) ??
    steps.find((step) => step.status === 'claimed' && !step.isReport) ??
    steps.find((step) => step.status === 'skipped' && step.proof.length > 0) ??
    steps.find((step) => step.status === 'proven') ??
    steps[0]
  );
}

function taskRow(task: string, steps: StepView[], isOpen: boolean, width: number): Row {
  return {
    item: { id: `task ${task}`, task, step: steps.find((step) => step.hasCheckpoint) },
    draw: () => {
      const step = representativeOf(steps);
      if (!step) return [];
      const done = steps.filter(isFinished).length;
      const stage = step.title.replace(task, '').trim();
      const doing = step.taskTitle && isUnderWay(step) ? [span(`${clip(stage, 14)} `, stepLook(step).style)] : [];
      const progress = done === steps.length ? wordOf(stepLook(step)) : span(`${done}/${steps.length}`, 'dim');
      const title = titleOf(step, `${task} ${step.taskTitle ?? stage}`);
      return spread(title, [...doing, progress, span(isOpen ? ' ▾' : ' ▸', 'dim')], width);
    },
  };
}
