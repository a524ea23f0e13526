import { holdForDrift, holdForRisk, recordComparison } from './checks.ts';
import type { Closing, CommandOf } from './commands.ts';
import { describeDoubts, openDoubts } from './doubts.ts';
import type { Draft } from './draft.ts';
import { Refusal } from './errors.ts';
import { lastWriter, retry } from './flow.ts';
import { aboutDoubts, openGate } from './gates.ts';
import { describeFailure, isAcceptable, staleCommands, staleProofs } from './proofs.ts';
import { isReview } from './reduce-step.ts';
import type { Run, Step } from './run.ts';
import { isClosing, stepOf, writes } from './steps.ts';
import { listSome } from './text.ts';
import { isSameCode } from './tree-id.ts';

/** A run completes only when its checks have passed on the final files, and a person has seen any doubt about them. */
export function close(draft: Draft, { closing }: CommandOf<'close'>): void {
  if (!isClosing(draft.run)) throw new Refusal('The run changed during its final checks. Try again.');
  if (closing.risky.length > 0) {
    holdForRisk(draft, [], closing.risky);
    return;
  }
  const { tree, proofs, outputs, drift, rerunOn, comparison } = closing;
  const stale = staleProofs(draft.run, rerunOn);
  if (tree !== draft.run.tree) draft.emit({ type: 'tree-seen', tree });
  // A file counts as a proof's output only if an earlier run of the proofs wrote it too. Any other change made while
  // they ran is put to the person.
  const unexplained = outputs.filter((path) => !draft.run.proofOutputs.includes(path));
  if (proofs.length > 0) draft.emit({ type: 'proofs-ran', proofs, outputs: [] });
  const failure = proofs.find((proof) => !isAcceptable(draft.run, proof));
  if (failure) {
    const step = stepOf(draft.run, failure.step);
    retry(draft, step, `${step.title} was proven earlier, but now ${describeFailure(failure)}`, true);
    return;
  }
  const isFresh = staleCommands(draft.run, rerunOn).length === 0;
  for (const { id } of isFresh ? stale : [])
    draft.emit({ type: 'step-checked', step: id, tree: unexplained.length > 0 ? rerunOn : tree });
  if (drift) holdForDrift(draft, drift.own.length > 0 ? lastWriter(draft.run) : undefined, drift, true);
  // If the proofs are stale again, as when the checks were edited meanwhile, the run stays open and is closed later.
  else if (isFresh && comparison) {
    recordComparison(draft, comparison);
    finishOrAsk(draft, closing, unexplained);
  }
}

function finishOrAsk(draft: Draft, { tree, changedSinceReview }: Closing, unexplained: string[]): void {
  const doubts = openDoubts(draft.run);
  const changes: [string, string[]][] = [
    ['Changed after the reviews', changedSinceReview],
    ['Changed while the proofs ran', unexplained],
  ];
  const raised = isSameCode(draft.run.acceptedTree, tree) ? [] : changes.filter(([, paths]) => paths.length > 0);
  if (raised.length + doubts.length === 0) {
    draft.emit({ type: 'ended', how: 'completed', tree });
    return;
  }
  const about = aboutDoubts(doubts);
  openGate(draft, {
    kind: 'closing',
    question:
      doubts.length > 0
        ? 'The checks pass, but may not show that the work is right. Accept it anyway?'
        : 'Files changed after they were checked or reviewed. Accept that?',
    steps: [],
    doubts: about.doubts,
    details: [...describeDoubts(draft.run, doubts), ...raised.map(([what, paths]) => `${what}: ${listSome(paths)}`)],
    paths: [...new Set([...about.paths, ...raised.flatMap(([, paths]) => paths)])],
    tree,
  });
}

/** The reviews of the finished work, as opposed to those of a plan or of one task. */
export function finalReviews(run: Run): Step[] {
  const lastWrite = run.steps.findLastIndex((step) => writes(step) && step.outcome !== 'omitted');
  if (lastWrite < 0) return [];
  return run.steps
    .slice(lastWrite + 1)
    .filter((step) => isReview(step) && !step.task && step.result !== undefined && step.phase === 'ended');
}
