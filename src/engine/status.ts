import type { Run, Step } from './run.ts';
import { holdingGate, isOpen } from './steps.ts';
import { oneLine } from './text.ts';

export type Status =
  'queued' | 'active' | 'checking' | 'waiting' | 'proven' | 'claimed' | 'approved' | 'skipped' | 'failed';

export function shownSteps(run: Run): Step[] {
  return run.steps.filter(({ outcome }) => outcome !== 'omitted');
}

export function statusOf(run: Run, step: Step): Status {
  if (step.phase === 'ended')
    return step.outcome === undefined || step.outcome === 'omitted' ? 'skipped' : step.outcome;
  if (step.phase === 'queued') return 'queued';
  const gate = holdingGate(run, step);
  if (step.phase === 'rejected' || gate?.kind === 'takeover') return 'failed';
  if (gate) return 'waiting';
  return step.phase === 'checking' ? 'checking' : 'active';
}

export function lampOf(run: Run): string {
  const steps = shownSteps(run);
  const step = steps.find(isOpen) ?? steps.find(({ phase }) => phase === 'queued');
  if (run.ended === 'abandoned') return `Abandoned: ${oneLine(run.title)}`;
  if (!step) return `${run.ended ? 'Done' : 'Closing'}: ${tally(run, steps)}`;
  const word = statusOf(run, step) === 'waiting' ? 'waiting' : 'active';
  const condition = step.condition ? ` — condition: ${step.condition}` : '';
  return oneLine(`Step ${steps.indexOf(step) + 1}/${steps.length} ${word}: ${step.title}${condition}`);
}

function tally(run: Run, steps: Step[]): string {
  const counts = new Map<Status, number>();
  for (const status of steps.map((step) => statusOf(run, step))) counts.set(status, (counts.get(status) ?? 0) + 1);
  return [...counts].map(([status, count]) => `${count} ${status}`).join(', ');
}
