import { formatCommand } from '../../engine/argv.ts';
import { Refusal } from '../../engine/errors.ts';
import { describeFailure, isAcceptable, repeatable, vouchingSteps } from '../../engine/proofs.ts';
import type { ProofRecord } from '../../engine/run.ts';
import { withTurnToCheck } from '../checks/drive.ts';
import { unclearedRisks } from '../checks/proof-risk.ts';
import { jobsFor, type ProofSetting, prove } from '../checks/prover.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { closeAgain, notFinished, refuseUnlessAtRest } from './reopen.ts';

/** Proves a finished run on the files as they are now. A failing check leaves the run finished, and no longer proven. */
export function checkAgain(
  handle: RunHandle,
  setting: ProofSetting,
): Promise<{ proofs: ProofRecord[]; error?: string }> {
  return withTurnToCheck(handle, async () => {
    await refuseUnlessAtRest(handle);
    const { run, workspace } = handle;
    const all = vouchingSteps(run).flatMap((step) => jobsFor(step.id, repeatable(run, step)));
    const jobs = [...new Map(all.map((job) => [JSON.stringify(job.argv), job])).values()];
    if (jobs.length === 0) throw new Refusal(`The run ${run.id} has no proof to run.`);
    const [risky] = unclearedRisks(
      handle,
      jobs.map(({ argv }) => argv),
    );
    if (risky)
      throw new Refusal(
        `The judge would now stop \`${formatCommand(risky)}\`. To decide on it at a gate: steplamp reopen`,
      );
    const { proofs, outputs, after } = await prove(handle, setting, await workspace.snapshot(), jobs, {
      pastFailure: true,
    });
    handle.issue('steplamp', { type: 'record-proofs', run: { proofs, outputs } });
    const failure = proofs.find((proof) => !isAcceptable(run, proof));
    if (failure) return { proofs, error: `${describeFailure(failure)}\nTo have it fixed: steplamp reopen NOTE` };
    const isFinished = await closeAgain(handle, setting, after);
    return {
      proofs,
      error: isFinished ? undefined : notFinished(handle, 'The checks pass, but the run is not proven yet.').message,
    };
  });
}
