import { describeError } from '../../engine/errors.ts';
import { vouchingSteps } from '../../engine/proofs.ts';
import type { Run, Step } from '../../engine/run.ts';
import { isStale } from '../../engine/status.ts';
import { currentGate, isLive } from '../../engine/steps.ts';
import { isSameCode } from '../../engine/tree-id.ts';
import { forgottenPath } from '../../memory/forgotten.ts';
import { Observed } from '../../runtime/changes.ts';
import type { Checkout } from '../../runtime/checkout.ts';
import { isInScope, runChanges } from '../../runtime/checks/ignored-changes.ts';
import type { RunHandle } from '../../runtime/runs/run-handle.ts';
import { readText } from '../../store/files.ts';
import { FORGOTTEN_FILE } from '../../store/project.ts';
import type { ChangeView, GateView } from '../../view/model.ts';
import { gateView } from './gate-view.ts';
import type { Surveyed } from './run-view.ts';

const SHORTEST_POLL_MS = 2000;
/** Keeps the polling to about 2% of a core, however large the project is. */
const IDLE_PER_LOOK = 50;

/** Works out a run's changes and its gate card in the background, and keeps them until their inputs change. */
export class Surveyor {
  private readonly found: Observed<{
    /** A snapshot that is not in the journal, and the state of the run when it was taken. */
    lastLook?: { tree: string; over: string };
    changes: ChangeView[];
    gate?: GateView;
  }>;
  private changesKey?: string;
  private forgotten?: string;
  private lookedFor?: string;
  private watching?: NodeJS.Timeout;
  private lookMs = 0;

  constructor(
    private readonly checkout: Pick<Checkout, 'changes' | 'problems' | 'shown' | 'watchAlso'>,
    readonly handle: RunHandle,
  ) {
    this.found = new Observed(checkout.changes, { changes: [] as ChangeView[] });
  }

  survey(): Surveyed {
    const { run, journal } = this.handle;
    const tree = this.shownTree();
    if (journal.isForeign) return { tree, changes: [] };
    const key = JSON.stringify([run.baseline, tree, run.amendments.length, run.approvedManifest?.text]);
    if (key !== this.changesKey) {
      this.changesKey = key;
      this.inBackground(this.countChanges(key, tree));
    }
    const gate = currentGate(run);
    // A gate's card lists the changed files, so a fresh snapshot is taken for each gate: the journal's may be old.
    if ((isLive(run) || run.ended === 'completed') && this.lookedFor !== (gate?.hash ?? '')) {
      this.lookedFor = gate?.hash ?? '';
      this.inBackground(this.lookAtDisk());
    }
    const hasForgotten = this.followForgotten(gate?.approvesManifest === true);
    if (hasForgotten || gate?.hash !== this.found.now.gate?.hash) {
      this.found.set({ gate: gate && gateView(this.handle, gate) });
      if (gate?.approvesManifest) this.inBackground(this.countFiles(tree));
    }
    this.watchForEdits();
    return { tree, changes: this.found.now.changes, gate: this.found.now.gate };
  }

  async lookAtDisk(): Promise<string> {
    const over = momentOf(this.handle.run);
    const tree = await this.handle.workspace.snapshot();
    this.found.set({ lastLook: { tree, over } });
    return tree;
  }

  /**
   * Polls the disk while a step shows as proven, since no hook reports the person's own edits and they make it stale.
   */
  private watchForEdits(): void {
    if (this.watching || !this.showsFreshProof()) return;
    const look = async (): Promise<void> => {
      const startedAt = performance.now();
      const over = momentOf(this.handle.run);
      const tree = await this.handle.workspace.snapshot();
      this.lookMs = performance.now() - startedAt;
      if (!isSameCode(tree, this.shownTree())) this.found.set({ lastLook: { tree, over } });
    };
    const poll = async (): Promise<void> => {
      if (this.showsFreshProof()) await look();
      this.watching = undefined;
      this.watchForEdits();
    };
    // After a failure, the next change to the run starts the polling again.
    const stop = (): void => {
      this.watching = undefined;
    };
    const wait = Math.max(SHORTEST_POLL_MS, this.lookMs * IDLE_PER_LOOK);
    this.watching = setTimeout(() => poll().catch(stop), wait).unref();
  }

  /** A scope's card lists memory entries, and any steplamp may forget one while it is open. True if one has. */
  private followForgotten(listsMemory: boolean): boolean {
    const { store } = this.handle;
    this.checkout.watchAlso(
      'forgotten',
      listsMemory ? [{ folder: store.project.runsDir, only: [FORGOTTEN_FILE] }] : [],
    );
    if (!listsMemory) return false;
    const before = this.forgotten;
    this.forgotten = readText(forgottenPath(store));
    return this.forgotten !== before;
  }

  private showsFreshProof(): boolean {
    const { run } = this.handle;
    const isFresh = (step: Step): boolean => !isStale(run, step, this.shownTree());
    return this.checkout.shown === this.handle && vouchingSteps(run).some(isFresh);
  }

  private shownTree(): string {
    const { run } = this.handle;
    const { lastLook } = this.found.now;
    return lastLook?.over === momentOf(run) ? lastLook.tree : run.tree;
  }

  private async countChanges(key: string, tree: string): Promise<void> {
    const { handle } = this;
    const { baseline } = handle.run;
    const inScope = new Map(
      (await runChanges(handle, baseline, tree)).map((each) => [each.path, isInScope(handle, each)]),
    );
    const stats = await handle.workspace.withIgnored.stats(baseline, tree, [...inScope.keys()]);
    if (key !== this.changesKey) return;
    this.found.set({ changes: stats.map((change) => ({ ...change, inScope: inScope.get(change.path) === true })) });
  }

  private async countFiles(tree: string): Promise<void> {
    const files = await this.handle.workspace.listFiles(tree);
    const gate = currentGate(this.handle.run);
    if (gate && gate.hash === this.found.now.gate?.hash) this.found.set({ gate: gateView(this.handle, gate, files) });
  }

  private inBackground(work: Promise<unknown>): void {
    const { problems } = this.checkout;
    void work.then(
      () => problems.set('survey', undefined),
      (error: unknown) => problems.set('survey', describeError(error)),
    );
  }
}

/** A key that changes when the run records a newer tree, a proof or its end. Any of them outdates `lastLook`. */
function momentOf({ tree, proofs, ended }: Run): string {
  return `${tree} ${proofs.at(-1)?.at} ${ended}`;
}
