import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { messageOf, Refusal } from '../../engine/errors.ts';
import { listSome } from '../../engine/text.ts';
import { mainTopOf, worktreeTopOf } from '../../store/checkout.ts';
import { claimant, runningPid } from '../../store/claim.ts';
import { namesIn } from '../../store/files.ts';
import { originOf, type WorktreeOrigin, worktreeOfRun } from '../../store/run-worktree.ts';
import { Store } from '../../store/store.ts';
import { isAncestor, tipOf } from '../../workspace/commit/branches.ts';
import { isSameVersion, readVersion } from '../../workspace/file-version.ts';
import { askGit, git, splitRecords } from '../../workspace/git.ts';
import { CLAUDE_LOCAL_FILES } from '../../workspace/worktree/include.ts';
import { unsharedSubmodules } from '../../workspace/worktree/submodules.ts';
import { runChanges } from '../checks/ignored-changes.ts';
import { ProjectSetup } from '../runs/project-setup.ts';
import { RunHandle } from '../runs/run-handle.ts';

/** A worktree that steplamp made. One that the person made is never removed. */
export interface OwnWorktree extends WorktreeOrigin {
  store: Store;
  top: string;
  runs: string[];
  /** A run there is unfinished, or a steplamp is open on it. */
  isInUse: boolean;
}

export function ownWorktrees(store: Store): OwnWorktree[] {
  const { checkout, root } = store.project;
  if (!checkout) return [];
  return namesIn(join(checkout.commonDir, 'worktrees')).flatMap((name) => {
    const top = originOf(checkout.commonDir, name) && worktreeTopOf(checkout.commonDir, name);
    const place = top && join(top, relative(checkout.top, root));
    return (place && existsSync(place) && ownWorktreeOf(new Store(place, store.env))) || [];
  });
}

/** `store` is the worktree's own, such as a `RunHandle`'s. */
export function ownWorktreeOf(store: Store): OwnWorktree | undefined {
  const { checkout } = store.project;
  const noted = checkout?.worktree && originOf(checkout.commonDir, checkout.worktree);
  if (!checkout || !noted || !store.hasCheckout) return undefined;
  const { maker, ...origin } = noted;
  const runs = store.runIds().filter((id) => worktreeOfRun(store.runDir(id))?.name === checkout.worktree);
  const isBusy = (id: string): boolean => !store.readRun(id).ended || claimant(store.driverClaim(id)) !== undefined;
  const isInUse = runs.length === 0 ? runningPid(maker) !== undefined : runs.some(isBusy);
  return { ...origin, store, top: checkout.top, runs, isInUse };
}

/** What would be lost with a worktree: uncommitted files, ignored files that its runs wrote, and commits on no branch. */
export async function unsavedWork({ store, top, runs }: OwnWorktree): Promise<string[]> {
  const { root, mainRoot, checkout } = store.project;
  const args = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=none'];
  const isCopy = (path: string): boolean =>
    CLAUDE_LOCAL_FILES.some(
      (own) =>
        join(root, own) === join(top, path) &&
        isSameVersion(readVersion(join(root, own)), readVersion(join(mainRoot, own))),
    );
  const uncommitted = splitRecords(await git(args, { cwd: top })).map((record) => record.slice(3));
  const ignored: string[] = [];
  for (const id of runs) {
    const handle = new RunHandle(new ProjectSetup(store), id);
    const { baseline, knownWrites } = handle.run;
    // Its snapshots may have been pruned.
    const changes = await runChanges(handle, baseline, await handle.workspace.snapshot()).catch(() => []);
    for (const { path, kind, isIgnored, isRoutine } of changes)
      if (isIgnored && kind !== 'deleted' && (!isRoutine || knownWrites.includes(path))) ignored.push(path);
  }
  const onNoBranch = await askGit(
    ['rev-list', '-1', '--abbrev-commit', 'HEAD', '--not', '--branches', '--remotes', '--tags'],
    { cwd: top },
  );
  const submodules = await unsharedSubmodules(top, mainTopOf(checkout?.commonDir ?? top));
  return [
    ...new Set([...uncommitted.filter((path) => !isCopy(path)), ...ignored]),
    ...(onNoBranch ? [`the commit ${onNoBranch}`] : []),
    ...submodules.map((path) => `commits in the submodule ${path}`),
  ];
}

/**
 * Removes a worktree whose work is committed, or any other once the person has agreed to lose `accepted`. Its branch
 * stays, unless the branch that it was made from holds all of it.
 */
export async function removeWorktree(worktree: OwnWorktree, accepted: readonly string[] = []): Promise<void> {
  const { store, top, runs, branch, baseBranch } = worktree;
  const unfinished = runs.filter((id) => !store.readRun(id).ended);
  if (unfinished.length > 0) throw new Refusal(`The worktree ${top} was kept: ${listSome(unfinished)} is unfinished.`);
  const unsaved = (await unsavedWork(worktree)).filter((item) => !accepted.includes(item));
  if (unsaved.length > 0)
    throw new Refusal(
      `The worktree ${top} was kept, because this is not committed: ${listSome(unsaved)}. To remove it anyway: steplamp prune`,
    );
  const cwd = store.project.checkout?.commonDir ?? top;
  // This process may have been started in it.
  if (isMainThread && process.cwd().startsWith(top) && existsSync(store.project.mainRoot))
    process.chdir(store.project.mainRoot);
  await git(['worktree', 'remove', '--force', top], { cwd });
  const tip = await tipOf(cwd, branch);
  if (tip && baseBranch && (await isAncestor(cwd, tip, `refs/heads/${baseBranch}`)))
    await askGit(['branch', '--quiet', '-D', branch], { cwd });
}

/** Removes a merged run's worktree if it can, and resolves to a sentence on what happened. A failure undoes nothing. */
export async function tidyWorktree(store: Store): Promise<string> {
  const worktree = ownWorktreeOf(store);
  if (!worktree) return '';
  if (worktree.isInUse) return `The worktree ${worktree.top} is still open. Remove it later with: steplamp prune`;
  return removeWorktree(worktree).then(() => `Removed the worktree ${worktree.top}.`, messageOf);
}
