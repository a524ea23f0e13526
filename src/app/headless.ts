import { execa } from 'execa';
import { hasLeadMove } from '../agents/claude/next-move.ts';
import { readUserFlags } from '../agents/claude/user-flags.ts';
import { checkClaude } from '../agents/claude/version.ts';
import { describeError, Refusal } from '../engine/errors.ts';
import { LEAD } from '../engine/run.ts';
import { lampOf } from '../engine/status.ts';
import { currentGate, isLive } from '../engine/steps.ts';
import { clip } from '../engine/text.ts';
import { redact } from '../judge/redact.ts';
import { withOwnProcesses } from '../runtime/checks/own-processes.ts';
import { Follower } from '../runtime/follower.ts';
import { boundDirective, Divergence, whyNotApproved } from '../runtime/runs/directives.ts';
import { ProjectSetup } from '../runtime/runs/project-setup.ts';
import type { RunHandle } from '../runtime/runs/run-handle.ts';
import { requirePerson } from '../runtime/runs/who-is-asking.ts';
import { Session } from '../runtime/session/session.ts';
import { Store } from '../store/store.ts';
import type { Program } from '../terminal/host.ts';
import { MARKER_VARIABLE } from '../terminal/processes/table.ts';
import { resultFields, verifiedResult } from '../view/summary.ts';
import { HaltKeeper } from './halt-keeper.ts';
import { holdClaude } from './launch/hold-claude.ts';
import { openRequestedRun } from './launch/open-run.ts';
import { prepareClaude } from './launch/prepare-claude.ts';
import type { ClaudeRequest } from './launch/request.ts';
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

/** Claude may exit this often in a row with a move left and nothing changed. */
const MOST_IDLE_EXITS = 3;
const MOST_REPEATS = 40;

/** Drives a run with `claude -p` until it is done or needs a person. */
export async function runHeadless(request: ClaudeRequest, options: HeadlessOptions = {}): Promise<Ending> {
  const store = new Store(request.cwd, options.env);
  requirePerson(store);
  await checkLaunch(request, store.env);
  return withOwnProcesses(store, async (processes, marker) => {
    const follower = new Follower(new ProjectSetup(store), true);
    const halts = new HaltKeeper(follower, { ...processes, cancelTurn: async () => {} });
    const claude = await prepareClaude(store, request, async () => follower.setup);
    const { dir } = claude;
    const session = new Session({
      follower,
      halts,
      pane: { marker, type: async () => false },
      dir,
      isAttended: false,
      forks: request.fork === true,
    });
    holdClaude(claude, session);
    const publish = publisherTo(dir);
    follower.onChange(() =>
      follower.attempt('presence', () => publish(presenceOf(session, session.isGuarded ? 'guarded' : 'starting'))),
    );
    try {
      const opening = await openRequestedRun(follower, request);
      const handle = follower.driven;
      if (!handle || !opening)
        throw new Refusal(
          `Another steplamp (process ${follower.rival}) is driving that run. Follow it with: steplamp watch`,
        );
      follower.onChange(() => follower.attempt('lamp', () => options.onLamp?.(lampOf(handle.run))));
      const converse = (prompt: string): Promise<void> => {
        const { program } = claude.commandFor(handle.run);
        const env = { ...program.env, [MARKER_VARIABLE]: marker };
        return runClaude(session, { ...program, env, args: ['-p', ...program.args] }, prompt, processes.add);
      };
      follower.onChange(() => haltIfLooping(session));
      const halted = follower.until(() => halts.current);
      const failure = await Promise.race([
        workUntilStuck(session, handle, opening, converse, options),
        halted.then(() => undefined),
      ]).catch((error: unknown) => error);
      session.verdicts.flush();
      return await endingOf(session, handle, failure ?? session.driver.failure);
    } finally {
      claude.close();
      follower.close();
    }
  });
}

