import { formatCommand } from '../../engine/argv.ts';
import { LONGEST_NOTE } from '../../engine/decide.ts';
import { builderOf, refuseUnlessCompleted } from '../../engine/delivery.ts';
import { Refusal } from '../../engine/errors.ts';
import type { TreeId } from '../../engine/evidence.ts';
import { TO_RUN } from '../../engine/project-state.ts';
import { currentGate, isLive } from '../../engine/steps.ts';
import { claimant } from '../../store/claim.ts';
import { isAncestor, tipOf } from '../../workspace/commit/branches.ts';
import { askGit } from '../../workspace/git.ts';
import { drive } from '../checks/drive.ts';
import type { ProofSetting } from '../checks/prover.ts';
import { refuseWhileHalted } from '../runs/foreground.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import {
  type BaselinePlan,
  describeBaseline,
  planIncoming,
  planSinceFinished,
  refuseMidOperation,
} from './baseline.ts';
import { subjectOf } from './commit-message.ts';

/** Refuses unless the run is finished and nothing stands in the way of taking it up again. */
export async function refuseUnlessAtRest(handle: RunHandle): Promise<void> {
  const { store } = handle;
  refuseWhileHalted(store);
  handle.refuseIfForeign();
  refuseUnlessCompleted(handle.run);
  store.refuseIfCheckoutGone();
  const { foreground } = store.state();
  if (foreground !== undefined && isLive(store.readRun(foreground)))
    throw new Refusal(`The run ${foreground} is under way in the same folder. Finish or park it first.`);
  await Promise.all([refuseMidOperation(handle), refuseOnOtherBranch(handle)]);
}

/** On a branch without the run's commits, its work would look undone. A squash or a cherry-pick keeps the subject. */
async function refuseOnOtherBranch({ run, workspace }: RunHandle): Promise<void> {
  const cwd = workspace.root;
  const { id, branch } = run.commits.at(-1) ?? {};
  if (!id || !branch || (await workspace.head()).branch === branch) return;
  if (!(await tipOf(cwd, branch)) || (await isAncestor(cwd, id, 'HEAD'))) return;
  const subjects = run.commits.map(({ message }) => `--grep=${subjectOf(message)}`);
  if ((await askGit(['rev-list', '-1', '--fixed-strings', ...subjects, `${id}..HEAD`, '--'], { cwd })) === '')
    throw new Refusal(
      `The run's work is on the branch ${branch}. Go back to it first: ${formatCommand(['git', 'switch', branch])}`,
    );
}

/** What has changed around the run since it ended. No worker was at work then, so none of it is the run's. */
export async function planReopening(handle: RunHandle): Promise<BaselinePlan> {
  await refuseUnlessAtRest(handle);
  builderOf(handle.run);
  const incoming = await planIncoming(handle, await handle.workspace.snapshot());
  return planSinceFinished(handle, incoming);
}

export function reopenRun(handle: RunHandle, { move }: BaselinePlan, note: string): void {
  if (note.length > LONGEST_NOTE) throw new Refusal(`A note holds up to ${LONGEST_NOTE} characters.`);
  handle.issue('person', { type: 'move-baseline', ...move });
  handle.issue('person', { type: 'reopen', note: note.trim(), tree: move.tree });
  setGoing(handle);
}

export function describeReopening({ id }: RunHandle, plan: BaselinePlan): string[] {
  return [
    ...(plan.paths.length > 0 ? [describeBaseline(plan)] : []),
    `Take ${id} back to its build, under the same scope?`,
  ];
}

/** Whether a steplamp with a Claude is open on the run, and so will work on it without `resume`. */
export function isDriven({ store, id }: RunHandle): boolean {
  return claimant(store.driverClaim(id)) !== undefined;
}

function setGoing(handle: RunHandle): void {
  handle.store.issue('steplamp', { type: 'foreground', run: handle.id });
  if (isDriven(handle))
    handle.store.issue('steplamp', { type: 'send', to: TO_RUN, text: 'CONTINUE the run, which is reopened.' });
}

/**
 * Repeats a finished run's final checks on the files at `tree`, and resolves to whether it is finished again. If not,
 * it is left in the foreground, at a gate or with its builder. Call it inside `withTurnToCheck`.
 */
export async function closeAgain(handle: RunHandle, setting: ProofSetting, tree: TreeId): Promise<boolean> {
  handle.issue('steplamp', { type: 'prove-again', tree });
  try {
    await drive(handle, setting, { spendsRounds: false });
  } finally {
    if (!handle.run.ended) setGoing(handle);
  }
  return handle.run.ended === 'completed';
}

/** Reopens a finished run with something that its builder must put right. */
export async function sendToBuilder(handle: RunHandle, problem: string): Promise<void> {
  handle.issue('steplamp', { type: 'return-to-builder', problem, tree: await handle.workspace.snapshot() });
  setGoing(handle);
}

/** The error for a finished run that has been reopened by a failure: where it is now, and how to go on. */
export function notFinished(handle: RunHandle, outcome: string): Refusal {
  const { run } = handle;
  const gate = currentGate(run);
  if (gate) return new Refusal(`${outcome} A person must decide: ${gate.question} See: steplamp gate VIEW`);
  const step = run.steps.find(({ phase, feedback }) => phase !== 'ended' && feedback.length > 0);
  const why = step ? `${step.feedback.at(-1)}\n\n${outcome} The run is back at ${step.title}.` : outcome;
  return new Refusal(isDriven(handle) ? why : `${why} Go on with: steplamp resume ${run.id}`);
}
