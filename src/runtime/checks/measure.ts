import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CHAIN } from '../../engine/chain.ts';
import { cleanPath } from '../../engine/paths.ts';
import { staleCommands, vouchingSteps } from '../../engine/proofs.ts';
import type { ProofRecord, Run } from '../../engine/run.ts';
import { awaitsStart, START } from '../../engine/start.ts';
import { approvedManifest, isLive, writes } from '../../engine/steps.ts';
import { isSameCode } from '../../engine/tree-id.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { compareTests } from './compare-tests.ts';
import { noteRoutine, runChanges } from './ignored-changes.ts';
import { riskOf } from './proof-risk.ts';
import { jobsFor, type ProofSetting, prove } from './prover.ts';
import { reusedResult } from './reused-results.ts';

/** The work in flight for each run's folder. */
const inFlight = new Map<string, Promise<void>>();

export function hasMeasuringDue(run: Run): boolean {
  return awaitsStart(run) || (run.pipeline !== CHAIN && isComparisonDue(run));
}

/**
 * Runs the checks on the starting tree, and compares the tests once the building is over. Neither needs to hold up a
 * worker that only reads, so call it on every change and wait for it only before exiting.
 */
export function measureAhead(handle: RunHandle, setting: ProofSetting): Promise<void> {
  const running = inFlight.get(handle.dir);
  if (running) return running;
  if (!hasMeasuringDue(handle.run) || handle.journal.isForeign) return Promise.resolve();
  const work = measure(handle, setting).finally(() => inFlight.delete(handle.dir));
  inFlight.set(handle.dir, work);
  return work;
}

/** True if the checks have passed on the current tree, and the tests there are not compared yet. */
export function isComparisonDue(run: Run): boolean {
  const isBuilt =
    run.pipeline === CHAIN || run.steps.every((step) => !writes(step) || step.publishes || step.phase === 'ended');
  return (
    isLive(run) &&
    isBuilt &&
    run.gates.length === 0 &&
    run.steps.some(({ phase }) => phase !== 'ended') &&
    !isSameCode(run.comparison?.tree, run.tree) &&
    vouchingSteps(run).some(({ tree }) => isSameCode(tree, run.tree)) &&
    (run.pipeline === CHAIN || staleCommands(run, run.tree).length === 0)
  );
}

export async function compareNow(handle: RunHandle, setting: ProofSetting): Promise<void> {
  const comparison = await compareTests(handle, setting, handle.run.tree);
  if (isLive(handle.run) && isSameCode(handle.run.tree, comparison.tree))
    handle.issue('steplamp', { type: 'record-comparison', comparison });
}

async function measure(handle: RunHandle, setting: ProofSetting): Promise<void> {
  while (hasMeasuringDue(handle.run) && !handle.store.state().halt)
    await (awaitsStart(handle.run) ? runAtStart(handle, setting) : compareNow(handle, setting));
}

async function runAtStart(handle: RunHandle, setting: ProofSetting): Promise<void> {
  const { run } = handle;
  const tree = await handle.workspace.snapshot();
  const hasWorkBegun = run.steps.some((step) => writes(step) && step.attempt > 0);
  const isStartingTree = isSameCode(tree, run.pins[0]) || !hasWorkBegun;
  const checks = isStartingTree ? (approvedManifest(run)?.checks ?? []) : [];
  // A command that reaches outside the machine was approved only as a proof, so it gets no starting run.
  const commands = checks.filter((argv) => riskOf(handle, argv) === undefined);
  const reused = await Promise.all(commands.map((argv) => reusedResult(handle, setting, argv, tree)));
  const toRun = commands.filter((_, index) => !reused[index]);
  const { outputs, ...ran } = await prove(handle, setting, tree, jobsFor(START, toRun), { pastFailure: true });
  // No work has been done yet, so any file that changed is one that the checks routinely rewrite.
  noteRoutine(handle, await runChanges(handle, tree, ran.after));
  const proofs = [...reused.flatMap((proof) => proof ?? []), ...ran.proofs];
  const unusable = proofs.filter((proof) => proof.outcome === 'not-run' && !namesFileToCome(handle, proof));
  if (awaitsStart(handle.run) && handle.run.approvedManifest?.text === run.approvedManifest?.text)
    handle.issue('steplamp', { type: 'record-start', run: { proofs, outputs }, unusable });
}

/** True if the command names a missing file in the scope, such as a test script that the work is going to add. */
function namesFileToCome({ scope, workspace }: RunHandle, { argv, tail }: ProofRecord): boolean {
  return argv.some(
    (word) =>
      /^[^/-].*[./]\w/.test(word) &&
      tail.includes(word) &&
      scope?.standingOf(cleanPath(word)) === 'allowed' &&
      !existsSync(join(workspace.root, word)),
  );
}
