import type { Check } from '../../engine/commands.ts';
import { isAcceptable, passed, staleCommands } from '../../engine/proofs.ts';
import type { ProofRecord, Run, Step } from '../../engine/run.ts';
import { acceptsWork, commandsOf, expectsRed, opensPublishing, proofOf, writes } from '../../engine/steps.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { ACTIONS } from './actions.ts';
import { commitStep } from './commit-step.ts';
import { compareTests } from './compare-tests.ts';
import { findDrift } from './drift.ts';
import { unclearedRisks } from './proof-risk.ts';
import { jobsFor, type ProofSetting, prove } from './prover.ts';

/** Looks at the disk, does steplamp's own part of the step, and runs its proof. The engine decides what that means. */
export async function checkStep(handle: RunHandle, setting: ProofSetting, step: Step): Promise<Check> {
  const tree = await handle.workspace.snapshot();
  const drift = await findDrift(handle, tree, step);
  if (drift) return { kind: 'drift', tree, ...drift };
  // Stale proofs normally run again when the run ends. Before publishing they must run now, or it would be too late.
  const isLastChance = opensPublishing(handle.run, step);
  const stale = isLastChance ? staleCommands(handle.run, tree) : [];
  const risky = unclearedRisks(handle, [...commandsOf(handle.run, step), ...stale.map(({ argv }) => argv)]);
  if (risky.length > 0) return { kind: 'risky', tree, commands: risky };

  const acted: Check = step.action
    ? await ACTIONS[step.action](handle, setting, step, tree)
    : { kind: 'ran', tree, proofs: [], outputs: [] };
  const areAcceptable = (proofs: ProofRecord[]): boolean => proofs.every((proof) => isAcceptable(handle.run, proof));
  if (acted.kind !== 'ran' || acted.failure || !areAcceptable(acted.proofs)) return acted;

  const jobs = [...jobsFor(step.id, proofOf(handle.run, step)), ...stale];
  const { after, proofs, outputs } = await prove(handle, setting, acted.tree, jobs, { pastFailure: expectsRed(step) });
  const isCompared = areAcceptable(proofs) && (step.action === 'promote' || acceptsWork(handle.run, step));
  const check = {
    ...acted,
    proofs: [...acted.proofs, ...proofs],
    outputs: [...acted.outputs, ...outputs],
    releaseTree: isLastChance ? after : undefined,
    comparison: isCompared ? await compareTests(handle, setting, after, proofs) : undefined,
  };
  return step.commit && areAcceptable(proofs) ? commitStep(handle, setting, step, check, after) : check;
}

/** True if the failure names files of another failing task. It then waits for that task's fix, and spends no round. */
export function isCollateral(run: Run, step: Step, check: Check, otherFailures: Step[]): boolean {
  if (check.kind !== 'ran' || !step.task) return false;
  const output = check.proofs.flatMap((proof) => (passed(proof) ? [] : proof.tail)).join('\n');
  const isNamed = ({ task }: Step): boolean =>
    run.edits.some((edit) => edit.step.startsWith(`${task}.`) && edit.paths.some((path) => output.includes(path)));
  return otherFailures.some((other) => other.task !== step.task && writes(other) && isNamed(other));
}
