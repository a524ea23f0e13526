import type { AgentEvent } from '../../agents/agent.ts';
import { isOverBudget } from '../../engine/cost.ts';
import type { Worker } from './worker.ts';

export const BUDGET_SPENT = "The run's budget is spent.";

/** A limit can outlast the minute that Claude names. A refused request costs nothing. */
const RETRY_AFTER_MS = 10_000;
/** A timer stands still while a laptop sleeps, so the clock is read this often. */
const LONGEST_TIMER_MS = 30_000;

/** Charges a request to the run that the worker's turn is for. Conversation outside a run is charged to none. */
export function recordCharge(worker: Worker, { cost, isEstimate }: Extract<AgentEvent, { type: 'charged' }>): void {
  const { store, problems } = worker.shared.checkout;
  const { turn, role } = worker;
  const { run } = turn;
  if (run === undefined) return;
  problems.attempt('cost', () => {
    const step = role?.step ?? (worker.driven()?.handle.id === run ? worker.move?.id : undefined);
    store.issueToRun(run, 'steplamp', { type: 'record-cost', cost, step, isEstimate });
  });
}

/** Under a budget, a worker's next request waits until the price of its last one is known. */
export async function untilBudgetIsKnown(worker: Worker, { type }: AgentEvent): Promise<void> {
  const isBeforeRequest = type === 'batch-ended' || type === 'helper-paused' || type === 'turn-ending';
  if (isBeforeRequest && worker.driven()?.handle.run.budgetUsd !== undefined) await worker.agent?.untilCharged?.();
}

/** True if the worker's next request would be for a run whose budget is spent. */
export function isOutOfBudget(worker: Worker): boolean {
  const run = worker.driven()?.handle.run;
  return isOverBudget(run) && worker.turn.run === run?.id;
}

/** Has a worker that hit a usage limit woken when the limit resets, unless the project's settings say not to wait. */
export function waitOutLimit(worker: Worker): void {
  const { state } = worker;
  const { error } = state.now;
  const handle = worker.driven()?.handle;
  if (error?.resetsAt === undefined || !handle || !worker.move || !handle.setup.config.wait_for_usage_limit) return;
  const resumesAt = error.resetsAt > Date.now() ? error.resetsAt : Date.now() + RETRY_AFTER_MS;
  if ((handle.run.limitResetsAt ?? 0) < error.resetsAt)
    handle.issue('steplamp', { type: 'record-limit', resetsAt: error.resetsAt });
  state.set({ resumesAt });
  const look = (): void => {
    if (state.now.error !== error) return;
    const left = resumesAt - Date.now();
    if (left > 0) setTimeout(look, Math.min(left, LONGEST_TIMER_MS)).unref();
    else {
      state.set({ error: undefined, resumesAt: undefined });
      worker.advance({ type: 'awaits', awaitsMove: true });
    }
  };
  look();
}
