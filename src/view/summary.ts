import { costFields } from '../engine/cost.ts';
import { messageOf } from '../engine/errors.ts';
import type { ProjectState } from '../engine/project-state.ts';
import { type RunResult, resultOf } from '../engine/result.ts';
import type { Run, Step } from '../engine/run.ts';
import { costOfStep } from '../engine/spending.ts';
import { lampOf } from '../engine/status.ts';
import { proofOf, taskOf, writes } from '../engine/steps.ts';
import type { Store } from '../store/store.ts';
import type { RunState, RunSummary, StepView } from './model.ts';

/** Every run of steplamp's. A damaged one is listed with its error instead of failing the whole list. */
export function listOwnRuns(store: Store): RunSummary[] {
  const state = store.state();
  return store.runIds().map((id) => {
    try {
      const own = store.storeOfRun(id);
      return summaryOf(own, store.readRun(id), own === store ? state : own.state());
    } catch (error) {
      return {
        id,
        source: 'steplamp',
        title: id,
        pipeline: '',
        state: 'dormant',
        lamp: 'Cannot be opened',
        updatedAt: 0,
        problem: messageOf(error),
      };
    }
  });
}

export function newestFirst(runs: RunSummary[]): RunSummary[] {
  return runs.toSorted((first, second) => second.updatedAt - first.updatedAt);
}

/** The run for a read-only verb: the named one, the foreground one, or else the latest. */
export function runToRead(store: Store, name?: string): string {
  const isAtRest = name === undefined && store.state().foreground === undefined;
  return (isAtRest && newestFirst(listOwnRuns(store))[0]?.id) || store.requireRun(name);
}

/** Shows steps that another user's steplamp proved as claimed, until the run is adopted and they are proven here. */
export function asVerified(store: Store, run: Run): Run {
  const { isForeign } = store.journalOf(run.id);
  const isUnverified = ({ outcome, tree }: Step): boolean => outcome === 'proven' && (isForeign || tree === undefined);
  if (!run.steps.some(isUnverified)) return run;
  return { ...run, steps: run.steps.map((step) => (isUnverified(step) ? { ...step, outcome: 'claimed' } : step)) };
}

export function summaryOf(store: Store, run: Run, state: ProjectState): RunSummary {
  const { id, title, pipeline, updatedAt } = run;
  const problem = store.journalOf(id).isForeign
    ? `Someone else wrote this run, so nothing in it is verified. To run it: steplamp adopt ${id}`
    : !run.ended && store.worktree && !store.hasCheckout
      ? `Its worktree ${store.project.root} was deleted or moved. See: steplamp resume ${id}`
      : undefined;
  const lamp = lampOf(asVerified(store, run));
  return {
    id,
    source: 'steplamp',
    title,
    pipeline,
    state: stateOf(run, state),
    stopped: run.ended === 'abandoned' ? 'abandoned' : run.parked && !run.ended ? 'parked' : undefined,
    lamp,
    updatedAt,
    problem,
    cost: costFields(run),
  };
}

/** The run's result, for the files at `tree`. */
export function verifiedResult(store: Store, run: Run, tree: string): RunResult {
  return resultOf(asVerified(store, run), tree);
}

/** The result as `show` and `--headless` print it in JSON. */
export function resultFields({ verdict, tests, doubts, remarks }: RunResult): Record<string, unknown> {
  return { verdict, tests, doubts: doubts.map(({ text, accepted }) => ({ text, accepted })), remarks };
}

export function stepViews(run: Run, { steps }: RunResult): StepView[] {
  return steps.map(({ step, status, stale, detail }) => {
    const { id, title, worker, condition, startedAt, endedAt, task } = step;
    return {
      id,
      title,
      status,
      worker,
      condition,
      proof: proofOf(run, step),
      detail,
      isReport: step.report !== undefined && step.proof === undefined && !writes(step),
      stale,
      startedAt,
      endedAt,
      task,
      taskTitle: taskOf(run, step)?.title,
      cost: costOfStep(run.cost, id),
      hasCheckpoint: step.phase !== 'queued',
    };
  });
}

function stateOf(run: Run, { halt, foreground }: ProjectState): RunState {
  if (halt && (run.id === foreground || !run.ended)) return 'halted';
  if (run.ended === 'completed') return 'done';
  return run.id === foreground && !run.parked && !run.ended ? 'foreground' : 'dormant';
}
