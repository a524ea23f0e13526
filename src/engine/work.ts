import type { CommandOf } from './commands.ts';
import type { Draft } from './draft.ts';
import { Refusal } from './errors.ts';
import { retry } from './flow.ts';
import { openGate, openTakeover, withdrawGates } from './gates.ts';
import { draftManifest } from './manifest-changes.ts';
import { reportFaults } from './reports.ts';
import { LEAD, type ManifestFile, type Report, type Run, type Step } from './run.ts';
import { holdingGate, isOpen, isRoleStep, leadStep, needsReport, proofOf, stepOf } from './steps.ts';
import { isSameCode } from './tree-id.ts';

const MOST_FRUITLESS_TURNS = 3;
const MOST_TURNS = 12;

export function handIn(draft: Draft, { step: id, tree, report, manifest, pipeline }: CommandOf<'hand-in'>): void {
  const step = stepOf(draft.run, id);
  const isWorker = draft.stamp.actor === 'lead' || draft.stamp.actor === 'role';
  if (!isWorker) withdrawGates(draft, (gate) => gate.kind === 'takeover' && gate.steps.includes(id));
  const gate = holdingGate(draft.run, step);
  if (gate) throw new Refusal(`${step.title} waits for a person's decision: ${gate.question}`);
  if (step.phase !== 'working') throw new Refusal(`${step.title} is not being worked on now.`);
  if (isWorker && isRoleStep(step) !== (draft.stamp.actor === 'role')) {
    throw new Refusal(`Only the ${step.worker} that was started for it can hand in ${step.title}.`);
  }
  const faults = reportFaults({ ...draft.run, manifest: manifest ?? draft.run.manifest }, step, report, !!manifest);
  if (faults.length > 0) throw new Refusal(`The report was not accepted. ${faults.slice(0, 10).join(' ')}`);

  const manifestChanges = step.report === 'plan' && manifest ? changedFields(draft.run.manifest, manifest) : undefined;
  draft.emit({ type: 'work-handed-in', step: id, report: report && { ...report, manifestChanges }, tree });
  if (report && isUnfinished(draft, step, report)) return;
  if (manifest) draftManifest(draft, manifest, step.report === 'manifest' ? pipeline : undefined);
  // A run with a directive is unattended, so the recommendation is taken without asking.
  if (step.report === 'choice' && report?.question && !draft.run.directive) {
    const { text, recommended } = report.question;
    openQuestion(draft, { step: id, question: text, recommended }, report.options);
  }
}

function changedFields(old: ManifestFile | undefined, changed: ManifestFile): string[] {
  const [before, after]: Record<string, unknown>[] = [{ ...old?.value }, { ...changed.value }];
  return Object.keys({ ...before, ...after }).filter(
    (key) => JSON.stringify(before?.[key]) !== JSON.stringify(after?.[key]),
  );
}

/** Handles a report that is blocked, partial or has a question. Returns true if the step stays open. */
function isUnfinished(draft: Draft, step: Step, { status, summary, question, settled }: Report): boolean {
  const reopen = (): void => draft.emit({ type: 'step-reopened', step: step.id, counts: false });
  if (status === 'BLOCKED') {
    reopen();
    openTakeover(draft, [step], `${step.title} is blocked. What now?`, [summary]);
    return true;
  }
  if (step.report === 'refinement') {
    const goesOn = step.attempt < draft.run.refineRounds && (!!question || status === 'PARTIAL');
    draft.emit({ type: 'refined', selfResolved: settled?.length ?? 0, asked: goesOn && !!question });
    if (goesOn) reopen();
    if (goesOn && question)
      openQuestion(draft, { step: step.id, question: question.text, recommended: question.recommended });
    return goesOn;
  }
  if (status === 'NEEDS_CONTEXT') {
    reopen();
    openQuestion(draft, { step: step.id, question: question?.text ?? summary, recommended: question?.recommended });
    return true;
  }
  const hasOtherJudge =
    proofOf(draft.run, step).length > 0 ||
    step.report === 'findings' ||
    step.report === 'criteria' ||
    step.report === 'decision';
  if (status !== 'PARTIAL' && (status !== 'ERRORS_REMAINING' || hasOtherJudge)) return false;
  retry(draft, step, `The last try ended ${status}: ${summary}`, true);
  return true;
}

export function ask(draft: Draft, command: CommandOf<'ask'>): void {
  // A refinement is limited by its number of reports, so a question asked outside one could go on for ever.
  if (command.step && stepOf(draft.run, command.step).report === 'refinement')
    throw new Refusal('In this step, put your one question in your report, as "question".');
  openQuestion(draft, command);
}

function openQuestion(
  draft: Draft,
  { step, question, recommended }: Omit<CommandOf<'ask'>, 'type'>,
  options: string[] = [],
): void {
  const details = [
    ...options.map((option, index) => `${index + 1}. ${option}`),
    ...(recommended ? [`Recommended: ${recommended}`] : []),
  ];
  openGate(draft, { kind: 'question', question, steps: step ? [step] : [], recommended, details });
}

export function askToWiden(draft: Draft, { step, paths, reason }: CommandOf<'ask-to-widen'>): void {
  if (!draft.run.approvedManifest) throw new Refusal('There is no approved scope to widen.');
  openGate(draft, {
    kind: 'widen',
    question: 'Widen the scope to these paths?',
    steps: step ? [step] : [],
    paths,
    details: [reason],
  });
}

export function advance(draft: Draft, { step: id, tree }: CommandOf<'advance'>): void {
  const step = stepOf(draft.run, id);
  const gate = holdingGate(draft.run, step);
  if (
    (gate && gate.kind !== 'takeover') ||
    step.gate !== undefined ||
    step.report === 'manifest' ||
    step.report === 'plan'
  ) {
    throw new Refusal(`${step.title} cannot be skipped: it needs a person's approval (steplamp gate APPROVE).`);
  }
  if (!isOpen(step)) throw new Refusal(`${step.title} is not the active step.`);
  const skips = skipsEvidence(draft.run, step);
  if (skips && !draft.byPerson) throw new Refusal('Only a person can advance past a proof. Use step-done.');
  withdrawGates(draft, (open) => open === gate);
  draft.emit({ type: 'tree-seen', tree });
  draft.emit(skips ? { type: 'step-ended', step: id, outcome: 'skipped' } : { type: 'work-handed-in', step: id, tree });
}

export function skipsEvidence(run: Run, step: Step): boolean {
  return step.worker !== LEAD || needsReport(step) || proofOf(run, step).length > 0;
}

/** The lead ended its turn with its step unfinished. */
export function stall(draft: Draft, { tree }: CommandOf<'stall'>): void {
  draft.emit({ type: 'stalled', tree });
  const step = leadStep(draft.run);
  const { stalls } = draft.run;
  // A turn made no progress if it left the files as they were at the step's start, or after an earlier turn.
  const fruitless = stalls.filter(
    (each, index) => isSameCode(each, step?.startTree) || stalls.findIndex((other) => isSameCode(other, each)) < index,
  );
  if (step && (fruitless.length >= MOST_FRUITLESS_TURNS || stalls.length >= MOST_TURNS)) {
    openTakeover(draft, [step], `${step.title} is still open after ${stalls.length} turns. What now?`, []);
  }
}
