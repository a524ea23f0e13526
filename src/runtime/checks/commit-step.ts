import type { Check } from '../../engine/commands.ts';
import { Refusal } from '../../engine/errors.ts';
import type { TreeId } from '../../engine/evidence.ts';
import type { Step } from '../../engine/run.ts';
import { proofOf, taskOf } from '../../engine/steps.ts';
import { oneLine } from '../../engine/text.ts';
import { redact } from '../../judge/redact.ts';
import { commitPaths, foreignHunks } from '../../workspace/commit.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { jobsFor, type ProofSetting, prove } from './prover.ts';

type Ran = Extract<Check, { kind: 'ran' }>;

/** Commits what the step, or its task, wrote and nothing else. */
export async function commitStep(
  handle: RunHandle,
  setting: ProofSetting,
  step: Step,
  check: Ran,
  tree: TreeId,
): Promise<Check> {
  const { run, workspace } = handle;
  const own = new Set(run.steps.flatMap(({ id, task }) => (id === step.id || (task && task === step.task) ? id : [])));
  const edits = run.edits.filter((edit) => own.has(edit.step));
  const foreign = step.mayCommitForeign ? [] : await foreignHunks(workspace, edits);
  if (foreign.length > 0) return { kind: 'foreign-hunks', tree, paths: foreign };
  try {
    const message = oneLine(taskOf(run, step)?.title ?? `${step.title}: ${run.title}`);
    const made = await commitPaths(workspace, [...new Set(edits.flatMap(({ paths }) => paths))], message, setting);
    if (!made?.changedByHook) return { ...check, commitId: made?.commit };
    const hooked = await workspace.snapshot();
    const { proofs, outputs } = await prove(handle, setting, hooked, jobsFor(step.id, proofOf(run, step)));
    return { kind: 'ran', tree: hooked, proofs, outputs, commitId: made.commit };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { ...check, failure: redact(error.message) };
  }
}
