import { describeObstacles } from '../agents/claude/obstacles.ts';
import { readUserFlags } from '../agents/claude/user-flags.ts';
import { checkClaude } from '../agents/claude/version.ts';
import { withoutScreen } from '../agents/claude/without-screen.ts';
import { costFields, describeLimit } from '../engine/cost.ts';
import { describeError, Refusal } from '../engine/errors.ts';
import { lampOf } from '../engine/status.ts';
import { currentGate, isLive } from '../engine/steps.ts';
import { clip } from '../engine/text.ts';
import { maskInHurry } from '../judge/known-secrets.ts';
import { Checkout } from '../runtime/checkout.ts';
import { withOwnProcesses } from '../runtime/checks/own-processes.ts';
import { HaltKeeper } from '../runtime/halt-keeper.ts';
import { boundDirective, Divergence, whyNotApproved } from '../runtime/runs/directives.ts';
import { ProjectSetup } from '../runtime/runs/project-setup.ts';
import type { RunHandle } from '../runtime/runs/run-handle.ts';
import { requirePerson } from '../runtime/runs/who-is-asking.ts';
import { whyNotGuarded } from '../runtime/runs/why-not-guarded.ts';
import type { Supervision } from '../runtime/supervision.ts';
import type { Supervisor } from '../runtime/supervisor.ts';
import type { Worker } from '../runtime/workers/worker.ts';
import { Store } from '../store/store.ts';
import { MARKER_VARIABLE } from '../terminal/processes/table.ts';
import { resultFields, verifiedResult } from '../view/summary.ts';
import { openRequestedRun } from './launch/open-run.ts';
import { type PreparedClaude, prepareClaude } from './launch/prepare-claude.ts';
import type { ClaudeRequest } from './launch/request.ts';
import { supervise } from './launch/supervise.ts';
import { presenceOf, publisherTo } from './screen/presence.ts';

export interface Ending {
  /** 0 done, 1 failed, 2 waiting for a person, 3 the directive no longer matches. */
  exitCode: 0 | 1 | 2 | 3;
  result: { ok: boolean; error?: string; [field: string]: unknown };
}

export interface HeadlessOptions {
  env?: NodeJS.ProcessEnv;
  onLamp?(lamp: string): void;
  /** Decides a gate in a person's place. Only the demo, on its own sample repository, does. */
  standIn?(handle: RunHandle): Promise<void>;
}

const MOST_REPEATS = 40;

/** Drives a run with `claude -p` until it is done or needs a person. */
export async function runHeadless(request: ClaudeRequest, options: HeadlessOptions = {}): Promise<Ending> {
  maskInHurry();
  const store = new Store(request.cwd, options.env);
  requirePerson(store);
  await checkLaunch(request, store.env);
  return withOwnProcesses(store, async (processes, marker) => {
    const checkout = new Checkout(new ProjectSetup(store), true);
    const { changes, problems } = checkout;
    let claude: PreparedClaude | undefined;
    let supervisor: Supervisor | undefined;
    try {
      const halts = new HaltKeeper(checkout, { ...processes, cancelTurn: async () => {} });
      const runProcess = withoutScreen({ [MARKER_VARIABLE]: marker }, processes.add);
      claude = await prepareClaude(store, request, async () => checkout.setup, runProcess);
      supervisor = supervise(claude, { checkout, halts, marker, isAttended: false });
      const opening = await openRequestedRun(checkout, request);
      const handle = checkout.driven;
      if (!handle || !opening)
        throw new Refusal(
          `Another steplamp (process ${checkout.lockHolder}) is driving that run. Follow it with: steplamp watch`,
        );
      changes.subscribe(() =>
        problems.attempt('lamp', () => options.onLamp?.(describeLimit(handle.run, Date.now()) ?? lampOf(handle.run))),
      );
      const failure = await work(supervisor, claude, handle, opening, options).catch((error: unknown) => error);
      // Halted workers are frozen and cannot exit when asked, so they are left for `withOwnProcesses` to kill.
      if (!halts.current) await supervisor.close();
      return await endingOf(halts, handle, failure);
    } finally {
      supervisor?.shared.verdicts.flush();
      claude?.close();
      checkout.close();
    }
  });
}

/** Halts when a worker keeps repeating a call. The screen only flags that, but headless it would spend money unseen. */
function haltIfLooping({ calls, halts }: Supervision): void {
  const loop = [...calls.doing.values()].find(({ repeats }) => repeats >= MOST_REPEATS);
  if (loop && !halts.current)
    halts.halt('steplamp', `The same call was made ${MOST_REPEATS} times in a row: ${loop.action}`);
}

export async function checkLaunch({ claudeArgs, cwd }: ClaudeRequest, env: NodeJS.ProcessEnv): Promise<void> {
  readUserFlags(claudeArgs, cwd);
  await checkClaude(env);
}

