import type { StartAgent } from '../agents/agent.ts';
import { isLive } from '../engine/steps.ts';
import { asksForForks } from '../engine/team-request.ts';
import { stepsNeedingWorker } from '../engine/workers.ts';
import { Mem0Forwarder } from '../memory/mem0/forwarder.ts';
import { Observed } from './changes.ts';
import type { AttendedSetting } from './delivery/commit-proven.ts';
import { Driver } from './driver.ts';
import { WriteTracker } from './guard/write-tracker.ts';
import { LineTester } from './line-tester.ts';
import type { RunHandle } from './runs/run-handle.ts';
import type { DrivenRun, Supervision } from './supervision.ts';
import { RoleWorkers } from './workers/role-workers.ts';
import type { Worker } from './workers/worker.ts';

const NOT_GOING = 'This run has work waiting. Type "continue" to Claude to go on with it.';
const NO_FORKS =
  'Builders will not be forks: Claude was started without --fork. To fork them, quit and run: steplamp resume';

/** Runs one run in its own root: records who wrote what, runs its proofs, and keeps its roles' workers. */
export class RunRuntime implements DrivenRun {
  readonly writes: WriteTracker;
  readonly driver: Driver;
  readonly roles: RoleWorkers;
  readonly awaitedGates = new Set<string>();
  private readonly lines: LineTester;
  private readonly mem0?: Mem0Forwarder;
  private readonly closing = new AbortController();
  private readonly state: Observed<{ isGoing: boolean }>;
  /** The count of the person's instructions and decisions when the run was opened. One more resumes its workers. */
  private readonly saidAtStart: number;
  private firstSession?: string;

  constructor(
    readonly handle: RunHandle,
    private readonly shared: Supervision,
    startAgent: StartAgent,
  ) {
    const { checkout, halts, calls, childEnv } = shared;
    this.state = new Observed(checkout.changes, { isGoing: false as boolean });
    this.saidAtStart = this.timesSpoken;
    this.writes = new WriteTracker(handle, checkout);
    const setting: AttendedSetting = {
      env: childEnv,
      lendTerminal: shared.lendTerminal,
      isPaused: () => halts.current !== undefined,
      takeShell: () => calls.takeShell(),
      session: () => this.firstSession,
      signal: this.closing.signal,
    };
    this.driver = new Driver(handle, checkout, this.writes, setting);
    this.lines = new LineTester(handle, setting, {
      isBusy: () => this.driver.isBusy || this.driver.isMeasuring || calls.isShellWanted,
      onResults: checkout.changes.notify,
    });
    const { mem0 } = handle.setup.config.memory;
    this.mem0 = mem0 && new Mem0Forwarder(handle.store, mem0, this.closing.signal);
    this.roles = new RoleWorkers(shared, this, startAgent);
    if (!shared.forks && isLive(handle.run) && asksForForks(handle.run.goal)) checkout.problems.set('notice', NO_FORKS);
  }

  /** False from when the run is picked up until the person asks for it to go on. */
  get isGoing(): boolean {
    return this.state.now.isGoing;
  }

  go(): void {
    this.state.set({ isGoing: true });
  }

  /** Starts whatever is due. `mayStartWorkers` is false until the hooks are known to work. */
  update(mayStartWorkers: boolean): void {
    if (this.timesSpoken > this.saidAtStart) this.go();
    const { isGoing } = this.state.now;
    this.mem0?.follow(this.handle.run);
    this.firstSession ??= this.roles.all.find(({ state }) => state.now.conversation)?.state.now.conversation?.id;
    this.driver.startIfDue();
    this.lines.update();
    this.roles.update(mayStartWorkers && isGoing);
    const stopped = this.roles.all.find(({ state }) => state.now.error && !state.now.resumesAt);
    this.shared.checkout.problems.set('worker', stopped && describeStop(stopped));
    const isWaiting = !isGoing && stepsNeedingWorker(this.handle.run).length > 0;
    this.shared.checkout.problems.set('not-going', isWaiting ? NOT_GOING : undefined);
  }

  async close(): Promise<void> {
    if (!this.shared.isAttended && this.shared.checkout.driven === this.handle) await this.lines.finishIfQuick();
    this.closing.abort();
    for (const source of ['worker', 'not-going', 'drive', 'disk']) this.shared.checkout.problems.set(source, undefined);
    await Promise.all([this.lines.stop(), this.roles.close()]);
  }

  private get timesSpoken(): number {
    const { decisions, instructions } = this.handle.run;
    return decisions.length + instructions.length;
  }
}

function describeStop({ role, state }: Worker): string {
  return `${role?.title} has stopped, and spent no round: ${state.now.error?.message} Type in its pane to go on.`;
}
