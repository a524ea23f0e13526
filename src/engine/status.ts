import { doubtsAbout } from './doubts.ts';
import type { TreeId } from './evidence.ts';
import { hasOnlyOldFailures, hasRunAll, isProofCurrent, repeatable } from './proofs.ts';
import type { Run, Step } from './run.ts';
import { expectsRed, hasFailed, holdingGate, isOpen } from './steps.ts';
import { oneLine } from './text.ts';
import { isSameCode } from './tree-id.ts';

export type Status =
  'queued' | 'active' | 'checking' | 'waiting' | 'proven' | 'claimed' | 'approved' | 'skipped' | 'failed';

export function shownSteps(run: Run): Step[] {
  return run.steps.filter(({ outcome }) => outcome !== 'omitted');
}

export function statusOf(run: Run, step: Step): Status {
  if (step.phase === 'ended') return endingOf(run, step);
  if (step.phase === 'queued') return 'queued';
  const gate = holdingGate(run, step);
  if (step.phase === 'rejected' || gate?.kind === 'takeover' || hasFailed(step)) return 'failed';
  if (gate) return 'waiting';
  return step.phase === 'checking' ? 'checking' : 'active';
}

/** True if the step's commands passed, but not on the files at `tree`. */
export function isStale(run: Run, step: Step, tree: TreeId): boolean {
  if (expectsRed(step) || step.action === 'preflight') return false;
  if (repeatable(run, step).length === 0) return step.outcome === 'proven' && !isSameCode(step.tree, tree);
  if (step.outcome !== 'proven' && step.outcome !== 'approved') return false;
  // A check that writes files changes the tree that it ran on, so the tree on which the run ended counts as proven too.
  const isFinal = run.ended === 'completed' && isSameCode(run.finishedTree, tree) && hasRunAll(run, step);
  return !isFinal && !isProofCurrent(run, step, tree);
}

/** With `tree`, steps that were proven on other files count as stale. */
export function lampOf(run: Run, tree?: TreeId): string {
  const steps = shownSteps(run);
  const step = steps.find(isOpen) ?? steps.find(({ phase }) => phase === 'queued');
  if (run.ended === 'abandoned') return `Abandoned: ${oneLine(run.title)}`;
  if (!step) return `${run.ended ? 'Done' : 'Closing'}: ${tally(run, steps, tree)}`;
  const word = statusOf(run, step) === 'waiting' ? 'waiting' : 'active';
  const condition = step.condition ? ` — condition: ${step.condition}` : '';
  return oneLine(`Step ${steps.indexOf(step) + 1}/${steps.length} ${word}: ${step.title}${condition}`);
}

/** An ended step's status. A proven step shows as claimed while a doubt about its commands is not accepted. */
function endingOf(run: Run, step: Step): Status {
  if (step.outcome === undefined || step.outcome === 'omitted') return 'skipped';
  if (step.outcome !== 'proven' || repeatable(run, step).length === 0) return step.outcome;
  const doubts = doubtsAbout(run, step);
  if (doubts.some(({ accepted }) => !accepted)) return 'claimed';
  // A person can agree that a test had to change, but cannot make tests pass that failed or never ran.
  const hasNotPassed = doubts.some(({ kind }) => ['no-tests', 'hidden-failures', 'cut-short'].includes(kind));
  return hasNotPassed || step.proofs?.some(hasOnlyOldFailures) ? 'approved' : 'proven';
}

function tally(run: Run, steps: Step[], tree: TreeId | undefined): string {
  const counts = new Map<string, number>();
  for (const step of steps) {
    const word = tree !== undefined && isStale(run, step, tree) ? 'stale' : statusOf(run, step);
    counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  return [...counts].map(([word, count]) => `${count} ${word}`).join(', ');
}
