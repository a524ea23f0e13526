import { setTimeout } from 'node:timers/promises';
import { CHAIN } from '../engine/chain.ts';
import type { TreeId } from '../engine/evidence.ts';
import type { Argv } from '../engine/manifest.ts';
import { latestProof, vouchingCommands } from '../engine/proofs.ts';
import type { ProofRecord, Run } from '../engine/run.ts';
import { isLive, writes } from '../engine/steps.ts';
import { isSameCode } from '../engine/tree-id.ts';
import type { CopyOptions } from '../evidence/copy.ts';
import { findTestedLines } from '../evidence/tested-lines.ts';
import { inTurn, mayRepeat, type ProofSetting } from './checks/command-turn.ts';
import { runsTests } from './checks/extra-run.ts';
import { savedLines, saveLines } from './checks/saved-lines.ts';
import { savedResults } from './checks/saved-results.ts';
import type { RunHandle } from './runs/run-handle.ts';

export interface Surroundings {
  /** True while steplamp or a worker runs a command, or waits to. */
  isBusy(): boolean;
  onResults(): void;
}

/** Time spent running tests, for one tree. */
const BUDGET_MS = 120_000;
/** Longer than the interval at which others poll for the turn, so that they can run between two of these commands. */
const POLL_MS = 60;
const QUICK_CHECKS_MS = 1000;
const LONGEST_EXIT_WAIT_MS = 3000;

/** Finds which changed lines are tested, whenever no other command needs to run. Nothing waits for it. */
export class LineTester {
  private current?: { tree: TreeId; checksMs: number; stop: AbortController; done: Promise<void> };
  private hasSeenLive = false;

  constructor(
    private readonly handle: RunHandle,
    private readonly setting: ProofSetting,
    private readonly surroundings: Surroundings,
  ) {}

  /** Call it on every change. */
  update(): void {
    const { run, journal } = this.handle;
    // Not for a run that was already over when it was opened.
    this.hasSeenLive ||= isLive(run);
    const tree = this.hasSeenLive && !journal.isForeign && !this.setting.signal?.aborted ? provenTree(run) : undefined;
    if (isSameCode(tree, this.current?.tree)) return;
    this.stop();
    if (tree === undefined) return;
    const proofs = vouchingCommands(run)
      .flatMap((argv) => latestProof(run, argv) ?? [])
      .filter(runsTests);
    const stop = new AbortController();
    const checksMs = proofs.reduce((total, { durationMs }) => total + durationMs, 0);
    // The result decides nothing, so an error here must not stop the run.
    const done = this.measure(tree, proofs, checksMs, stop.signal).catch(() => {});
    this.current = { tree, checksMs, stop, done };
  }

  /** Called before steplamp exits. It waits for a very quick test suite, but not for a slower one. */
  async finishIfQuick(): Promise<void> {
    this.update();
    if (this.current && this.current.checksMs <= QUICK_CHECKS_MS)
      await Promise.race([this.current.done, setTimeout(LONGEST_EXIT_WAIT_MS, undefined, { ref: false })]);
  }

  /** Resolves once its command has ended, and what it found is saved. */
  stop(): Promise<void> | undefined {
    const { current } = this;
    this.current = undefined;
    current?.stop.abort();
    return current?.done;
  }

  private async measure(tree: TreeId, proofs: ProofRecord[], checksMs: number, signal: AbortSignal): Promise<void> {
    const { handle, surroundings } = this;
    const checks = proofs.flatMap(({ argv, tree: ranOn }) => {
      const report = savedResults(handle, argv, ranOn)?.report;
      return report && mayRepeat(handle, argv) ? { argv, report } : [];
    });
    // Every proof must be repeatable, since one that is left out might be the only one to notice a hunk.
    if (checks.length === 0 || checks.length < proofs.length || savedLines(handle, tree)?.isFinal) return;
    let spentMs = 0;
    const lines = await findTestedLines({
      workspace: handle.workspace,
      from: handle.run.baseline,
      to: tree,
      checks,
      signal,
      hasTime: (runs) => spentMs + runs * checksMs <= BUDGET_MS,
      inTurn: (argv, work) =>
        this.whenIdle(argv, signal, async (options) => {
          const result = await work(options);
          if (!options.signal?.aborted) spentMs += result.durationMs;
          return result;
        }),
      onProgress(soFar) {
        saveLines(handle, { ...soFar, tree, isFinal: false });
        surroundings.onResults();
      },
    });
    // Another tree's results may have been saved since this was stopped.
    if (signal.aborted && this.current) return;
    saveLines(handle, { ...lines, tree, isFinal: !signal.aborted });
    surroundings.onResults();
  }

  /** Runs `work` in its turn. If anyone else then wants to run a command, it is stopped, and done again afterwards. */
  private async whenIdle<Result>(
    argv: Argv,
    stopped: AbortSignal,
    work: (options: CopyOptions) => Promise<Result>,
  ): Promise<Result> {
    const { handle, setting, surroundings } = this;
    for (;;) {
      await setTimeout(POLL_MS, undefined, { signal: stopped });
      if (surroundings.isBusy() || setting.isPaused()) continue;
      const turn = new AbortController();
      const watch = setInterval(() => (stopped.aborted || surroundings.isBusy()) && turn.abort(), POLL_MS / 2);
      try {
        const job = { label: 'tested-lines', argv, isQuiet: true };
        return await inTurn(handle, { ...setting, signal: turn.signal }, job, ({ options }) => work(options));
      } catch (error) {
        if (!turn.signal.aborted) throw error;
      } finally {
        clearInterval(watch);
      }
    }
  }
}

/** The tree whose checks have passed and whose tests have been compared, if no step is about to change it. */
function provenTree(run: Run): TreeId | undefined {
  const isSettled = run.steps.every((step) => !writes(step) || step.phase !== 'working');
  const isWanted = run.pipeline !== CHAIN && (isLive(run) || run.ended === 'completed');
  return isWanted && isSettled && isSameCode(run.comparison?.tree, run.tree) ? run.comparison?.tree : undefined;
}
