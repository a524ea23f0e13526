import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, relative } from 'node:path';
import { formatCommand } from '../../engine/argv.ts';
import { Refusal } from '../../engine/errors.ts';
import { plural } from '../../engine/text.ts';
import { redact } from '../../judge/redact.ts';
import { type Checkout, checkoutAt, mainTopOf } from '../../store/checkout.ts';
import { ownIdentity, waitForClaim } from '../../store/claim.ts';
import { makeDir, PRIVATE_DIR } from '../../store/files.ts';
import { loadConfig } from '../../store/formats/config.ts';
import { prepareRunsDir, projectJournalName } from '../../store/project.ts';
import { noteOrigin, type WorktreeOrigin, worktreeOfRun } from '../../store/run-worktree.ts';
import { type Store, slugOf } from '../../store/store.ts';
import { MARKER_VARIABLE } from '../../terminal/processes/table.ts';
import { tipOf } from '../../workspace/commit/branches.ts';
import { digest } from '../../workspace/disk.ts';
import { askGit, git, gitEnvironment } from '../../workspace/git.ts';
import { readHead } from '../../workspace/repository.ts';
import { runCommand } from '../../workspace/run-command.ts';
import { copyFiles, includedFiles } from '../../workspace/worktree/include.ts';
import { cloneSubmodules } from '../../workspace/worktree/submodules.ts';
import { withProgress } from '../progress.ts';
import { refuseWhileHalted } from '../runs/foreground.ts';
import type { ProjectSetup } from '../runs/project-setup.ts';

export interface NewWorktree extends WorktreeOrigin {
  /** The project's folder in it. */
  root: string;
  /** Takes the worktree and its branch away again, unless a run has been started there. */
  discardIfUnused(): void;
}

export interface WorktreeOptions {
  signal?: AbortSignal;
  /** The value by which the halt key finds the set-up's processes. */
  marker?: string;
  /** Called as each set-up command starts. `withProgress` shows the same. */
  onProgress?(text: string): void;
}

const SETUP_TIMEOUT_MS = 30 * 60_000;

/** Makes a worktree on a new branch from the current commit, ready to work in. If any of that fails, nothing is left. */
export async function createWorktree(
  setup: ProjectSetup,
  task: string,
  options: WorktreeOptions = {},
): Promise<NewWorktree> {
  const { store } = setup;
  const { checkout, root } = store.project;
  const commands = setup.config.worktree_setup;
  if (!checkout) throw new Refusal('A worktree needs a git repository, and this project is not in one.');
  if (commands.length === 0 && loadConfig(store.project).worktree_setup.length > 0)
    throw new Refusal('The worktree_setup commands of this project run as you. Read them first with: steplamp trust');
  refuseWhileHalted(store);
  prepareRunsDir(store.project);

  return withProgress(root, 'Making a worktree', async (report) => {
    const included = includedFiles(root);
    included.catch(() => {});
    await store.searchForSecrets();
    const { top, origin, discardIfUnused } = await addWorktree(store, checkout, slugOf(redact(task)), options.signal);
    const made = { ...origin, root: join(top, relative(checkout.top, root)), discardIfUnused };
    try {
      await cloneSubmodules(checkout.top, top);
      if (!existsSync(made.root)) throw new Refusal(`${root} has no committed files, so a worktree would not have it.`);
      // In a subfolder, this is what marks the project's root.
      if (made.root !== top) makeDir(join(made.root, '.steplamp'));
      const files = await included;
      report(`Copying ${plural(files.length, 'ignored file')} into the worktree`);
      await copyFiles(root, made.root, files);
      for (const [at, argv] of commands.entries()) {
        const text = `Setting up the worktree (${at + 1}/${commands.length}): ${formatCommand(argv)}`;
        report(text);
        options.onProgress?.(text);
        await runSetup(store, argv, made, options);
      }
      options.signal?.throwIfAborted();
      return made;
    } catch (error) {
      discardIfUnused();
      throw error;
    }
  });
}

