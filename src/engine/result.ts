import { formatCommand } from './argv.ts';
import { type Doubt, doubtsAbout, doubtsOf } from './doubts.ts';
import type { Comparison, TestTally, TreeId } from './evidence.ts';
import { lateInstructions } from './instructions.ts';
import { sameCommand } from './manifest.ts';
import { hasOnlyOldFailures, isOfTask, passed, repeatable, vouchingCommands, vouchingSteps } from './proofs.ts';
import { objectionsIn } from './reports.ts';
import type { ProofRecord, Run, Step } from './run.ts';
import { isStale, lampOf, type Status, shownSteps, statusOf } from './status.ts';
import { allCommands, expectsRed, writes } from './steps.ts';
import { clip, listSome, oneLine, plural } from './text.ts';
import { isSameCode } from './tree-id.ts';

export interface RunResult {
  /** `stale`: it finished, and the files have changed since. */
  verdict: 'open' | 'done' | 'stale' | 'failed' | 'abandoned';
  lamp: string;
  steps: StepResult[];
  /** Absent where no check gives results for each test. */
  tests?: TestSummary;
  doubts: Doubt[];
  /** Limits on what the evidence shows, as sentences. None of them needs a decision. */
  remarks: string[];
}

export interface StepResult {
  step: Step;
  status: Status;
  /** The files have changed since it was proven. */
  stale: boolean;
  detail?: string;
  /** Each command of the step, with its own result. */
  proofs: ProofRecord[];
}

export interface TestSummary {
  passed: number;
  failed: number;
  skipped: number;
  /** The tests have not run on the files as they are now, so the counts are from earlier ones. */
  stale: boolean;
  /** False until the checks have passed and the tests are compared with the start. `fixed` and `gone` wait for that. */
  compared: boolean;
  /** Tests that fail on the old source and pass on the new. */
  fixed: string[];
  /** Tests that did not fail at the start, and now fail in their current or their approved version. */
  broken: string[];
  gone: string[];
  alreadyFailing: string[];
  flaky: string[];
}

/** What the evidence says about the files at `tree`. The sidebar, `show`, the receipt and the exit code all read this. */
export function resultOf(run: Run, tree: TreeId): RunResult {
  const steps = shownSteps(run).map(
    (step): StepResult => ({
      step,
      status: statusOf(run, step),
      stale: isStale(run, step, tree),
      detail: detailOf(run, step),
      proofs: (step.phase === 'ended' && step.proofs) || run.proofs.filter((proof) => proof.step === step.id),
    }),
  );
  const results = resultsFor(run, tree);
  return {
    verdict: verdictOf(run, steps, tree),
    lamp: lampOf(run, tree),
    steps,
    tests: testsOf(run, tree, results),
    doubts: doubtsOf(run),
    remarks: remarksOn(run, results),
  };
}

/** Such as `412 pass · 2 fixed · 0 gone · 1 already failing`. */
export function describeTests(tests: TestSummary): string[] {
  const some = (count: number, word: string): string[] => (count > 0 ? [`${count} ${word}`] : []);
  return [
    `${tests.passed} pass${tests.stale ? ' on earlier files' : ''}`,
    ...(tests.compared ? [`${tests.fixed.length} fixed`, `${tests.gone.length} gone`] : []),
    ...some(tests.broken.length, 'broken'),
    ...some(tests.broken.length > 0 ? 0 : tests.failed - tests.alreadyFailing.length, 'fail'),
    ...some(tests.skipped, 'skipped'),
    ...some(tests.flaky.length, 'flaky'),
    ...some(tests.alreadyFailing.length, 'already failing'),
  ];
}

function verdictOf(run: Run, steps: StepResult[], tree: TreeId): RunResult['verdict'] {
  if (run.ended !== 'completed') return run.ended ?? 'open';
  if (steps.some(({ status }) => status === 'failed')) return 'failed';
  // Changes accepted at the closing gate make a step with no command (promotion) stale, but not the whole run.
  const hasChanged = !isSameCode(run.finishedTree, tree);
  return steps.some(({ step, stale }) => stale && (hasChanged || repeatable(run, step).length > 0)) ? 'stale' : 'done';
}

/** Each command's result on the files at `tree`, or its latest result if it has not run on them. */
function resultsFor(run: Run, tree: TreeId): ProofRecord[] {
  const newestFirst = [
    ...run.proofs.filter((proof) => !proof.isRewound || isAbout(run, proof, tree)),
    ...run.steps.flatMap(({ phase, proofs }) => (phase === 'ended' && proofs) || []).reverse(),
    ...(run.startResults ?? []),
  ];
  const byCommand = new Map<string, ProofRecord>();
  for (const proof of newestFirst) {
    const key = JSON.stringify(proof.argv);
    const newer = byCommand.get(key);
    if (!newer || (!isAbout(run, newer, tree) && isAbout(run, proof, tree))) byCommand.set(key, proof);
  }
  return allCommands(run).flatMap((argv) => byCommand.get(JSON.stringify(argv)) ?? []);
}

/** A check that writes files changes the tree that it ran on, so its result also holds for the tree that it left. */
function isAbout({ comparison, ended, finishedTree }: Run, proof: ProofRecord, tree: TreeId): boolean {
  return (
    isSameCode(proof.tree, tree) ||
    (isSameCode(proof.tree, comparison?.provenOn) && isSameCode(comparison?.tree, tree)) ||
    (ended === 'completed' && isSameCode(finishedTree, tree))
  );
}

