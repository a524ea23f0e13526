import { ProjectSetup } from '../runtime/runs/project-setup.ts';
import { RunHandle } from '../runtime/runs/run-handle.ts';
import { Store } from '../store/store.ts';
import { runAtHand } from '../view/run-at-hand.ts';
import { runToRead } from '../view/summary.ts';
import { chooseRun, runElsewhere } from './choose-run.ts';

/** The run to act on: see `chooseRun`. */
export function openRun(name: string | undefined, { wantsLive = true } = {}): RunHandle {
  const store = new Store(process.cwd());
  const handle = new RunHandle(new ProjectSetup(store), chooseRun(store, name, { wantsLive }));
  handle.store.refuseIfCheckoutGone();
  return handle;
}

/** Like `openRun`, but with no run in the foreground it opens the one that finished last. */
export function openRunAtHand(name: string | undefined, { orElsewhere = false } = {}): RunHandle {
  const store = new Store(process.cwd());
  return openRun((name === undefined && orElsewhere && runElsewhere(store, false)) || runAtHand(store, name));
}

export function openRunToRead(name?: string): RunHandle {
  const store = new Store(process.cwd());
  return new RunHandle(new ProjectSetup(store), runToRead(store, name ?? runElsewhere(store, false)));
}

/** The first line of a question about a run in a worktree, where it may not be plain which run is meant. */
export function namingRun({ id, store }: RunHandle): string {
  return store.worktree ? `Run ${id}\n` : '';
}
