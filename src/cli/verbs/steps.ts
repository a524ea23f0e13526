import { resolve } from 'node:path';
import { formatCommand } from '../../engine/argv.ts';
import { readChainStep, weaknessesOf } from '../../engine/chain.ts';
import { refuseUnlessLive } from '../../engine/decide.ts';
import { doubtsInProof } from '../../engine/doubts.ts';
import { Refusal } from '../../engine/errors.ts';
import { describeFailure, passed } from '../../engine/proofs.ts';
import type { Gate, Run, Step } from '../../engine/run.ts';
import { holdingGate, isOpen, proofOf, unapproved } from '../../engine/steps.ts';
import { skipsEvidence } from '../../engine/work.ts';
import { drive, withTurnToCheck } from '../../runtime/checks/drive.ts';
import { riskOf, unclearedRisks } from '../../runtime/checks/proof-risk.ts';
import { jobsFor, prove } from '../../runtime/checks/prover.ts';
import { checkAgain } from '../../runtime/delivery/check-again.ts';
import { branchWarning } from '../../runtime/runs/branch.ts';
import { refuseToShedManifest, refuseWhileHalted } from '../../runtime/runs/foreground.ts';
import { handIn } from '../../runtime/runs/hand-in.ts';
import { ProjectSetup } from '../../runtime/runs/project-setup.ts';
import { noticeEdits } from '../../runtime/runs/run-files.ts';
import type { RunHandle } from '../../runtime/runs/run-handle.ts';
import { startChain } from '../../runtime/runs/start-run.ts';
import { actorAt } from '../../runtime/runs/who-is-asking.ts';
import { Store } from '../../store/store.ts';
import { confirm } from '../confirm.ts';
import { describeRun, describeWait } from '../describe-run.ts';
import { openRun, openRunAtHand } from '../foreground-run.ts';
import { withOwnProofs } from '../own-proofs.ts';
import type { Invocation, Outcome } from '../verb.ts';

export async function newChain({ args: [title = ''], options }: Invocation): Promise<Outcome> {
  const store = new Store(process.cwd());
  const actor = actorAt(store);
  if (options.active) refuseToShedManifest(store, actor);
  const steps = (options.step ?? []).map(readChainStep);
  const manifestPath = options.manifest === undefined ? undefined : resolve(options.manifest);
  const { id, run } = await startChain(new ProjectSetup(store), actor, {
    title,
    goal: options.goal ?? '',
    steps,
    manifestPath,
  });
  if (options.active) store.issue(actor, { type: 'foreground', run: id });
  const { fields, text } = describeRun(store, run);
  const advice =
    weaknessesOf(run).length > 0
      ? `Some steps lack a condition, or a proof that can fail. See: steplamp lint ${id}`
      : '';
  return { fields, text: `${text}\n\n${advice}` };
}

export async function check({ options }: Invocation): Promise<Outcome> {
  const atHand = openRunAtHand(options.run, { orElsewhere: true });
  if (atHand.run.ended === 'completed') return checkFinished(atHand);
  const handle = openMovableRun(options.run);
  const { run, store } = handle;
  const step = activeStep(run);
  const commands = proofOf(run, step);
  const gate = holdingGate(run, step);
  if (commands.length === 0)
    throw new Refusal(`${step.title} has no proof to run. "steplamp step-done" ends it as claimed.`);
  if (unapproved(run, commands).length > 0 || gate?.kind === 'manifest-changed')
    throw new Refusal('A person has not approved this proof yet. See: steplamp gate VIEW');
  const [risky] = unclearedRisks(handle, commands);
  if (risky)
    throw new Refusal(
      `The judge would stop \`${formatCommand(risky)}\`: ${riskOf(handle, risky)} To decide on it at a gate: steplamp step-done`,
    );
  const { proofs, outputs } = await withTurnToCheck(handle, () =>
    withOwnProofs(store, async (setting) =>
      prove(handle, setting, await handle.workspace.snapshot(), jobsFor(step.id, commands)),
    ),
  );
  const { fields } = describeRun(store, handle.issue('steplamp', { type: 'record-proofs', run: { proofs, outputs } }));
  const failure = proofs.find((proof) => !passed(proof));
  const error = failure ? describeFailure(failure) : proofs.flatMap((proof) => doubtsInProof(run, proof))[0]?.text;
  const text = error
    ? ''
    : `The proof of ${step.title} passes. The step is still open. End it with: steplamp step-done`;
  return { fields: { ...fields, passed: !error, proofs }, text, error };
}

