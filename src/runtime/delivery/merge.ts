import { Refusal } from '../../engine/errors.ts';
import { listSome } from '../../engine/text.ts';
import { runAttended } from '../../workspace/commit/attended.ts';
import { branchNameOf, checkoutOf, defaultRefs, isAncestor, tipOf } from '../../workspace/commit/branches.ts';
import { gitIn, listPaths } from '../../workspace/commit/read-files.ts';
import { uncommittedPaths } from '../../workspace/commit/status.ts';
import { askGit } from '../../workspace/git.ts';
import { readHead } from '../../workspace/repository.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { ownWorktreeOf } from '../worktrees/remove.ts';
import { planIncoming } from './baseline.ts';
import type { AttendedSetting } from './commit-proven.ts';
import { pathsOfRun } from './proven-files.ts';
import { closeAgain, notFinished, sendToBuilder } from './reopen.ts';

/** Other runs may be merged while this one's checks run. */
const MOST_TRIES = 5;

/** The branch that the run's worktree was made from, or else the main checkout's, or else the default branch. */
export async function baseBranchOf({ store, workspace }: RunHandle): Promise<string | undefined> {
  const madeFrom = ownWorktreeOf(store)?.baseBranch;
  if (madeFrom && (await tipOf(workspace.root, madeFrom))) return madeFrom;
  const ofMainCheckout = store.worktree && (await readHead(store.project.mainRoot)).branch;
  return ofMainCheckout || (await defaultRefs(workspace.root)).map(branchNameOf)[0];
}

/** Merges `base` into the run's branch and proves the result. Only then does `base` move, by a fast-forward. */
export async function mergeIntoBase(handle: RunHandle, base: string, setting: AttendedSetting): Promise<void> {
  const { root } = handle.workspace;
  const own = new Set(await pathsOfRun(handle, handle.run.tree));
  const edited = (await uncommittedPaths(root)).filter((path) => own.has(path));
  if (edited.length > 0)
    throw new Refusal(
      `The work is committed, but ${base} stays as it was: ${listSome(edited)} also holds uncommitted edits, which the checks would see and the merge would leave out. Commit or remove those, and finish again.`,
    );
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const tip = (await tipOf(root, base)) ?? '';
    if (await isAncestor(root, 'HEAD', tip)) return;
    if (!(await isAncestor(root, tip, 'HEAD'))) await bringIn(handle, base, tip, setting);
    else if (await fastForward(root, base, tip, setting)) return;
  }
  throw new Refusal(`${base} kept moving while the merge was being proven, and stays as it was. Try again.`);
}

async function bringIn(handle: RunHandle, base: string, tip: string, setting: AttendedSetting): Promise<void> {
  const { workspace } = handle;
  const { root } = workspace;
  const git = gitIn(root);
  const from = (await git(['merge-base', 'HEAD', tip])).toString().trim();
  const signs = await askGit(['config', '--type=bool', 'commit.gpgSign'], { cwd: root });
  const attendance = signs === 'true' ? setting : { ...setting, lendTerminal: undefined };
  const merge = [
    'git',
    'merge',
    '--ff',
    '--commit',
    '--no-squash',
    '--no-edit',
    `--message=Merge branch '${base}'`,
    tip,
  ];
  const { isOk, output } = await runAttended(merge, root, attendance);
  const conflicts = isOk ? [] : await listPaths(git, 'diff', '--name-only', '--relative', '--diff-filter=U');
  if (!isOk && conflicts.length === 0) {
    await git(['merge', '--abort'], { accept: [128] });
    throw new Refusal(`${base} stays as it was. Git could not merge it into the run's branch:\n${output}`);
  }
  // The builder edits files and never runs git, so git's merge ends here. The next commit gets both parents.
  if (!isOk) await git(['reset', '--quiet']);
  const tree = await workspace.snapshot();
  const { move } = await planIncoming(handle, tree, [{ from, to: tip, isLocal: false }]);
  handle.issue('person', { type: 'move-baseline', ...move, merging: isOk ? undefined : tip });
  if (!isOk) {
    const how = 'Edit them so that both sets of changes work, and remove the conflict markers. Do not run git.';
    await sendToBuilder(handle, `Merging ${base} left conflicts in ${listSome(conflicts, 50)}. ${how}`);
  }
  if (!isOk || !(await closeAgain(handle, setting, tree)))
    throw notFinished(
      handle,
      `${base} stays as it was: ${isOk ? 'the merged files are not proven' : 'the merge has conflicts'}.`,
    );
}

/** Resolves to false if `base` is no longer at `tip`. */
async function fastForward(root: string, base: string, tip: string, setting: AttendedSetting): Promise<boolean> {
  const head = (await gitIn(root)(['rev-parse', 'HEAD'])).toString().trim();
  const checkout = await checkoutOf(root, base);
  const { isOk, output } = await runAttended(
    checkout
      ? ['git', 'merge', '--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore', head]
      : ['git', 'update-ref', '-m', 'merge: Fast-forward', `refs/heads/${base}`, head, tip],
    checkout ?? root,
    { ...setting, lendTerminal: undefined },
  );
  if (isOk || (await tipOf(root, base)) !== tip) return isOk;
  throw new Refusal(`The merged files pass, but ${base} stays as it was. Git said:\n${output}`);
}
