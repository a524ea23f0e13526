import type { Mark, StartAgent } from '../../agents/agent.ts';
import { codexAgents } from '../../agents/codex/codex-agent.ts';
import { isOverBudget } from '../../engine/cost.ts';
import { describeError } from '../../engine/errors.ts';
import { LEAD, type Run, type Step } from '../../engine/run.ts';
import { holdingGate, isLive } from '../../engine/steps.ts';
import { keepsWorker, stepsNeedingWorker, workerId } from '../../engine/workers.ts';
import { prepareBriefing } from '../runs/briefing.ts';
import type { DrivenRun, Supervision } from '../supervision.ts';
import { listenerFor } from './events.ts';
import type { Message } from './outbox.ts';
import { specFor } from './role-spec.ts';
import { Worker } from './worker.ts';

/** A worker's process may end this often in one attempt at its step before a person is asked. */
const MOST_CRASHES = 3;

/** Keeps one worker for each role's step that needs one: starts it, wakes it when it is sent back, and ends it. */
export class RoleWorkers {
  private readonly active = new Map<string, Worker>();
  /** Dismissed workers whose process or tab is still there. */
  private readonly dismissed = new Map<string, Worker>();
  /** Steps whose last process must be gone before the next one can have its tab. */
  private readonly ending = new Set<string>();
  private readonly crashes = new Map<string, number>();
  private readonly marks = new WeakMap<Worker, Mark | undefined>();
  private isClosed = false;

  constructor(
    private readonly shared: Supervision,
    private readonly driven: DrivenRun,
    private readonly startAgent: StartAgent,
  ) {}

  get all(): Worker[] {
    return [...this.active.values()];
  }

  get isChangingOver(): boolean {
    return this.ending.size > 0;
  }

  /** Brings the workers in line with the run. Call it after every change. */
  update(mayStart: boolean): void {
    // Workers that are being ended would look like steps that need one.
    if (this.isClosed) return;
    const { handle } = this.driven;
    this.endAborted();
    for (const [step, worker] of this.active) {
      const { exit, hasFailed } = worker.state.now;
      if (exit) this.onCrash(step, worker, exit);
      else if (hasFailed || !keepsWorker(handle.run, step)) this.dismiss(step, worker);
      else this.wakeIfDue(worker);
    }
    const { run, store } = handle;
    for (const [step, worker] of [...this.dismissed, ...this.active]) this.mark(worker, markOf(run, step, worker));
    if (!mayStart || isOverBudget(run) || this.shared.halts.current) return;
    const { paused } = store.state();
    for (const step of stepsNeedingWorker(run)) {
      const isPaused = paused.includes(LEAD) || paused.includes(workerId(run, step));
      if (!isPaused && !this.active.has(step.id) && !this.ending.has(step.id)) this.start(step);
    }
  }

  /** Ends every worker, and takes its tab away. */
  async close(): Promise<void> {
    this.isClosed = true;
    const workers = [...this.active.values(), ...this.dismissed.values()];
    this.active.clear();
    this.dismissed.clear();
    await Promise.all(workers.map((worker) => worker.agent?.close()));
  }

  private start(step: Step): void {
    const previous = this.dismissed.get(step.id);
    this.dismissed.delete(step.id);
    if (previous && !previous.state.now.exit) {
      this.ending.add(step.id);
      void previous.agent?.end().then(() => this.ending.delete(step.id) && this.shared.checkout.changes.notify());
      return;
    }
    const { handle } = this.driven;
    const spec = specFor(handle, step, this.shared.forks);
    const { prompt, isFork, opening } = spec.role;
    const role = {
      step: step.id,
      title: step.title,
      repliesInProse: prompt === undefined || step.program !== undefined,
      isFork,
    };
    const ownRun = (): DrivenRun | undefined => (this.active.get(step.id) === worker ? this.driven : undefined);
    const worker: Worker = new Worker(spec.id, this.shared, ownRun, role);
    worker.outbox.expect({ key: 'opening', text: opening });
    handle.issue('steplamp', { type: 'start-worker', step: step.id });
    try {
      worker.agent = this.starterFor(step)(spec, listenerFor(worker));
      this.active.set(step.id, worker);
      prepareBriefing(handle, step);
    } catch (error) {
      handle.issue('steplamp', { type: 'fail-worker', step: step.id, reason: describeError(error), isItsFault: false });
    }
  }

