import type { Check, CommandOf, Drift } from './commands.ts';
import type { Draft } from './draft.ts';
import { Refusal } from './errors.ts';
import type { CommandResult, Comparison } from './evidence.ts';
import { conclude, lastWriter, retry, returnTarget } from './flow.ts';
import { openGate, openTakeover } from './gates.ts';
import { type Argv, sameCommand } from './manifest.ts';
import { promotionObjections } from './promotion.ts';
import { describeFailure, hasOnlyOldFailures, isAcceptable, passed } from './proofs.ts';
import { isReview } from './reduce-step.ts';
import { objectionsIn } from './reports.ts';
import { type Outcome, type Run, STEPLAMP, type Step } from './run.ts';
import { expectsRed, holdingGate, isTriedFirst, proofOf, stepOf, writes } from './steps.ts';
import { listSome } from './text.ts';
import { isSameCode } from './tree-id.ts';

type Ran = Extract<Check, { kind: 'ran' }>;

const UNTOUCHED =
  'No file has changed, so the passing checks show nothing. Do the work, or call step_done if none is needed.';

const IF_UNRELATED =
  'No test fails that passed before. If these are part of the task, make them pass. If they are unrelated, hand in again without changing anything: the person then decides, and no round is spent.';

const FLAKY = 'These are flaky: they have also passed on these very files. No round is spent.';

export function recordComparison(draft: Draft, comparison: Comparison): void {
  if (JSON.stringify(comparison) !== JSON.stringify(draft.run.comparison))
    draft.emit({ type: 'tests-compared', comparison });
}

export function recordCheck(draft: Draft, { step: id, attempt, check, spendsRound }: CommandOf<'record-check'>): void {
  const step = stepOf(draft.run, id);
  if (step.phase !== 'checking' || step.attempt !== attempt || holdingGate(draft.run, step)) {
    throw new Refusal(
      `The step ${step.title} was restarted or put on hold while its checks ran, so their result was dropped.`,
    );
  }
  switch (check.kind) {
    case 'drift':
      holdForDrift(draft, step, check, spendsRound);
      return;
    case 'obstacle':
      openTakeover(draft, [step], `${step.title} could not be checked. What now?`, check.details);
      return;
    case 'foreign-hunks':
      openGate(draft, {
        kind: 'commit',
        question: 'These files have changes that this step may not have made. Commit them too?',
        steps: [id],
        paths: check.paths,
      });
      return;
    case 'risky':
      holdForRisk(draft, [id], check.commands);
      return;
    case 'ran':
      applyResults(draft, step, check, spendsRound);
  }
}

/** Handles out-of-scope changes. The worker is told to undo those that it is known to have made; others open a gate. */
export function holdForDrift(draft: Draft, step: Step | undefined, drift: Drift, spendsRound: boolean): void {
  const writer = step && writes(step) && step.worker !== STEPLAMP ? step : undefined;
  if (writer && drift.own.length > 0) {
    const remedy = 'Call undo_writes to take them back, or widen_scope to ask for them.';
    retry(draft, writer, `You wrote outside the scope: ${listSome(drift.own)}. ${remedy}`, spendsRound);
    return;
  }
  openGate(draft, {
    kind: 'drift',
    question: 'Files outside the scope have changed. Keep them?',
    steps: step ? [step.id] : [],
    paths: [...drift.own, ...drift.unattributed],
    details: drift.hint ? [drift.hint] : [],
  });
}

export function holdForRisk(draft: Draft, steps: string[], commands: Argv[]): void {
  openGate(draft, {
    kind: 'risk',
    question: 'This proof now runs something that the judge considers risky. Run it anyway?',
    steps,
    commands,
  });
}

function applyResults(draft: Draft, step: Step, check: Ran, spendsRound: boolean): void {
  const { proofs, outputs, tree, policy, commitId, comparison, releaseTree } = check;
  if (proofs.length > 0) draft.emit({ type: 'proofs-ran', proofs, outputs });
  draft.emit({ type: 'step-checked', step: step.id, tree, policy, commitId, releaseTree });
  if (comparison) recordComparison(draft, comparison);
  if (step.action === 'promote') {
    const isEligible = [...promotionObjections(draft.run, tree), ...(check.objections ?? [])].length === 0;
    if (isEligible) draft.emit({ type: 'promoted', tree });
    conclude(draft, step, isEligible ? 'proven' : 'skipped');
    return;
  }
  const failure = failureOf(draft.run, step, check);
  if (!failure) {
    if (expectsRed(step)) draft.emit({ type: 'tests-pinned', tree });
    conclude(draft, step, outcomeOf(draft.run, step, check));
    return;
  }
  const old = proofs.filter(hasOnlyOldFailures);
  const isOnlyOld = !failureOf(draft.run, step, { ...check, proofs: proofs.filter((proof) => !old.includes(proof)) });
  const hasWorked = !writes(step) || !isSameCode(tree, step.startTree);
  if (isOnlyFlaky(proofs)) fail(draft, step, `${failure}\n${FLAKY}`, false);
  else if (!isOnlyOld || !hasWorked || expectsRed(step)) fail(draft, step, failure, spendsRound);
  else if (callsThemUnrelated(step, check)) askAboutOldFailures(draft, step, old);
  else fail(draft, step, `${failure}\n${IF_UNRELATED}`, spendsRound);
}