/**
 * The folder for worktrees. It is outside the checkout, so that the person's test runners and watchers never see it.
 */
function worktreesDirOf({ env }: Store, { commonDir }: Checkout): string {
  const data = env.XDG_DATA_HOME || join(env.HOME || homedir(), '.local/share');
  const dir = join(
    data,
    'steplamp/worktrees',
    `${slugOf(basename(mainTopOf(commonDir)))}-${digest(commonDir).slice(0, 6)}`,
  );
  makeDir(dir, PRIVATE_DIR);
  return realpathSync.native(dir);
}

async function addWorktree(
  store: Store,
  checkout: Checkout,
  slug: string,
  signal: AbortSignal | undefined,
): Promise<{ top: string; origin: WorktreeOrigin; discardIfUnused(): void }> {
  const { commonDir, top: cwd } = checkout;
  const [{ branch: baseBranch, commit: baseCommit }, configured] = await Promise.all([
    readHead(cwd),
    askGit(['config', 'checkout.workers'], { cwd }),
  ]);
  if (!baseCommit) throw new Refusal('A worktree starts from a commit, and this repository has none yet.');
  const parent = worktreesDirOf(store, checkout);
  // Git fails if it finds another worktree half made.
  const release = await waitForClaim(join(store.project.runsDir, '.adding-worktree'), signal);
  try {
    const isTaken = async (name: string): Promise<boolean> =>
      [
        join(parent, name),
        join(commonDir, 'worktrees', name),
        join(store.project.runsDir, projectJournalName(name)),
      ].some((path) => existsSync(path)) || (await tipOf(cwd, `steplamp/${name}`)) !== undefined;
    let name = slug;
    for (let count = 2; await isTaken(name); count++) name = `${slug}-${count}`;
    const [top, branch] = [join(parent, name), `steplamp/${name}`];
    const discardIfUnused = (): void => {
      if (store.runIds().some((id) => worktreeOfRun(store.runDir(id))?.name === name)) return;
      // Uses spawnSync instead of the asynchronous `git` helper, since this also runs while the process exits.
      const run = (...args: string[]): unknown => spawnSync('git', args, { cwd, env: gitEnvironment() });
      run('worktree', 'remove', '--force', '--force', top);
      run('update-ref', '-d', `refs/heads/${branch}`, baseCommit);
      for (const path of [top, join(store.project.runsDir, projectJournalName(name))])
        rmSync(path, { recursive: true, force: true });
    };
    try {
      // Unless the person has set a number, git writes the files on one core.
      const workers = ['-c', `checkout.workers=${configured ?? 0}`];
      await git([...workers, 'worktree', 'add', '--quiet', '--no-track', '-b', branch, top, baseCommit], { cwd });
    } catch (error) {
      discardIfUnused();
      throw error;
    }
    const origin = { branch, baseBranch, baseCommit };
    noteOrigin(commonDir, checkoutAt(top)?.worktree ?? name, { ...origin, maker: ownIdentity() });
    return { top, origin, discardIfUnused };
  } finally {
    release();
  }
}

async function runSetup(
  store: Store,
  argv: string[],
  { root }: NewWorktree,
  { signal, marker }: WorktreeOptions,
): Promise<void> {
  const logPath = join(store.project.runsDir, `.setup-${basename(root)}.log`);
  const { outcome, exitCode, tail } = await runCommand(argv, {
    cwd: root,
    env: marker ? { ...store.env, [MARKER_VARIABLE]: marker } : store.env,
    isPaused: () => store.state().halt !== undefined,
    logPath,
    timeoutMs: SETUP_TIMEOUT_MS,
    signal,
  });
  if (outcome === 'passed') return rmSync(logPath, { force: true });
  signal?.throwIfAborted();
  const how = exitCode === undefined ? 'did not finish' : `exited with ${exitCode}`;
  throw new Refusal(
    `The worktree could not be set up, so no run was started. "${formatCommand(argv)}" ${how}:\n${tail}\nIts output is in ${logPath}`,
  );
}
