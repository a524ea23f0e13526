import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isLive } from '../engine/steps.ts';
import { oneLine } from '../engine/text.ts';
import { requirePerson } from '../runtime/runs/who-is-asking.ts';
import { claimant } from '../store/claim.ts';
import { Store } from '../store/store.ts';
import { chooseRun } from './choose-run.ts';
import { choose } from './confirm.ts';
import { printAside } from './print.ts';

/** The folder to start a new run in: this one, or the same one in a new worktree. */
export async function folderForNewRun(task: string, wanted: { worktree: boolean; mayAsk: boolean }): Promise<string> {
  const cwd = process.cwd();
  const store = new Store(cwd);
  if (!wanted.worktree && !(wanted.mayAsk && (await acceptsWorktree(store)))) return cwd;
  requirePerson(store);
  const [{ ProjectSetup }, { createWorktree }] = await Promise.all([
    import('../runtime/runs/project-setup.ts'),
    import('../runtime/worktrees/create.ts'),
  ]);
  const stop = new AbortController();
  const abort = (): void => stop.abort(new Error('Interrupted. No worktree was made.'));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, abort);
  try {
    // On a terminal, `beforeVerb` already shows progress.
    const onProgress = (text: string): unknown => process.stderr.isTTY || printAside(oneLine(text));
    const made = await createWorktree(new ProjectSetup(store), task, { signal: stop.signal, onProgress });
    process.once('exit', made.discardIfUnused);
    printAside(`Working in ${oneLine(made.root)}, on the branch ${made.branch}.`);
    return sameFolderIn(made.root, store, cwd);
  } finally {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.off(signal, abort);
  }
}

/** The run to resume, and the folder that it works in. */
export function folderOfRun(name: string | undefined): { run: string; cwd: string } {
  const cwd = process.cwd();
  const store = new Store(cwd);
  const run = chooseRun(store, name, { wantsLive: true });
  const own = store.storeOfRun(run);
  own.refuseIfCheckoutGone();
  return { run, cwd: own === store ? cwd : own.project.root };
}

/** Two runs cannot share a checkout, so a second is offered one of its own. */
async function acceptsWorktree(store: Store): Promise<boolean> {
  const { foreground } = store.state();
  if (foreground === undefined || !store.project.checkout || !store.runIds().includes(foreground)) return false;
  const isActive = claimant(store.driverClaim(foreground)) !== undefined && isLive(store.readRun(foreground));
  return (
    isActive &&
    (await choose(store, `The run ${foreground} is under way here.\nStart this one in a worktree of its own?`)) === 'y'
  );
}

function sameFolderIn(root: string, { project }: Store, cwd: string): string {
  const folder = join(root, relative(project.root, cwd));
  return existsSync(folder) ? folder : root;
}
