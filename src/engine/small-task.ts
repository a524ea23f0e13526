import type { StepSpec } from './pipeline.ts';
import type { Run } from './run.ts';
import { writes } from './steps.ts';
import { listSome } from './text.ts';

/**
 * The reason to skip the run's `not-small` steps, if a report gave one. Only steps before the plan and before any
 * writing count, so that a builder cannot have its own reviews skipped.
 */
export function whySmall(run: Run): string | undefined {
  if (run.manifest?.value?.risk === 'high') return undefined;
  const end = run.steps.findIndex((step) => step.report === 'plan' || writes(step));
  return run.steps.slice(0, end < 0 ? undefined : end).find(({ result }) => result?.smallTask)?.result?.smallTask;
}

/** The line that tells a person at a gate which steps are left out, and why. */
export function skippedAsSmall(run: Run): string[] {
  const reason = whySmall(run);
  const isSkippable = ({ when }: StepSpec): boolean => when?.includes('not-small') === true;
  const skipped = [
    ...run.steps.filter(
      (step) => !step.task && isSkippable(step) && (step.outcome === 'omitted' || (reason && step.phase === 'queued')),
    ),
    ...(reason ? run.taskSteps.filter(isSkippable) : []),
  ];
  if (skipped.length === 0) return [];
  const titles = listSome(
    skipped.map(({ title }) => title),
    12,
  );
  return [`Skipped because the task is small and clear: ${titles}.${reason ? ` ${reason}` : ''}`];
}
