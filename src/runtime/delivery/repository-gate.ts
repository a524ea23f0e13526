import { Refusal } from '../../engine/errors.ts';
import type { TreeId } from '../../engine/evidence.ts';
import { commitBranchOf } from '../../engine/reduce-delivery.ts';
import type { Gate, GateSpec, Run, Step } from '../../engine/run.ts';
import { isLive } from '../../engine/steps.ts';
import { unfinishedOperation } from '../../workspace/commit/branches.ts';
import { hasIncoming, headMoves } from '../../workspace/commit/incoming.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { planIncoming } from './baseline.ts';

type Question = Omit<GateSpec, 'kind' | 'steps'>;

/** Opens a gate after a pull, a switch of branch or an unfinished merge, before anything is proven or committed. */
export async function holdIfRepositoryMoved(handle: RunHandle, steps: Step[]): Promise<boolean> {
  const question = await questionAbout(
    handle,
    steps.some(({ commit }) => commit),
  );
  if (!question) return false;
  const gate = { ...question, steps: steps.map(({ id }) => id) };
  if (isLive(handle.run)) handle.issue('steplamp', { type: 'ask-about-repository', gate });
  return true;
}

/** Approving the gate absorbs what it listed, and accepts the branch that it named. */
export async function acceptRepository(handle: RunHandle, gate: Gate, tree: TreeId): Promise<void> {
  const now = await questionAbout(handle, true);
  if (!now) return;
  if (now.question !== gate.question || String(now.paths) !== String(gate.paths)) {
    handle.issue('steplamp', { type: 'recheck' });
    throw new Refusal('The repository has changed again since that was shown. Look again.');
  }
  handle.issue('person', { type: 'move-baseline', ...(await planIncoming(handle, tree)).move });
}

async function questionAbout(handle: RunHandle, willCommit: boolean): Promise<Question | undefined> {
  const { run, workspace } = handle;
  const [operation, { branch, commit }] = await Promise.all([unfinishedOperation(workspace.root), workspace.head()]);
  if (operation) return { question: 'A git operation is unfinished. Finish or abort it first.', details: [operation] };
  const isSwitched = branch !== run.branch && branch !== commitBranchOf(run) && (run.branch ?? run.head) !== undefined;
  const moves = run.head && commit ? await headMoves(workspace.root, run.head, commit) : [];
  const hasMoved = hasIncoming(moves);
  // Making a branch for the work changes no file, and matters only to a commit.
  if (!hasMoved && !(isSwitched && willCommit)) return undefined;
  const tree = await workspace.snapshot();
  const { paths } = await planIncoming(handle, tree, moves);
  if (paths.length === 0 && !isSwitched) return undefined;
  return {
    question: isSwitched
      ? `The branch is now ${branch ?? 'detached'}, not ${run.branch ?? 'detached'}. Carry on here?`
      : 'A pull, merge or rebase brought in changes. Carry on from here?',
    details: [
      ...(paths.length > 0 ? ["Approving leaves these out of the run's changes, as steplamp baseline does."] : []),
      ...(isSwitched && makesCommits(run) ? [`The run's commits would then go to ${branch ?? 'no branch'}.`] : []),
    ],
    paths,
    tree,
  };
}

function makesCommits({ steps }: Run): boolean {
  return steps.some(({ commit, phase }) => commit && phase !== 'ended');
}
