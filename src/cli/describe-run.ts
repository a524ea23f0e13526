import { formatCommand } from '../engine/argv.ts';
import { costFields, describeCost, describeLimit, describeSpent } from '../engine/cost.ts';
import { choicesAt } from '../engine/gates.ts';
import { standingInstructions } from '../engine/instructions.ts';
import { describeTests, type RunResult } from '../engine/result.ts';
import type { Gate, Run } from '../engine/run.ts';
import { currentGate } from '../engine/steps.ts';
import { clip, listSome, oneLine, plural } from '../engine/text.ts';
import type { Store } from '../store/store.ts';
import type { RunSummary, StepStatus, StepView } from '../view/model.ts';
import { overlapWarnings } from '../view/overlaps.ts';
import { resultFields, stepViews, summaryOf, verifiedResult } from '../view/summary.ts';
import type { Outcome } from './verb.ts';

const NOTES_SHOWN = 10;
const ITEMS_SHOWN = 20;

/** In a parked or abandoned run, these show as stopped, as they do in the sidebar. */
const UNDER_WAY: StepStatus[] = ['active', 'checking', 'waiting'];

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

/** The description of a run that `show` prints, as does every verb that changes a run. */
export function describeRun(anyStore: Store, run: Run, { withGate = true, tree = run.tree } = {}): Outcome {
  const store = anyStore.storeOfRun(run.id);
  const { root } = store.project;
  const state = store.state();
  const waiting = currentGate(run);
  const overlaps = waiting ? overlapWarnings(store, run, waiting) : [];
  const open =
    waiting && overlaps.length > 0 ? { ...waiting, details: [...overlaps, ...(waiting.details ?? [])] } : waiting;
  const gate = open && { ...open, choices: Object.keys(choicesAt(run, open)) };
  const { goal, notes, ended } = run;
  const summary = summaryOf(store, run, state);
  const result = verifiedResult(store, run, tree);
  const outcome = describeSteps({ ...summary, lamp: result.lamp }, stepViews(run, result));
  const instructions = standingInstructions(run);
  const isResting = summary.state === 'dormant' && !ended && !summary.problem;
  const limit = describeLimit(run, Date.now());
  const further = [
    ...describeEvidence(result, open),
    ...(run.cost.requests > 0 || run.budgetUsd ? [`Cost: ${describeCost(run)}`] : []),
    ...(limit ? [limit] : []),
    ...(run.pullRequest ? [`Pull request: ${oneLine(run.pullRequest)}`] : []),
    ...(store.worktree
      ? [
          `${store.hasCheckout ? 'Worktree' : 'Its worktree is gone'}: ${oneLine(root)}, on ${run.branch ?? 'no branch'}`,
        ]
      : []),
    ...instructions.map(({ id, text }) => `You said (${id}): ${clip(oneLine(text), 500)}`),
    ...(notes.length > NOTES_SHOWN ? [`${plural(notes.length - NOTES_SHOWN, 'earlier note')}: steplamp report`] : []),
    ...notes.slice(-NOTES_SHOWN).map((note) => `Note: ${clip(oneLine(note), 500)}`),
    ...(open && withGate ? [`Waiting for you: ${describeWait(run, open)}`] : []),
    ...(isResting ? [`${run.parked ? 'Parked' : 'Not in the foreground'}. Go on with: steplamp switch ${run.id}`] : []),
    ...(state.halt ? [describeHalt(state.halt)] : []),
  ];
  return {
    fields: {
      ...outcome.fields,
      ...resultFields(result),
      goal,
      notes,
      instructions,
      gate,
      halt: state.halt,
      ended,
      dir: store.runDir(run.id),
      root,
      branch: run.branch,
      cost: costFields(run),
      limitResetsAt: limit && run.limitResetsAt,
      pullRequest: run.pullRequest,
    },
    text: [outcome.text, further.join('\n')].join('\n\n').trimEnd(),
  };
}

function describeEvidence({ tests, doubts, remarks, verdict }: RunResult, gate: Gate | undefined): string[] {
  const named = (heading: string, names: string[] = []): string[] =>
    names.length > 0 ? [`  ${heading}: ${oneLine(listSome(names))}`] : [];
  return [
    ...(tests ? [`Tests: ${describeTests(tests).join(' · ')}`] : []),
    ...named('Fail without the change, pass with it', tests?.fixed),
    ...named('Broken', tests?.broken),
    ...named('Already failing', tests?.alreadyFailing),
    ...doubts
      .filter(({ text }) => !gate?.doubts?.includes(text))
      .map(({ text, accepted }) => `${accepted ? 'Accepted by a person' : 'Not proven'}: ${oneLine(text)}`),
    ...remarks.map(oneLine),
    ...(verdict === 'stale' ? ['Files have changed since the run finished. Prove it again with: steplamp check'] : []),
  ];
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
  const rows = steps.map(({ title, status, stale, isReport, detail, proof, cost }) => {
    const isDone = isReport && status === 'claimed';
    const isStopped = summary.stopped && UNDER_WAY.includes(status);
    const usual = isStopped ? [GLYPHS.queued, 'stopped'] : [GLYPHS[status], status];
    const [glyph = '', word = ''] = stale ? ['↻', 'stale'] : isDone ? ['✓', 'done'] : usual;
    const remarks = [detail, proof.map(formatCommand).join(', '), cost && describeSpent(cost)]
      .filter(Boolean)
      .join(' · ');
    return `  ${glyph} ${oneLine(title).padEnd(width)}  ${word.padEnd(8)}  ${oneLine(remarks)}`.trimEnd();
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