function isOnlyFlaky(proofs: CommandResult[]): boolean {
  const failed = proofs.filter((proof) => !passed(proof) && !hasOnlyOldFailures(proof));
  const isFlaky = ({ tests }: CommandResult): boolean =>
    !!tests?.newFailures && tests.failing.every((id) => tests.flaky?.includes(id));
  return failed.length > 0 && failed.every(isFlaky);
}

/**
 * Whether the worker regards the old failures as unrelated to its task: it is read-only, it reported a concern, or it
 * was told of them and handed in unchanged files.
 */
function callsThemUnrelated(step: Step, { tree }: Ran): boolean {
  const wasTold = step.proofs?.some((proof) => hasOnlyOldFailures(proof) && isSameCode(proof.tree, tree));
  return !writes(step) || !!wasTold || (step.result !== undefined && step.result.status !== 'CLEAN');
}

function askAboutOldFailures(draft: Draft, step: Step, proofs: CommandResult[]): void {
  const names = proofs.flatMap(({ tests }) => tests?.alreadyFailing ?? []);
  if (step.failures > 0) draft.emit({ type: 'rounds-renewed', step: step.id });
  openGate(draft, {
    kind: 'old-failures',
    question: 'The only failing tests also failed before the work began. Accept "no new failures"?',
    steps: [step.id],
    details: [`Already failing: ${listSome(names, 20)}`, ...(step.result ? [step.result.summary] : [])],
  });
}

function failureOf(run: Run, step: Step, check: Ran): string | undefined {
  const broken = (check.policy ?? []).filter(({ outcome }) => outcome === 'fail');
  const objections = isReview(step) ? objectionsIn(step.result) : [];
  const faults = [
    ...broken.map(({ name, details }) => `The check ${name} failed: ${listSome(details)}`),
    ...(objections.length > 0 ? [`${step.title} found:\n- ${objections.join('\n- ')}`] : []),
    ...(check.failure ? [check.failure] : []),
    ...proofFaults(run, step, check.proofs),
  ];
  return faults.join('\n') || (isUntouched(run, step, check) ? UNTOUCHED : undefined);
}

/** True if the worker changed nothing and never claimed to be done, and the proof would have passed anyway. */
function isUntouched(run: Run, step: Step, { tree }: Ran): boolean {
  if (!step.isUnclaimed || step.proofFirst || !writes(step) || !isSameCode(tree, step.startTree)) return false;
  const passedBefore = run.steps.flatMap((other) => (other.outcome === 'proven' ? proofOf(run, other) : []));
  return (
    step.proof === 'checks' || proofOf(run, step).every((argv) => passedBefore.some((each) => sameCommand(each, argv)))
  );
}

function proofFaults(run: Run, step: Step, proofs: CommandResult[]): string[] {
  if (!expectsRed(step)) return proofs.filter((proof) => !isAcceptable(run, proof)).map(describeFailure);
  const unusable = proofs.filter(({ outcome }) => outcome === 'timeout' || outcome === 'not-run');
  if (proofs.length === 0 || turnedRed(run, proofs)) return [];
  if (unusable.length > 0) return unusable.map((proof) => `That is not red. ${describeFailure(proof)}`);
  // If the only failures were there from the start, no new test was seen to fail, and the step ends as claimed.
  return proofs.every(passed) ? ['The checks still pass. The new tests must fail until the work is done.'] : [];
}

function outcomeOf(run: Run, step: Step, { proofs, policy }: Ran): Outcome {
  if (expectsRed(step)) return turnedRed(run, proofs) ? 'proven' : 'claimed';
  if (!proofs.every(passed)) return 'approved';
  const commands = proofOf(run, step);
  const hasRun = (argv: Argv): boolean => proofs.some((proof) => sameCommand(proof.argv, argv));
  return (policy !== undefined || commands.length > 0) && commands.every(hasRun) ? 'proven' : 'claimed';
}

/** True if a check that passed at the start now fails, or a test fails that did not fail then. */
function turnedRed({ startResults = [] }: Run, proofs: CommandResult[]): boolean {
  return proofs.some(({ argv, outcome, tests }) => {
    const before = startResults.find((each) => sameCommand(each.argv, argv));
    return outcome === 'failed' && !!before && (passed(before) || (!!before.tests && !!tests?.newFailures));
  });
}

function fail(draft: Draft, step: Step, feedback: string, spendsRound: boolean): void {
  const target = returnTarget(draft.run, step);
  if (target && target.id !== step.id) draft.emit({ type: 'step-rejected', step: step.id, feedback });
  // There is no builder to send the findings to, so the review just ends as failed.
  else if (isReview(step) && !lastWriter(draft.run)) conclude(draft, step, 'failed');
  else if (step.worker === STEPLAMP || isReview(step))
    openTakeover(draft, [step], `${step.title} failed. What now?`, [feedback]);
  else retry(draft, step, feedback, spendsRound && !isTriedFirst(draft.run, step));
}