  private starterFor({ program }: Step): StartAgent {
    if (program !== 'codex') return this.startAgent;
    const { childEnv: env, halts } = this.shared;
    return codexAgents({
      env,
      isPaused: () => halts.current !== undefined,
      evidenceDir: this.driven.handle.pathOf('codex-evidence'),
    });
  }

  private wakeIfDue(worker: Worker): void {
    const { turn, move, agent } = worker;
    const hasMessage = this.messagesFor(worker.id).length > 0;
    const isDue =
      move &&
      !isOverBudget(this.driven.handle.run) &&
      !turn.isWorking &&
      (hasMessage || (turn.awaitsMove && !worker.isPaused));
    const due: Message[] = isDue ? [{ key: 'wake', text: 'CONTINUE your step.' }] : [];
    worker.outbox.update(due, worker.canBeSentTo ? agent?.send : undefined);
  }

  /** Retires a worker, which may then write nothing. One that has just handed in may finish its turn first. */
  private dismiss(step: string, worker: Worker, { atOnce = false } = {}): void {
    this.active.delete(step);
    this.dismissed.set(step, worker);
    const { changes } = this.shared.checkout;
    const { turn } = worker;
    const isFinishing = !atOnce && (!turn.isWorking || turn.hasHandedOver);
    const untilFinished = async (): Promise<void> => {
      await changes.until(() => !worker.turn.isWorking || worker.state.now.exit || undefined);
      await worker.agent?.untilUnwatched();
    };
    void (isFinishing ? untilFinished() : Promise.resolve()).then(() => this.endIfCurrent(step, worker));
  }

  /** A later worker for the step has the same tab, and must not be ended in this one's place. */
  private async endIfCurrent(step: string, worker: Worker): Promise<void> {
    if (this.dismissed.get(step) === worker && !worker.state.now.exit) await worker.agent?.end();
  }

  private onCrash(id: string, worker: Worker, { code, lastLines }: { code: number; lastLines: string[] }): void {
    const step = worker.move;
    this.dismiss(id, worker);
    if (!step) return;
    const key = `${id} ${step.attempt}`;
    const count = (this.crashes.get(key) ?? 0) + 1;
    this.crashes.set(key, count);
    if (count < MOST_CRASHES) return;
    const reason = [`Its process ended ${count} times, last with exit code ${code}.`, ...lastLines].join('\n');
    this.driven.handle.issue('steplamp', { type: 'fail-worker', step: id, reason, isItsFault: false });
  }

  private endAborted(): void {
    const { handle } = this.driven;
    for (const { id, to, state, interrupt } of handle.store.state().messages) {
      if (interrupt !== 'abort' || state !== 'undelivered') continue;
      if (!handle.run.steps.some((step) => workerId(handle, step) === to)) continue;
      for (const [step, worker] of this.active) if (worker.id === to) this.dismiss(step, worker, { atOnce: true });
      handle.store.issue('steplamp', { type: 'mark', id, state: 'acknowledged' });
    }
  }

  private messagesFor(id: string): unknown[] {
    return this.driven.handle.store.state().messages.filter(({ to, state }) => to === id && state === 'undelivered');
  }

  private mark(worker: Worker, mark: Mark | undefined): void {
    if (this.marks.has(worker) && this.marks.get(worker) === mark) return;
    this.marks.set(worker, mark);
    worker.agent?.mark(mark);
  }
}

function markOf(run: Run, id: string, worker: Worker): Mark | undefined {
  const step = run.steps.find((each) => each.id === id);
  const { turn, hasFailed } = worker.state.now;
  if (!step || hasFailed || step.phase === 'rejected' || step.outcome === 'failed' || step.outcome === 'skipped')
    return 'failed';
  if (isLive(run) && holdingGate(run, step) && worker.driven()) return 'needs-person';
  if (!worker.move) return 'done';
  return worker.isBusy || (turn.awaitsMove && !worker.outbox.hasLost) ? undefined : 'needs-person';
}
