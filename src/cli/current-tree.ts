import { ProjectSetup } from '../runtime/runs/project-setup.ts';
import { RunHandle } from '../runtime/runs/run-handle.ts';
import type { Store } from '../store/store.ts';

/** The run's files as they are now. If they cannot be read, this matches no tree, so that nothing shows as proven. */
export async function currentTree(store: Store, id: string): Promise<string> {
  try {
    return await new RunHandle(new ProjectSetup(store), id).workspace.snapshot();
  } catch {
    return '';
  }
}