/** The run's comparison of tests, if it was made from these results. */
function comparisonOf({ comparison }: Run, results: ProofRecord[]): Comparison | undefined {
  return results.some(({ tree }) => isSameCode(tree, comparison?.provenOn)) ? comparison : undefined;
}

export function testsOf(run: Run, tree: TreeId, results = resultsFor(run, tree)): TestSummary | undefined {
  // A task's own proof runs some of the tests that the project's checks run, which must not count twice.
  const whole = results.filter((proof) => proof.tests && !isOfTask(run, proof));
  const counted = whole.length > 0 ? whole : results.filter(({ tests }) => tests);
  const tallies = counted.flatMap(({ tests }) => tests ?? []);
  const stale = counted.some((proof) => !isAbout(run, proof, tree));
  const comparison = stale ? undefined : comparisonOf(run, results);
  if (tallies.length === 0 && !comparison?.gone.length) return undefined;
  const sum = (key: 'passed' | 'failed' | 'skipped'): number => tallies.reduce((total, each) => total + each[key], 0);
  const names = (pick: (tally: TestTally) => string[], more: string[] = []): string[] => [
    ...new Set([...tallies.flatMap(pick), ...more]),
  ];
  const isRed = run.steps.some((step) => expectsRed(step) && run.proofs.some((proof) => proof.step === step.id));
  return {
    passed: sum('passed'),
    failed: sum('failed'),
    skipped: sum('skipped'),
    stale,
    compared: comparison !== undefined,
    fixed: comparison?.fixed ?? [],
    broken: names(({ failing }) => (isRed ? [] : failing), comparison?.broken),
    gone: comparison?.gone ?? [],
    alreadyFailing: names(({ alreadyFailing }) => alreadyFailing),
    flaky: flakyTests(run),
  };
}

function flakyTests({ flaky, comparison }: Run): string[] {
  return [...new Set([...flaky, ...(comparison?.flaky ?? [])])];
}

function remarksOn(run: Run, results: ProofRecord[]): string[] {
  const flaky = flakyTests(run);
  const comparison = comparisonOf(run, results);
  const vouching = run.steps.every(({ phase }) => phase === 'ended') ? vouchingCommands(run) : [];
  const hasTests = results.some(({ tests }) => tests);
  const exitCodeOnly = results.flatMap(({ argv, tests, unreadable }) => {
    if (unreadable) return `Exit code only for \`${formatCommand(argv)}\`. ${unreadable}`;
    const isVouching = vouching.some((each) => sameCommand(each, argv));
    return tests || hasTests || !isVouching
      ? []
      : `Exit code only: \`${formatCommand(argv)}\` gives no result for each test.`;
  });
  return [
    ...lateInstructions(run).map(
      ({ text }) =>
        `This instruction came after the last step was handed in, so no worker acted on it: "${clip(oneLine(text), 100)}"`,
    ),
    ...(comparison && isUntested(run) ? ['The checks passed before this change too, and nothing tests it.'] : []),
    ...(comparison?.unknown ? [`Could not tell which tests the change fixes: ${comparison.unknown}.`] : []),
    ...(flaky.length > 0 ? [`Flaky, failing and passing on the same files: ${listSome(flaky)}`] : []),
    ...(comparison ? lostAssertions(run) : []),
    ...exitCodeOnly.slice(0, 3),
  ];
}

/**
 * Lists removed assertions that would still pass, which need no gate. If there is a doubt, its gate lists them instead.
 */
export function lostAssertions({ comparison }: Run): string[] {
  if (!comparison?.removedLines || comparison.doubted.length > 0) return [];
  return ['These assertions were changed or removed, though they still hold.', ...comparison.removedLines];
}

function isUntested(run: Run): boolean {
  const { comparison } = run;
  return !!comparison?.passedBefore && vouchingSteps(run).some(({ tree }) => isSameCode(tree, comparison.tree));
}

function detailOf(run: Run, step: Step): string | undefined {
  const objections = objectionsIn(step.result).length;
  if (step.phase === 'ended' && step.action === 'promote' && step.outcome !== 'proven') return 'not eligible';
  if (objections > 0) return plural(objections, 'objection');
  if (step.phase !== 'ended') {
    const round = step.failures > 0 ? step.failures : step.returns;
    return round > 0 ? `round ${Math.min(round + 1, step.rounds)}/${step.rounds}` : undefined;
  }
  const findings = step.result?.findings;
  if (findings?.length) return plural(findings.length, 'finding');
  if (step.result?.criteria) return 'all met';
  if (findings) return 'no findings';
  return step.outcome === 'proven' || step.outcome === 'approved' ? proofDetail(run, step) : undefined;
}

function proofDetail(run: Run, step: Step): string | undefined {
  if (expectsRed(step)) return step.outcome === 'proven' ? 'red' : undefined;
  const [doubt] = doubtsAbout(run, step);
  if (doubt) return doubt.label;
  const proofs = step.proofs ?? [];
  if (step.action !== 'preflight' && proofs.some(hasOnlyOldFailures)) return 'no new failures';
  if (step.outcome === 'proven' && step.commit && !step.commitId) return 'no commit made';
  return writes(step) && proofs.some(passed) && isUntested(run) ? 'change untested' : undefined;
}
