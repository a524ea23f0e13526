import { describeError } from '../../engine/errors.ts';
import type { Run } from '../../engine/run.ts';
import { currentGate, isLive } from '../../engine/steps.ts';
import { isInScope, runChanges } from '../../runtime/checks/ignored-changes.ts';
import type { Follower } from '../../runtime/follower.ts';
import type { RunHandle } from '../../runtime/runs/run-handle.ts';
import type { ChangeView, GateView } from '../../view/model.ts';
import { gateView } from './gate-view.ts';
import type { Surveyed } from './run-view.ts';

/** Works out a run's changes and its gate card in the background, and keeps them until their inputs change. */
export class Surveyor {
  /** A look at the disk that the journal does not have, and the moment of the run that it was taken at. */
  private glimpse?: { tree: string; over: string };
  private changes: { key?: string; views: ChangeView[] } = { views: [] };
  private gate?: GateView;
  private lookedFor?: string;

  constructor(
    private readonly follower: Follower,
    readonly handle: RunHandle,
  ) {}

  survey(): Surveyed {
    const { run, journal } = this.handle;
    const tree = this.glimpse?.over === momentOf(run) ? this.glimpse.tree : run.tree;
    if (journal.isForeign) return { tree, changes: [] };
    const key = JSON.stringify([run.baseline, tree, run.amendments.length, run.approvedManifest?.text]);
    if (key !== this.changes.key) {
      this.changes.key = key;
      this.inBackground(this.countChanges(key, tree));
    }
    const gate = currentGate(run);
    // A card leads with the changed files, so it starts from the disk rather than from the journal.
    if (isLive(run) && this.lookedFor !== (gate?.hash ?? '')) {
      this.lookedFor = gate?.hash ?? '';
      this.inBackground(this.lookAtDisk());
    }
    if (gate?.hash !== this.gate?.hash) {
      this.gate = gate && gateView(this.handle, gate);
      if (gate?.approvesManifest) this.inBackground(this.countFiles(tree));
    }
    return { tree, changes: this.changes.views, gate: this.gate };
  }

  async lookAtDisk(): Promise<string> {
    const over = momentOf(this.handle.run);
    const tree = await this.handle.workspace.snapshot();
    this.glimpse = { tree, over };
    this.follower.changed();
    return tree;
  }

  private async countChanges(key: string, tree: string): Promise<void> {
    const { handle } = this;
    const { baseline } = handle.run;
    const inScope = new Map(
      (await runChanges(handle, baseline, tree)).map((each) => [each.path, isInScope(handle, each)]),
    );
    const stats = await handle.workspace.withIgnored.stats(baseline, tree, [...inScope.keys()]);
    if (key !== this.changes.key) return;
    this.changes.views = stats.map((change) => ({ ...change, inScope: inScope.get(change.path) === true }));
  }

  private async countFiles(tree: string): Promise<void> {
    const files = await this.handle.workspace.listFiles(tree);
    const gate = currentGate(this.handle.run);
    if (gate && gate.hash === this.gate?.hash) this.gate = gateView(this.handle, gate, files);
  }

  private inBackground(work: Promise<unknown>): void {
    const { follower } = this;
    void work
      .then(
        () => follower.problems.delete('survey'),
        (error: unknown) => follower.problems.set('survey', describeError(error)),
      )
      .then(() => follower.changed());
  }
}

/** A proof can pass at the tree that the journal had already, and it still outdates an earlier look. */
function momentOf({ tree, proofs, ended }: Run): string {
  return `${tree} ${proofs.at(-1)?.at} ${ended}`;
}
