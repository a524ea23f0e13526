import { quoted } from '../../agents/claude/brief.ts';
import { formatCommand } from '../../engine/argv.ts';
import { vouchingCommands } from '../../engine/proofs.ts';
import { isReview } from '../../engine/reduce-step.ts';
import { lostAssertions } from '../../engine/result.ts';
import type { Run, Step } from '../../engine/run.ts';
import { failuresAtStart } from '../../engine/start.ts';
import { writes } from '../../engine/steps.ts';
import { oneLine } from '../../engine/text.ts';
import { isSameCode } from '../../engine/tree-id.ts';
import { describeRange, savedLines, summariseLines, unnoticedIn } from '../checks/saved-lines.ts';
import type { RunHandle } from './run-handle.ts';

const MOST_NAMES = 30;

/**
 * The results on the old code, so that a reviewer need not check it out. They are measured while the review goes on,
 * so a later call may return more.
 */
export function reviewEvidence(handle: RunHandle, step: Step): string[] {
  const { run } = handle;
  const isAboutCode = isReview(step) || step.report === 'decision';
  if (!isAboutCode || !run.steps.some((each) => writes(each) && each.attempt > 0)) return [];
  const lines = savedLines(handle, run.tree);
  const unnoticed = unnoticedIn(lines).map(describeRange);
  const lost = isSameCode(run.comparison?.tree, run.tree) ? lostAssertions(run) : [];
  return [
    oldResults(run),
    fixedTests(run),
    lost.length > 0 && listed(lost),
    lines?.isFinal &&
      lines.hunks.length > 0 &&
      `${summariseLines(lines)}${unnoticed.length > 0 ? ` No test notices these, so read them closely:\n${listed(unnoticed)}` : ''}`,
  ].flatMap((paragraph) => paragraph || []);
}

function oldResults(run: Run): string | undefined {
  const results = (run.startResults ?? []).map(({ argv, outcome, tests }) => {
    const counts = tests ? ` (${tests.passed} passed, ${tests.failed} failed, ${tests.skipped} skipped)` : '';
    return `${formatCommand(argv)}: ${outcome === 'not-run' ? 'could not run' : outcome}${counts}`;
  });
  if (results.length === 0 || vouchingCommands(run).length === 0) return undefined;
  const failing = failuresAtStart(run);
  const named = failing.length > 0 ? `\nAlready failing then:\n${listed(failing)}` : '';
  return `steplamp ran the checks on the old code, so you need not stash or check it out:\n${listed(results)}${named}`;
}

function fixedTests({ comparison, tree }: Run): string | undefined {
  if (!comparison || !isSameCode(comparison.tree, tree)) return undefined;
  const { fixed, unknown, passedBefore } = comparison;
  if (fixed.length > 0) return `These tests fail on the old code and pass now:\n${listed(fixed)}`;
  if (unknown) return `Could not tell whether any test fails on the old code: ${oneLine(unknown)}.`;
  return passedBefore ? 'Every check passes on the old code too, so none shows this change.' : undefined;
}

function listed(items: string[]): string {
  const rest = items.length > MOST_NAMES ? [`and ${items.length - MOST_NAMES} more`] : [];
  return quoted([...items.slice(0, MOST_NAMES).map(oneLine), ...rest].join('\n'));
}