/** On screen a looping agent is flagged. Here nobody would see that, and it would spend without end. */
function haltIfLooping({ calls, halts }: Session): void {
  const loop = [...calls.doing.values()].find(({ repeats }) => repeats >= MOST_REPEATS);
  if (loop && !halts.current)
    halts.halt('steplamp', `The same call was made ${MOST_REPEATS} times in a row: ${loop.action}`);
}

export async function checkLaunch({ claudeArgs, cwd }: ClaudeRequest, env: NodeJS.ProcessEnv): Promise<void> {
  readUserFlags(claudeArgs, cwd);
  await checkClaude(env);
}

async function workUntilStuck(
  session: Session,
  handle: RunHandle,
  opening: string,
  converse: (prompt: string) => Promise<void>,
  { standIn }: HeadlessOptions,
): Promise<undefined> {
  boundDirective(handle);
  for (let prompt = opening, idleExits = 0; idleExits < MOST_IDLE_EXITS; prompt = 'CONTINUE the run.') {
    await session.driver.settle();
    const { run } = handle;
    if (!isLive(run) || session.driver.failure || session.halts.current || session.store.state().paused.includes(LEAD))
      return undefined;
    if (!hasLeadMove(run) && !run.steps.some(({ agent }) => agent)) {
      if (!standIn || run.gates.length === 0) return undefined;
      await standIn(handle);
      continue;
    }
    await converse([...session.outbox.takeAll(), prompt].join('\n\n'));
    session.crew.release(() => true, { lost: false });
    idleExits = handle.run.steps === run.steps ? idleExits + 1 : 0;
  }
  throw new Refusal(`Claude ended ${MOST_IDLE_EXITS} times without moving the run.`);
}

async function runClaude(
  session: Session,
  { file, args, cwd, env }: Program,
  prompt: string,
  onSpawn: (pid: number) => void,
): Promise<void> {
  session.isGuarded = false;
  session.apiError = undefined;
  const child = execa(file, args, { cwd, env, extendEnv: false, input: prompt, reject: false, all: true });
  if (child.pid !== undefined) onSpawn(child.pid);
  const { failed, exitCode, signal, all } = await child;
  if (failed)
    throw new Refusal(`Claude exited with ${exitCode ?? signal}: ${clip(redact(session.apiError ?? all ?? ''), 1000)}`);
  if (!session.isGuarded)
    throw new Refusal("Claude never called steplamp's hooks, so it was not guarded. See: steplamp doctor");
}

async function endingOf(session: Session, handle: RunHandle, failure: unknown): Promise<Ending> {
  const { run, dir } = handle;
  const result = verifiedResult(handle.store, run, run.ended ? await handle.workspace.snapshot() : run.tree);
  const { lamp, verdict } = result;
  const steps = result.steps.map(({ step: { id, title }, status, stale }) => ({ id, title, status, stale }));
  const end = (exitCode: Ending['exitCode'], outcome: string, error?: string): Ending => ({
    exitCode,
    result: { ok: exitCode === 0, outcome, error, run: run.id, dir, lamp, steps, ...resultFields(result) },
  });
  if (failure)
    return failure instanceof Divergence
      ? end(3, 'diverged', failure.message)
      : end(1, 'failed', describeError(failure));
  if (verdict === 'abandoned') return end(1, 'failed', 'The run was abandoned.');
  if (verdict === 'failed') return end(1, 'failed', `It ended with a failed step. ${lamp}`);
  if (verdict === 'stale') return end(1, 'failed', `Files have changed since they were proven. ${lamp}`);
  if (verdict === 'done') return end(0, 'done');
  const halt = session.halts.current;
  if (halt) return end(2, 'waiting', `The project is halted: ${halt.reason}`);
  const gate = currentGate(run);
  if (run.parked) return end(2, 'waiting', `The run is parked. Go on with: steplamp resume ${run.id}`);
  if (!gate)
    return end(2, 'waiting', 'The run is paused. Lift that with "steplamp interrupt continue REASON", and resume.');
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
