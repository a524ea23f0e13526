import { formatDollars, isOverBudget, parseDollars } from './cost.ts';
import type { Draft } from './draft.ts';
import { Refusal } from './errors.ts';
import { openGate, withdrawGates } from './gates.ts';
import type { Keyword } from './keywords.ts';
import { workableSteps } from './steps.ts';

// The budget gate blocks no step: a model reply that is already paid for may still write files and hand in, and checks
// still run. The runtime enforces the budget, by stopping each worker before its next request.

/** Keeps a gate open for as long as the budget is spent and a worker has more to do. */
export function watchBudget(draft: Draft): void {
  const { run } = draft;
  const isDue = isOverBudget(run) && workableSteps(run).length > 0;
  if (!isDue) withdrawGates(draft, ({ kind }) => kind === 'budget');
  else if (!run.gates.some(({ kind }) => kind === 'budget')) {
    const { budgetUsd = 0, budgetStepUsd = budgetUsd } = run;
    openGate(draft, {
      kind: 'budget',
      question: `The budget of ${formatDollars(budgetUsd)} is spent. Allow ${formatDollars(budgetStepUsd)} more?`,
      steps: [],
      details: ['Every worker stops before its next request. REVISE sets another total, such as: REVISE 20'],
    });
  }
}

/** APPROVE allows the original budget once more. REVISE sets the total to the amount in its note. */
export function decideBudget(draft: Draft, keyword: Keyword, note: string): void {
  const { cost, budgetUsd = 0, budgetStepUsd = budgetUsd } = draft.run;
  if (keyword === 'APPROVE') draft.emit({ type: 'budget-set', usd: cost.usd + budgetStepUsd, stepUsd: budgetStepUsd });
  if (keyword !== 'REVISE') return;
  const usd = parseDollars(note) ?? 0;
  if (usd <= cost.usd)
    throw new Refusal(`Give the new total in dollars as the note. ${formatDollars(cost.usd)} is spent already.`);
  draft.emit({ type: 'budget-set', usd, stepUsd: budgetStepUsd });
}