/** Resolves once nothing more can happen without a person. */
async function work(
  supervisor: Supervisor,
  claude: PreparedClaude,
  handle: RunHandle,
  opening: string,
  { standIn }: HeadlessOptions,
): Promise<undefined> {
  const { shared, runtime } = supervisor;
  const { changes, problems } = shared.checkout;
  boundDirective(handle);
  supervisor.startLead((listener) => claude.startAgent(claude.leadFor(handle.run).spec, listener));
  const publish = publisherTo(claude.dir);
  changes.subscribe(() => {
    const isGuarded = supervisor.workers.some(({ state }) => state.now.isGuarded);
    problems.attempt('presence', () => publish(presenceOf(supervisor, isGuarded ? 'guarded' : 'starting')));
    haltIfLooping(shared);
  });
  supervisor.go(opening);
  for (;;) {
    await changes.until(
      () =>
        problems.diskFault ||
        shared.halts.current ||
        supervisor.runtime !== runtime ||
        isAtRest(supervisor) ||
        undefined,
    );
    // The disk is full: nothing more can be journalled, and nobody is here to free space.
    if (problems.diskFault) throw new Refusal(problems.diskFault);
    if (shared.halts.current) return undefined;
    if (runtime?.driver.failure) throw runtime.driver.failure;
    const error = supervisor.workers.find(({ state }) => state.now.error)?.state.now.error;
    if (error) throw new Refusal(`Claude stopped, and no round was spent: ${clip(error.message, 1000)}`);
    if (!standIn || !isLive(handle.run) || handle.run.gates.length === 0) return undefined;
    await standIn(handle);
  }
}

function isAtRest(supervisor: Supervisor): boolean {
  supervisor.update();
  const { workers, runtime } = supervisor;
  for (const worker of workers) refuseIfBroken(worker);
  const isOwnWorkLeft =
    runtime && (runtime.driver.isBusy || runtime.driver.isMeasuring || runtime.roles.isChangingOver);
  return !isOwnWorkLeft && !workers.some(({ isBusy }) => isBusy);
}

function refuseIfBroken({ state, shared }: Worker): void {
  const { setup } = shared.checkout;
  const { exit, isGuarded, hasTools, activity } = state.now;
  if (hasTools === false || setup.claude.obstacles.some(({ isUnseen }) => isUnseen))
    throw new Refusal(whyNotGuarded(setup, 'tools'));
  if (exit?.code === 0 && !isGuarded) throw new Refusal(whyNotGuarded(setup, 'hooksInTurn'));
  if (exit)
    throw new Refusal(
      `Claude exited with ${exit.code}: ${clip(exit.lastLines.join('\n'), 1000)} ${describeObstacles(setup.claude.obstacles)}`.trim(),
    );
  if (activity === 'idle' && !isGuarded) throw new Refusal(whyNotGuarded(setup, 'hooksInTurn'));
}

async function endingOf(halts: HaltKeeper, handle: RunHandle, failure: unknown): Promise<Ending> {
  const { run, dir } = handle;
  const result = verifiedResult(handle.store, run, run.ended ? await handle.workspace.snapshot() : run.tree);
  const { lamp, verdict } = result;
  const steps = result.steps.map(({ step: { id, title }, status, stale }) => ({ id, title, status, stale }));
  const end = (exitCode: Ending['exitCode'], outcome: string, error?: string): Ending => ({
    exitCode,
    result: {
      ok: exitCode === 0,
      outcome,
      error,
      run: run.id,
      dir,
      root: handle.store.project.root,
      branch: run.branch,
      lamp,
      steps,
      ...resultFields(result),
      cost: costFields(run),
    },
  });
  if (failure)
    return failure instanceof Divergence
      ? end(3, 'diverged', failure.message)
      : end(1, 'failed', describeError(failure));
  if (verdict === 'abandoned') return end(1, 'failed', 'The run was abandoned.');
  if (verdict === 'failed') return end(1, 'failed', `The run ended with a failed step. ${lamp}`);
  if (verdict === 'stale') return end(1, 'failed', `Files have changed since they were proven. ${lamp}`);
  if (verdict === 'done') return end(0, 'done');
  const halt = halts.current;
  if (halt) return end(2, 'waiting', `The project is halted: ${halt.reason}`);
  const gate = currentGate(run);
  if (run.parked) return end(2, 'waiting', `The run is parked. Go on with: steplamp resume ${run.id}`);
  if (!gate)
    return end(
      2,
      'waiting',
      'The run is paused. End the pause with "steplamp interrupt continue REASON", then: steplamp resume --headless',
    );
  const directive = boundDirective(handle);
  const reasons = [
    gate.question,
    ...(gate.details ?? []).map((detail) => detail.replace(/(?<![.?!:])$/, '.')),
    ...(directive ? whyNotApproved(handle, directive, gate) : []),
  ];
  return end(
    2,
    'waiting',
    `${clip(reasons.join(' '), 3000)} Decide with "steplamp gate", then: steplamp resume --headless`,
  );
}
