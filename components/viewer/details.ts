import { describeUse } from '../../src/engine/cost.ts';
import type { MemoryView } from '../../src/view/model.ts';
import { describeCommands, describeProof, group, INDENT } from '../cards/evidence.ts';
import { describeMessage, labelOf } from '../sidebar/header.ts';
import type { ScreenState } from '../state/state.ts';
import { ACCENT, BLANK, type Paragraph, paragraphs, span } from '../text/line.ts';
import { ENDINGS, glyphOf, haltedBy, LAMPS, LANES, stepLook, wordOf } from '../text/looks.ts';
import { formatAge, formatDuration } from '../text/time.ts';

/** In full, all that the sidebar has to cut short. */
export function runDetails({ view, failure, now }: ScreenState): Paragraph[] {
  const { run, halt } = view;
  const problems = [view.problem, run?.problem, failure?.text].flatMap((text) =>
    text ? paragraphs(text, ['red']) : [],
  );
  const lamps = run?.promotion.flatMap(({ name, state, why }) => [
    { lead: [glyphOf(LAMPS[state])], line: [span(`${name}  `), wordOf(LAMPS[state])] },
    ...paragraphs(why, ['dim'], INDENT),
  ]);
  const lanes = run?.lanes.flatMap(({ role, task, status, action }) => [
    { lead: [glyphOf(LANES[status])], line: [span(`${role} ${task}  `), wordOf(LANES[status])] },
    ...(action ? paragraphs(action, ['dim'], INDENT) : []),
  ]);
  const instructions = run?.instructions?.flatMap(({ text, to, at }) => [
    ...paragraphs(text, [], span('» ', ACCENT)),
    ...paragraphs(`${to ? `typed to ${to}, ` : ''}${formatAge(at, now)}`, ['dim'], INDENT),
  ]);
  return [
    ...paragraphs(run?.title ?? 'No run', ['bold']),
    ...(run
      ? [
          ...field('Goal', run.goal),
          ...field('Lamp', run.lamp),
          ...field('Cost', run.costInWords),
          ...field('Files', view.root),
          ...field('Records', run.dir),
        ]
      : []),
    ...group('Problems', problems),
    ...group('You said', instructions ?? []),
    ...group('Halted', halt ? [...field('By', haltedBy(halt)), ...field('Reason', halt.reason)] : []),
    ...group('Promotion', lamps ?? []),
    ...group('Agents', lanes ?? []),
    ...group('Notes', run?.notes.flatMap((note) => paragraphs(note, [], span('• ', 'dim'))) ?? []),
    ...group(
      'Messages to Claude',
      view.messages.map((message) => ({ line: describeMessage(message) })),
    ),
  ];
}

export function stepDetails(id: string, { view, now }: ScreenState): Paragraph[] {
  const step = view.run?.steps.find((each) => each.id === id);
  if (!step || !view.run) return paragraphs('This step is no longer in the run.', ['dim']);
  const look = stepLook(step);
  const results = view.run.proofs
    .filter((proof) => proof.step === id)
    .flatMap((proof) => [
      describeProof(proof, now),
      ...paragraphs(`took ${formatDuration(proof.durationMs)}, on tree ${proof.tree.slice(0, 12)}`, ['dim'], INDENT),
      ...(proof.tail.trim() ? [BLANK, ...paragraphs(proof.tail.trimEnd(), [], INDENT)] : []),
    ]);
  return [
    ...paragraphs(step.title, ['bold']),
    { line: [...labelOf(look), span(`  ${ENDINGS.find(({ word }) => word === look.word)?.meaning ?? ''}`, 'dim')] },
    BLANK,
    ...field('Worker', step.worker),
    ...field('Task', step.task),
    ...field('Until', step.condition),
    ...field('Detail', step.detail),
    ...field('Cost', step.cost && describeUse(step.cost)),
    ...field('Time', step.startedAt === undefined ? '' : formatDuration((step.endedAt ?? now) - step.startedAt)),
    ...group('Proof', describeCommands(step.proof)),
    ...group('Latest result', results),
  ];
}

export function memoryDetails({ id, kind, text, about, author, date, run, paths }: MemoryView): Paragraph[] {
  const fields = { Kind: kind, About: about, From: author, Date: date, Run: run, Paths: paths.join('\n'), Id: id };
  return [...paragraphs(text), BLANK, ...Object.entries(fields).flatMap(([label, value]) => field(label, value))];
}

function field(label: string, text: string | undefined): Paragraph[] {
  return text ? paragraphs(text, [], span(label.padEnd(8), 'dim')) : [];
}
