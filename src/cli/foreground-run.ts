import { Store } from '../store/store.ts';
import { ProjectSetup } from '../supervisor/project-setup.ts';
import { RunHandle } from '../supervisor/run-handle.ts';

/** The named run, or the foreground one, of the project that the current folder is in. */
export function openRun(name?: string): RunHandle {
  const store = new Store(process.cwd());
  return new RunHandle(new ProjectSetup(store), store.requireRun(name));
}
