import { passed } from '../../engine/checks.ts';
import { repeatable, staleProofs } from '../../engine/closing.ts';
import type { Check } from '../../engine/commands.ts';
import type { TreeId } from '../../engine/evidence.ts';
import { sameCommand } from '../../engine/manifest.ts';
import type { Run, Step } from '../../engine/run.ts';
import { commandsOf, expectsRed, opensPublishing, proofOf, writes } from '../../engine/steps.ts';
import { narrowChecks } from '../../workspace/packages.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { ACTIONS } from './actions.ts';
import { commitStep } from './commit-step.ts';
import { findDrift } from './drift.ts';
import { unclearedRisks } from './proof-risk.ts';
import { type Job, jobsFor, type ProofSetting, prove } from './prover.ts';
import { weakenedSincePins } from './weakened.ts';

/** Looks at the disk, does steplamp's own part of the step, and runs its proof. What that means is the engine's to say. */
export async function checkStep(handle: RunHandle, setting: ProofSetting, step: Step): Promise<Check> {
  const tree = await handle.workspace.snapshot();
  const drift = await findDrift(handle, tree, step);
  if (drift) return { kind: 'drift', tree, ...drift };
  // The run's end would be too late to find a stale proof or a changed test, once the release is out.
  const isLastChance = opensPublishing(handle.run, step);
  const stale = isLastChance ? await staleJobs(handle, tree) : [];
  const risky = unclearedRisks(handle, [...commandsOf(handle.run, step), ...stale.map(({ argv }) => argv)]);
  if (risky.length > 0) return { kind: 'risky', tree, commands: risky };

  const acted: Check = step.action
    ? await ACTIONS[step.action](handle, setting, step, tree)
    : { kind: 'ran', tree, proofs: [], outputs: [] };
  if (acted.kind !== 'ran' || acted.failure || (step.action !== 'preflight' && !acted.proofs.every(passed)))
    return acted;
  const { after, proofs, outputs } = await prove(
    handle,
    setting,
    acted.tree,
    [...(await proofJobs(handle, step, acted.tree)), ...stale],
    { pastFailure: expectsRed(step) },
  );
  const check = {
    ...acted,
    proofs: [...acted.proofs, ...proofs],
    outputs: [...acted.outputs, ...outputs],
    releaseTree: isLastChance ? after : undefined,
    weakened: isLastChance ? (await weakenedSincePins(handle, after)).map(({ path }) => path) : undefined,
  };
  return step.commit && proofs.every(passed) ? commitStep(handle, setting, step, check, after) : check;
}

/** The proofs that have gone stale, run again as they were first run. */
export async function staleJobs(handle: RunHandle, tree: TreeId): Promise<Job[]> {
  const { run } = handle;
  const lists = staleProofs(run, tree).map((step) =>
    step.action === 'policy' ? jobsFor(step.id, repeatable(run, step)) : proofJobs(handle, step, tree),
  );
  const jobs = (await Promise.all(lists)).flat();
  const isFresh = ({ argv }: Job): boolean =>
    run.proofs.some((proof) => proof.tree === tree && proof.outcome === 'passed' && sameCommand(proof.argv, argv));
  // Of steps that share a command, the latest answers for it.
  return jobs.filter((job) => !isFresh(job) && jobs.findLast(({ argv }) => sameCommand(argv, job.argv)) === job);
}

/** In a workspace, the manifest's checks cover the changed packages and their dependents. */
async function proofJobs({ run, workspace, store }: RunHandle, step: Step, tree: TreeId): Promise<Job[]> {
  const commands = proofOf(run, step);
  // Red is judged against how the very same command did at the start.
  if (step.proof !== 'checks' || expectsRed(step)) return jobsFor(step.id, commands);
  const changed = (await workspace.changes(run.baseline, tree)).map(({ path }) => path);
  const narrowed = await narrowChecks(store.project.root, commands, changed);
  return jobsFor(step.id, narrowed);
}

/** Whether a task's failure names the files of another that failed too, so that it should wait for that one's repair instead of paying for it. */
export function isCollateral(run: Run, step: Step, check: Check, otherFailures: Step[]): boolean {
  if (check.kind !== 'ran' || !step.task) return false;
  const output = check.proofs.flatMap((proof) => (passed(proof) ? [] : proof.tail)).join('\n');
  const isNamed = ({ task }: Step): boolean =>
    run.edits.some((edit) => edit.step.startsWith(`${task}.`) && edit.paths.some((path) => output.includes(path)));
  return otherFailures.some((other) => other.task !== step.task && writes(other) && isNamed(other));
}
