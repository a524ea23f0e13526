import { formatCommand } from '../engine/argv.ts';
import { choicesAt } from '../engine/gates.ts';
import type { Run } from '../engine/run.ts';
import { oneLine } from '../engine/text.ts';
import type { Store } from '../store/store.ts';
import type { RunSummary, StepStatus, StepView } from '../view/model.ts';
import { stepViews, summaryOf } from '../view/summary.ts';
import type { Outcome } from './verb.ts';

const GLYPHS: Record<StepStatus, string> = {
  queued: '○',
  active: '●',
  checking: '●',
  waiting: '◆',
  proven: '✓',
  approved: '✓',
  claimed: '~',
  reported: '~',
  skipped: '–',
  failed: '×',
};

/** What `show` prints, and every verb that moves a run. */
export function describeRun(store: Store, run: Run): Outcome {
  const state = store.state();
  const open = run.parked ? undefined : run.gates[0];
  const gate = open && { ...open, choices: Object.keys(choicesAt(run, open)) };
  const { goal, notes, ended } = run;
  const outcome = describeSteps(summaryOf(store, run, state), stepViews(run, run.tree));
  const further = [
    ...notes.map((note) => `Note: ${oneLine(note)}`),
    ...(gate
      ? [
          `Waiting for you: ${oneLine(gate.question)}`,
          ...(gate.paths ?? []).slice(0, 20).map((path) => `  ${oneLine(path)}`),
          `Decide with: steplamp gate ${gate.choices.join(' | ')} | VIEW`,
        ]
      : []),
    ...(run.parked ? [`Parked. Go on with: steplamp resume ${run.id}`] : []),
    ...(state.halt ? [`Halted: ${state.halt.reason}. Go on with: steplamp release`] : []),
  ];
  return {
    fields: { ...outcome.fields, goal, notes, gate, halt: state.halt, ended, dir: store.runDir(run.id) },
    text: [outcome.text, further.join('\n')].join('\n\n'),
  };
}

export function describeSteps(summary: RunSummary, steps: StepView[]): Outcome {
  const { id, source, title, pipeline, state, lamp, problem } = summary;
  const width = Math.min(40, Math.max(0, ...steps.map((step) => oneLine(step.title).length)));
  const rows = steps.map(({ title, status, stale, detail, proof }) => {
    const remarks = [stale && 'stale', detail, proof.map(formatCommand).join(', ')].filter(Boolean).join(' · ');
    return `  ${GLYPHS[status]} ${oneLine(title).padEnd(width)}  ${status.padEnd(8)}  ${oneLine(remarks)}`.trimEnd();
  });
  const origin = source === 'steplamp' ? pipeline : `reported by ${source}, not proven`;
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
