import { formatCommand } from '../engine/argv.ts';
import { choicesAt } from '../engine/gates.ts';
import type { Gate, Run } from '../engine/run.ts';
import { currentGate } from '../engine/steps.ts';
import { clip, oneLine, plural } from '../engine/text.ts';
import type { Store } from '../store/store.ts';
import type { RunSummary, StepStatus, StepView } from '../view/model.ts';
import { stepViews, summaryOf } from '../view/summary.ts';
import type { Outcome } from './verb.ts';

const NOTES_SHOWN = 10;
const ITEMS_SHOWN = 20;

const GLYPHS: Record<StepStatus, string> = {
  queued: '○',
  active: '●',
  checking: '◐',
  waiting: '◆',
  proven: '✓',
  approved: '✓',
  claimed: '?',
  reported: '◇',
  skipped: '–',
  failed: '×',
};

/** What `show` prints, and every verb that moves a run. */
export function describeRun(store: Store, run: Run, { withGate = true } = {}): Outcome {
  const state = store.state();
  const open = currentGate(run);
  const gate = open && { ...open, choices: Object.keys(choicesAt(run, open)) };
  const { goal, notes, ended } = run;
  const summary = summaryOf(store, run, state);
  const outcome = describeSteps(summary, stepViews(store, run, run.tree));
  const isResting = summary.state === 'dormant' && !ended && !summary.problem;
  const further = [
    ...(notes.length > NOTES_SHOWN ? [`${plural(notes.length - NOTES_SHOWN, 'earlier note')}: steplamp report`] : []),
    ...notes.slice(-NOTES_SHOWN).map((note) => `Note: ${clip(oneLine(note), 500)}`),
    ...(open && withGate ? [`Waiting for you: ${describeWait(run, open)}`] : []),
    ...(isResting ? [`${run.parked ? 'Parked' : 'Not in the foreground'}. Go on with: steplamp switch ${run.id}`] : []),
    ...(state.halt ? [describeHalt(state.halt)] : []),
  ];
  return {
    fields: { ...outcome.fields, goal, notes, gate, halt: state.halt, ended, dir: store.runDir(run.id) },
    text: [outcome.text, further.join('\n')].join('\n\n').trimEnd(),
  };
}

/** A gate's question, what it is about, and how to answer. */
export function describeWait(run: Run, gate: Gate): string {
  const { question, paths = [], details = [], commands = [] } = gate;
  const items = [...paths, ...details, ...commands.map((argv) => `$ ${formatCommand(argv)}`)];
  return [
    oneLine(question),
    ...items.slice(0, ITEMS_SHOWN).map((item) => `  ${clip(oneLine(item), 300)}`),
    ...(items.length > ITEMS_SHOWN ? [`  and ${items.length - ITEMS_SHOWN} more`] : []),
    `Decide with: steplamp gate ${Object.keys(choicesAt(run, gate)).join(' | ')} | VIEW`,
  ].join('\n');
}

export function describeHalt({ reason }: { reason: string }): string {
  return `Halted: ${reason.replace(/\.$/, '')}. Go on with: steplamp release`;
}

export function describeSteps(summary: RunSummary, steps: StepView[]): Outcome {
  const { id, source, title, pipeline, state, lamp, problem } = summary;
  const width = Math.min(40, Math.max(0, ...steps.map((step) => oneLine(step.title).length)));
  const rows = steps.map(({ title, status, stale, detail, proof }) => {
    const remarks = [stale && 'stale', detail, proof.map(formatCommand).join(', ')].filter(Boolean).join(' · ');
    return `  ${GLYPHS[status]} ${oneLine(title).padEnd(width)}  ${status.padEnd(8)}  ${oneLine(remarks)}`.trimEnd();
  });
  const origin = source === 'steplamp' ? pipeline : `${source}, not proven`;
  return {
    fields: { id, source, title, pipeline, state, lamp, problem, steps },
    text: [
      `${oneLine(title)} (${oneLine(`${id}, ${origin}, ${state}`)})`,
      oneLine(lamp),
      ...(problem ? [problem] : []),
      '',
      ...rows,
    ].join('\n'),
  };
}
