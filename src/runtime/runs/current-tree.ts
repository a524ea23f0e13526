import { lampOf } from '../../engine/status.ts';
import type { Store } from '../../store/store.ts';
import type { RunSummary } from '../../view/model.ts';
import { asVerified } from '../../view/summary.ts';
import { ProjectSetup } from './project-setup.ts';
import { RunHandle } from './run-handle.ts';

/**
 * The tree id of the run's files now. If they cannot be read, it is an id that matches no tree, so nothing is proven.
 */
export async function currentTree(store: Store, id: string): Promise<string> {
  try {
    return await new RunHandle(new ProjectSetup(store), id).workspace.snapshot();
  } catch {
    return '';
  }
}

/** Gives each finished run the lamp that `show` would. Runs that are about the same folders share one look at the disk. */
export function withCurrentLamps(store: Store, runs: RunSummary[]): Promise<RunSummary[]> {
  const trees = new Map<string, Promise<string>>();
  return Promise.all(
    runs.map(async (summary) => {
      const { id, source, problem } = summary;
      const run = source === 'steplamp' && !problem ? store.readRun(id) : undefined;
      if (run?.ended !== 'completed') return summary;
      const own = store.storeOfRun(id);
      const siblings = run.approvedManifest?.value?.target_repos ?? [];
      const key = own.hasCheckout ? JSON.stringify([own.project.root, siblings]) : id;
      const tree = trees.get(key) ?? currentTree(store, id);
      trees.set(key, tree);
      return { ...summary, lamp: lampOf(asVerified(own, run), await tree) };
    }),
  );
}
