import { ProjectSetup } from '../runtime/runs/project-setup.ts';
import { RunHandle } from '../runtime/runs/run-handle.ts';
import { Store } from '../store/store.ts';
import { runAtHand } from '../view/run-at-hand.ts';
import { runToRead } from '../view/summary.ts';

/** The foreground run of the project that the current folder is in. */
export function openRun(): RunHandle {
  const store = new Store(process.cwd());
  return new RunHandle(new ProjectSetup(store), store.requireRun());
}

/** The named run, the foreground one, or the one that finished last. */
export function openRunAtHand(name?: string): RunHandle {
  const store = new Store(process.cwd());
  return new RunHandle(new ProjectSetup(store), runAtHand(store, name));
}

export function openRunToRead(name?: string): RunHandle {
  const store = new Store(process.cwd());
  return new RunHandle(new ProjectSetup(store), runToRead(store, name));
}
