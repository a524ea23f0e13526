import { setTimeout } from 'node:timers/promises';
import { CHAIN } from '../../engine/chain.ts';
import type { Check } from '../../engine/commands.ts';
import { isAcceptable } from '../../engine/proofs.ts';
import type { Run, Step } from '../../engine/run.ts';
import { awaitsStart } from '../../engine/start.ts';
import { commandsOf, dueChecks, holdingGate, isClosing, isLive, writes } from '../../engine/steps.ts';
import { holdIfRepositoryMoved } from '../delivery/repository-gate.ts';
import { applyDirective } from '../runs/directives.ts';
import { writeProgressFiles } from '../runs/progress-files.ts';
import { noticeEdits } from '../runs/run-files.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { checkStep, isCollateral } from './check-step.ts';
import { gatherClosing } from './close-run.ts';
import { whileClaimed } from './command-turn.ts';
import { compareNow, isComparisonDue, measureAhead } from './measure.ts';
import type { ProofSetting } from './prover.ts';

const POLL_MS = 50;

export function hasOwnWork(run: Run): boolean {
  return dueChecks(run).length > 0 || isClosing(run);
}

/** One process at a time runs a run's proofs. This waits for its turn. */
export function withTurnToCheck<Result>(handle: RunHandle, work: () => Promise<Result>): Promise<Result> {
  return whileClaimed(handle.pathOf('.checking'), undefined, work);
}

/** Runs due checks until the run waits for a worker or a person. Call it inside `withTurnToCheck`. */
export async function drive(handle: RunHandle, setting: ProofSetting, { spendsRounds = true } = {}): Promise<void> {
  handle.refuseIfForeign();
  const hasChecked = hasOwnWork(handle.run);
  while (!handle.store.state().halt) {
    noticeEdits(handle);
    if (applyDirective(handle)) continue;
    const { run } = handle;
    const due = dueChecks(run);
    if (hasOwnWork(run) && (await holdIfRepositoryMoved(handle, due))) continue;
    if (awaitsStart(run) && due.some((step) => commandsOf(run, step).length > 0)) await measureAhead(handle, setting);
    else if (due.length > 0) await checkTogether(handle, setting, due, spendsRounds);
    else if (isClosing(run)) await close(handle, setting);
    // A chain runs nothing in the background, so its tests are compared here.
    else if (run.pipeline === CHAIN && hasChecked && isComparisonDue(run)) await compareNow(handle, setting);
    else break;
  }
  writeProgressFiles(handle);
}

/** Failures are recorded last, since each restarts a writer, and no check may run while a writer works. */
async function checkTogether(
  handle: RunHandle,
  setting: ProofSetting,
  due: Step[],
  spendsRound: boolean,
): Promise<void> {
  const record = async (step: Step, check: Check): Promise<void> => {
    await untilReleased(handle);
    noticeEdits(handle);
    if (isStillDue(handle.run, step))
      handle.issue('steplamp', { type: 'record-check', step: step.id, attempt: step.attempt, check, spendsRound });
  };
  const failures = new Map<Step, Check>();
  for (const step of due) {
    if (!dueChecks(handle.run).some(({ id, attempt }) => id === step.id && attempt === step.attempt)) continue;
    const check = await checkStep(handle, setting, step);
    const hasFailed = check.kind === 'ran' && !check.proofs.every((proof) => isAcceptable(handle.run, proof));
    if (writes(step) && hasFailed) failures.set(step, check);
    else await record(step, check);
  }
  const { run } = handle;
  const charged = [...failures].filter(([step, check]) => !isCollateral(run, step, check, [...failures.keys()]));
  for (const [step, check] of charged.length > 0 ? charged : failures) await record(step, check);
}

async function close(handle: RunHandle, setting: ProofSetting): Promise<void> {
  const closing = await gatherClosing(handle, setting);
  await untilReleased(handle);
  noticeEdits(handle);
  if (isClosing(handle.run)) handle.issue('steplamp', { type: 'close', closing });
}

function isStillDue(run: Run, { id, attempt }: Step): boolean {
  const step = run.steps.find((each) => each.id === id);
  return isLive(run) && step?.phase === 'checking' && step.attempt === attempt && !holdingGate(run, step);
}

async function untilReleased({ store }: RunHandle): Promise<void> {
  while (store.state().halt) await setTimeout(POLL_MS);
}
