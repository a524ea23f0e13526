import type { Check } from '../../engine/commands.ts';
import { Refusal } from '../../engine/errors.ts';
import type { TreeId } from '../../engine/evidence.ts';
import { matchPaths } from '../../engine/paths.ts';
import { isAcceptable } from '../../engine/proofs.ts';
import { commitBranchOf } from '../../engine/reduce-delivery.ts';
import type { Decision, Run, Step } from '../../engine/run.ts';
import { proofOf, taskOf } from '../../engine/steps.ts';
import type { Files } from '../../workspace/commit/commit.ts';
import { foreignHunks } from '../../workspace/commit/foreign-hunks.ts';
import { CommitRefused } from '../../workspace/commit/refusal.ts';
import { messageFor } from '../delivery/commit-message.ts';
import { type AttendedSetting, commitProven } from '../delivery/commit-proven.ts';
import { ofUnsureOrigin, pathsOfRun, uncommittedFiles } from '../delivery/proven-files.ts';
import { holdIfRepositoryMoved } from '../delivery/repository-gate.ts';
import { runFence } from '../runs/run-fence.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { jobsFor, prove } from './prover.ts';

type Ran = Extract<Check, { kind: 'ran' }>;

const MESSAGE_REFUSED = 'To use a message of your own, give it as the note when you try again.';

/** Commits the step's files, or its task's, exactly as they were when its proof passed. */
export async function commitStep(
  handle: RunHandle,
  setting: AttendedSetting,
  step: Step,
  check: Ran,
  tree: TreeId,
): Promise<Check> {
  const { run, workspace } = handle;
  // The gate that this opens holds the step, so the check is not recorded.
  if (await holdIfRepositoryMoved(handle, [step])) return check;
  const files = await filesOf(handle, step, tree);
  const paths = [...files.keys()];
  const edits = editsOf(run, step).map((edit) => ({ ...edit, paths: edit.paths.filter((path) => files.has(path)) }));
  const recorded = new Set(edits.flatMap((edit) => edit.paths));
  const doubtful = step.mayCommitForeign
    ? []
    : [
        ...(await foreignHunks(workspace, edits)),
        ...ofUnsureOrigin(run, paths),
        ...paths.filter((path) => !recorded.has(path)),
      ];
  if (doubtful.length > 0) return { kind: 'foreign-hunks', tree, paths: [...new Set(doubtful)].sort() };

  let latest = check;
  const proveAgain = async (hooked: TreeId): Promise<Files | undefined> => {
    const { proofs, outputs, after } = await prove(handle, setting, hooked, jobsFor(step.id, proofOf(run, step)));
    latest = { kind: 'ran', tree: hooked, proofs, outputs };
    return proofs.every((proof) => isAcceptable(run, proof)) ? filesOf(handle, step, after) : undefined;
  };
  const retry = retryOf(run, step);
  const isReworded = retry?.note && taskOf(run, step)?.tier === 'codegen';
  try {
    const made = await commitProven(handle, {
      files,
      message: isReworded ? retry.note : messageFor(run, step),
      branch: commitBranchOf(run),
      step: step.id,
      merging: run.merging,
      // The terminal is taken for a passphrase only when the person has just asked for another try.
      // The project's commit hooks run code that a worker wrote.
      attendance: { ...setting, fence: await runFence(handle), ...(!retry && { lendTerminal: undefined }) },
      proveAgain,
    });
    return made === 'unproven' ? latest : { ...latest, commitId: made.id };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const by = error instanceof CommitRefused ? error.by : 'git';
    if (by === 'files') return { ...latest, failure: error.message };
    if (by === 'message' && taskOf(run, step)?.tier !== 'codegen')
      return {
        ...latest,
        failure: `${error.message}\nChange no file. Hand in again with a "commit_message" that it accepts.`,
      };
    const advice = {
      message: [MESSAGE_REFUSED],
      signing: ['If your key needs its passphrase, try again to be asked for it.'],
      git: [],
    };
    return { kind: 'obstacle', tree, details: [error.message, ...advice[by]] };
  }
}

function editsOf(run: Run, step: Step): Run['edits'] {
  const own = new Set(run.steps.flatMap(({ id, task }) => (id === step.id || (task && task === step.task) ? id : [])));
  return run.edits.filter((edit) => own.has(edit.step));
}

/**
 * The files to commit, found by comparing snapshots. The record of calls misses background commands and crashed ones.
 */
async function filesOf(handle: RunHandle, step: Step, tree: TreeId): Promise<Files> {
  const { run } = handle;
  const task = taskOf(run, step);
  const written = new Set(editsOf(run, step).flatMap(({ paths }) => paths));
  const isOwned = matchPaths([...(task?.owns ?? []), ...(task?.shared ?? [])]);
  const tasksOf = new Map(run.steps.map(({ id, task }) => [id, task]));
  const committed = new Set(run.commits.map((commit) => tasksOf.get(commit.step ?? '')));
  const ofOthers = new Set(
    run.edits.flatMap((edit) => (tasksOf.get(edit.step) && !committed.has(tasksOf.get(edit.step)) ? edit.paths : [])),
  );
  const paths = (await pathsOfRun(handle, tree)).filter(
    (path) => !task || written.has(path) || (isOwned(path) && !ofOthers.has(path)),
  );
  return (await uncommittedFiles(handle, tree, paths, { against: run.merging })).files;
}

/** The person's REVISE at this step's takeover gate, if that is why the step is running again. */
function retryOf({ decisions }: Run, { title, startedAt = 0 }: Step): Decision | undefined {
  const last = decisions.at(-1);
  return last?.kind === 'takeover' && last.at >= startedAt && last.question.startsWith(title) ? last : undefined;
}
