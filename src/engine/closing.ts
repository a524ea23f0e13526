import { describeFailure, holdForDrift, holdForRisk, passed } from './checks.ts';
import type { CommandOf } from './commands.ts';
import type { Draft } from './draft.ts';
import { Refusal } from './errors.ts';
import type { TreeId } from './evidence.ts';
import { lastWriter, retry } from './flow.ts';
import { openGate, WEAKENED } from './gates.ts';
import type { Argv } from './manifest.ts';
import { isReview } from './reduce-step.ts';
import type { Run, Step } from './run.ts';
import { commandsOf, expectsRed, isClosing, proofOf, stepOf, writes } from './steps.ts';
import { listSome } from './text.ts';

/** A run completes only on fresh proof, and only after a person has seen any change to what the proofs rest on. */
export function close(draft: Draft, { closing }: CommandOf<'close'>): void {
  if (!isClosing(draft.run)) throw new Refusal('The run moved on while it was being closed.');
  if (closing.risky.length > 0) {
    holdForRisk(draft, [], closing.risky);
    return;
  }
  const { tree, proofs, outputs, drift, rerunOn } = closing;
  if (tree !== draft.run.tree) draft.emit({ type: 'tree-seen', tree });
  // Only what a proof wrote both times is its own output. Anything else changed behind its back.
  const unexplained = outputs.filter((path) => !draft.run.proofOutputs.includes(path));
  if (proofs.length > 0) draft.emit({ type: 'proofs-ran', proofs, outputs: [] });
  const failure = proofs.find((proof) => !passed(proof));
  if (failure) {
    const step = stepOf(draft.run, failure.step);
    retry(draft, step, `${step.title} was proven earlier, but now ${describeFailure(failure)}`, true);
    return;
  }
  for (const step of closing.rerun)
    draft.emit({ type: 'step-checked', step, tree: unexplained.length > 0 ? rerunOn : tree });
  if (drift) {
    holdForDrift(draft, drift.own.length > 0 ? lastWriter(draft.run) : undefined, drift, true);
    return;
  }
  const weakened = [...new Set([...closing.weakened.map(({ path }) => path), ...draft.run.weakenedEarlier])];
  const concerns: [string, string[]][] = [
    [WEAKENED, weakened],
    ['Changed after the reviews', closing.changedSinceReview],
    ['Changed while the proofs ran', unexplained],
  ];
  const raised = concerns.filter(([, paths]) => paths.length > 0);
  if (raised.length === 0 || draft.run.acceptedTree === tree) {
    draft.emit({ type: 'ended', how: 'completed', tree });
    return;
  }
  openGate(draft, {
    kind: 'closing',
    question:
      weakened.length > 0
        ? 'The proofs pass, but what they rest on changed. Accept that?'
        : 'Files changed after the evidence was taken. Accept that?',
    steps: [],
    details: raised.map(([what, paths]) => `${what}: ${listSome(paths)}`),
    paths: [...new Set(raised.flatMap(([, paths]) => paths))],
    tree,
  });
}

export function staleProofs(run: Run, tree: TreeId): Step[] {
  if (run.acceptedTree === tree) return [];
  return run.steps.filter(
    (step) =>
      (step.outcome === 'proven' || step.outcome === 'claimed') &&
      step.tree !== tree &&
      repeatable(run, step).length > 0,
  );
}

/** The commands of a step that must still pass at the end. */
export function repeatable(run: Run, step: Step): Argv[] {
  if (expectsRed(step)) return [];
  return step.action === 'policy' ? commandsOf(run, step) : proofOf(run, step);
}

/** The reviews that speak for the finished work, as opposed to a plan or one task. */
export function finalReviews(run: Run): Step[] {
  const lastWrite = run.steps.findLastIndex((step) => writes(step) && step.outcome !== 'omitted');
  if (lastWrite < 0) return [];
  return run.steps
    .slice(lastWrite + 1)
    .filter((step) => isReview(step) && !step.task && step.result !== undefined && step.phase === 'ended');
}
