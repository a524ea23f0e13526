import { statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describeCost, describeLimit } from '../../engine/cost.ts';
import { standingInstructions } from '../../engine/instructions.ts';
import type { ProjectState } from '../../engine/project-state.ts';
import { promotionLamps } from '../../engine/promotion.ts';
import type { Run, Step } from '../../engine/run.ts';
import { expectsRed, isLive, isOpen, taskOf } from '../../engine/steps.ts';
import { isSameCode } from '../../engine/tree-id.ts';
import { workerId } from '../../engine/workers.ts';
import { PROOFS_DIR, runningProofOf } from '../../runtime/checks/running-proof.ts';
import { editablePlan } from '../../runtime/runs/run-files.ts';
import { MANIFEST_NAME, type RunHandle } from '../../runtime/runs/run-handle.ts';
import { namesIn } from '../../store/files.ts';
import type { ArtifactView, ChangeView, GateView, LaneView, RunView } from '../../view/model.ts';
import { stepViews, summaryOf, verifiedResult } from '../../view/summary.ts';
import type { Presence } from './presence.ts';

/** The parts that take a while to work out, and so come from a cache. */
export interface Surveyed {
  tree: string;
  changes: ChangeView[];
  gate?: GateView;
}

export const SILENT_AFTER_MS = 5 * 60_000;
const LOOPING_AFTER = 5;

export function runView(
  handle: RunHandle,
  state: ProjectState,
  { tree, changes, gate }: Surveyed,
  presence: Presence | undefined,
): RunView {
  const { run, dir, store } = handle;
  const isPromotable =
    run.steps.some(({ action }) => action === 'promote') &&
    run.steps.some((step) => step.proof === 'checks' && !expectsRed(step) && step.phase === 'ended');
  const result = verifiedResult(store, run, tree);
  const { selfResolved, humanResolved, rounds } = run.refinement;
  return {
    ...summaryOf(store, run, state),
    goal: run.manifest?.value?.goal ?? run.goal,
    dir,
    awaitsResume: isLive(run) && presence?.awaitsResume,
    awaitsFinish: run.ended === 'completed' && run.commits.length === 0 && changes.length > 0,
    lamp: result.lamp,
    costInWords: run.cost.requests > 0 ? describeCost(run) : undefined,
    limit: presence && describeLimit(run, Date.now()),
    steps: stepViews(run, result),
    tests: result.tests,
    remarks: result.remarks,
    gate,
    instructions: standingInstructions(run),
    artifacts: artifactViews(handle, run),
    changes,
    proofs: run.proofs.map(({ log, ...proof }) => ({
      ...proof,
      stale: !isSameCode(proof.tree, tree),
      logPath: join(dir, PROOFS_DIR, basename(log)),
    })),
    runningProof: runningProofOf(handle),
    lanes: presence && isLive(run) ? run.steps.flatMap((step) => laneOf(run, step, state, presence)) : [],
    promotion: isPromotable ? promotionLamps(run, tree) : [],
    notes:
      rounds > 0
        ? [`Questions: ${selfResolved} settled from the code, ${humanResolved} put to you`, ...run.notes]
        : run.notes,
    verdicts: run.verdicts,
    verdictCounts: run.verdictCounts,
  };
}

function artifactViews(handle: RunHandle, run: Run): ArtifactView[] {
  const reports = new Map(
    run.steps.map(({ artifact, result, report }) => [artifact, report === 'manifest' ? undefined : result]),
  );
  const editable = isLive(run) ? [MANIFEST_NAME, editablePlan(run)?.artifact] : [];
  const views = namesIn(handle.dir).flatMap((name) => {
    const path = handle.pathOf(name);
    const changedAt = /^[^.].*\.(?:md|ya?ml)$/.test(name)
      ? statSync(path, { throwIfNoEntry: false })?.mtimeMs
      : undefined;
    const { status, findings } = reports.get(name) ?? {};
    return changedAt === undefined
      ? []
      : { name, path, changedAt, status, findings: findings?.length, editable: editable.includes(name) };
  });
  return views.sort((first, second) => first.changedAt - second.changedAt);
}

function laneOf(run: Run, step: Step, { paused }: ProjectState, { workers }: Presence): LaneView[] {
  const id = workerId(run, step);
  // A paused step may have no process, as after a restart.
  const { startedAt, doing, isAsking } = workers?.[id] ?? (paused.includes(id) ? { startedAt: step.startedAt } : {});
  if (startedAt === undefined || !isOpen(step)) return [];
  const status = (): LaneView['status'] => {
    if (isAsking) return 'asking';
    if (step.phase !== 'working') return step.result?.status ?? 'working';
    if (paused.includes(id) || paused.includes('lead')) return 'paused';
    if ((doing?.repeats ?? 0) >= LOOPING_AFTER) return 'looping';
    return Date.now() - Math.max(doing?.at ?? startedAt, step.startedAt ?? 0) >= SILENT_AFTER_MS &&
      run.gates.length === 0
      ? 'silent'
      : 'working';
  };
  const task = taskOf(run, step);
  const title = task ? `${task.id} ${task.title}` : step.title;
  return [
    {
      id,
      role: step.worker,
      task: title,
      action: doing?.action,
      status: status(),
      startedAt,
    },
  ];
}