async function checkFinished(handle: RunHandle): Promise<Outcome> {
  const { proofs, error } = await withOwnProofs(handle.store, (setting) => checkAgain(handle, setting));
  const { fields, text } = describeRun(handle.store, handle.run, { withGate: false, tree: proofs[0]?.tree });
  return { fields: { ...fields, passed: error === undefined, proofs }, text, error };
}

export async function stepDone({ options }: Invocation): Promise<Outcome> {
  const handle = openMovableRun(options.run);
  const actor = actorAt(handle.store);
  const meant = handle.run.steps.find(isOpen);
  return move(handle, meant, async () => {
    const step = handle.run.steps.find(isOpen);
    if (step?.id !== meant?.id || handle.run.ended)
      throw new Refusal('Another process advanced the run while this command waited. See: steplamp show');
    handle.issue(actor, { type: 'recheck' });
    const gate = step && holdingGate(handle.run, step);
    if (step?.phase === 'working' && (!gate || (gate.kind === 'takeover' && actor === 'person')))
      await handIn(handle, step, { actor });
  });
}

export async function advance({ options }: Invocation): Promise<Outcome> {
  const handle = openMovableRun(options.run);
  const { run, store } = handle;
  const step = activeStep(run);
  const actor = actorAt(store);
  const command = { type: 'advance', step: step.id, tree: run.tree } as const;
  handle.rehearse(actor, command);
  if (skipsEvidence(run, step))
    await confirm(store, `Skip "${step.title}"? It will be marked as skipped, never as proven.`);
  return move(handle, step, async () => {
    handle.issue(actor, { ...command, tree: await handle.workspace.snapshot() });
  });
}

function openMovableRun(name: string | undefined): RunHandle {
  const handle = openRun(name);
  refuseWhileHalted(handle.store);
  handle.refuseIfForeign();
  refuseUnlessLive(handle.run);
  noticeEdits(handle);
  return handle;
}

function activeStep(run: Run): Step {
  const step = run.steps.find(isOpen);
  if (!step) throw new Refusal('No step is active. See: steplamp show');
  return step;
}

/** Calls `act`, then runs the checks that become due. Fails if the step is still open or the run is at a gate. */
async function move(handle: RunHandle, step: Step | undefined, act: () => Promise<void>): Promise<Outcome> {
  const { store } = handle;
  const before = handle.run;
  await withTurnToCheck(handle, async () => {
    await act();
    await withOwnProofs(store, (setting) => drive(handle, setting, { spendsRounds: actorAt(store) !== 'person' }));
  });
  const { run } = handle;
  const gate = gateInTheWay(run, step);
  const { fields, text } = describeRun(store, run, { withGate: !gate });
  const proofs = run.proofs.filter(({ at }) => at >= before.updatedAt && !before.proofs.some((old) => old.at === at));
  const reasons = [
    failureSince(before, run) ?? (!gate && step && isStillOpen(run, step) && `${step.title} is still open.`),
    gate && `A person must decide: ${describeWait(run, gate)}`,
  ];
  const warning = gate ? undefined : await branchWarning(handle);
  const error = reasons.filter(Boolean).join('\n') || undefined;
  return { fields: { ...fields, proofs, warning }, text: `${text}\n\n${warning ?? ''}`, error };
}

function failureSince(before: Run, run: Run): string | undefined {
  const reopened = run.steps.find(
    (each) =>
      each.phase === 'working' &&
      each.feedback.length > 0 &&
      each.attempt > (before.steps.find(({ id }) => id === each.id)?.attempt ?? 0),
  );
  return reopened && `${reopened.title} is still open. ${reopened.feedback.at(-1)}`;
}

function isStillOpen(run: Run, step: Step): boolean {
  return run.steps.some(({ id, phase }) => id === step.id && phase !== 'ended');
}

function gateInTheWay(run: Run, step: Step | undefined): Gate | undefined {
  return step && isStillOpen(run, step) ? holdingGate(run, step) : run.gates.find(({ steps }) => steps.length === 0);
}
