import { join } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import type { TreeId } from '../../engine/evidence.ts';
import { resultOf } from '../../engine/result.ts';
import { listSome, oneLine } from '../../engine/text.ts';
import { isSameCode } from '../../engine/tree-id.ts';
import type { FinishChoices } from '../../view/finishing.ts';
import { newBranchFor, refuseBadBranchName, tipOf } from '../../workspace/commit/branches.ts';
import type { Files } from '../../workspace/commit/commit.ts';
import { hasIncoming, headMoves } from '../../workspace/commit/incoming.ts';
import { gitIn, groupByRepository, listPaths, topOf } from '../../workspace/commit/read-files.ts';
import { uncommittedPaths } from '../../workspace/commit/status.ts';
import { readVersion } from '../../workspace/file-version.ts';
import { isSameContent } from '../../workspace/merge-versions.ts';
import { findRepository, type Head } from '../../workspace/repository.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { type BaselinePlan, describeBaseline, planIncoming, planSinceFinished } from './baseline.ts';
import { branchNameFor, messageFor, titleOf } from './commit-message.ts';
import { baseBranchOf } from './merge.ts';
import { ofUnsureOrigin, pathsOfRun, type Uncommitted, uncommittedFiles } from './proven-files.ts';
import { type PullRequestPlan, planPullRequest } from './pull-request.ts';
import { refuseUnlessAtRest } from './reopen.ts';

/** All that `finish` would do. Making it changes nothing. */
export interface FinishPlan extends Uncommitted {
  /** The snapshot that the files come from. */
  tree: TreeId;
  /** The commit and the finished tree that the plan was made for. */
  head?: string;
  finishedTree?: TreeId;
  /** Set when the proof has to be run again, as after a pull. */
  incoming?: BaselinePlan;
  branch: string;
  isNewBranch: boolean;
  message: string;
  unsure: string[];
  /** Edits that stay uncommitted: in the run's own files, made after the proof; and in any other file. */
  editedSince: string[];
  leftAlone: string[];
  /** Those, and the files that have changed since the proof, as by a commit or a stash. */
  mayDiffer: string[];
  mergeInto?: string;
  pullRequest?: PullRequestPlan;
}

const LONGEST_MESSAGE = 50_000;
const FILES_SHOWN = 30;

export async function planFinish(handle: RunHandle, choices: FinishChoices): Promise<FinishPlan> {
  const { run, workspace } = handle;
  const { root } = workspace;
  // In a large project this takes longer than all the other questions to git, which are asked meanwhile.
  const status = uncommittedPaths(root);
  status.catch(() => {});
  const [repository, head] = await Promise.all([findRepository(root), workspace.head(), refuseUnlessAtRest(handle)]);
  if (!repository) throw new Refusal(`${root} is not in a git repository, so there is nowhere to commit.`);
  const { verdict, lamp } = resultOf(run, run.tree);
  if (verdict === 'failed')
    throw new Refusal(`This run did not end proven. ${lamp}. Send it back with: steplamp reopen NOTE`);
  const message = choices.message ?? messageFor(run);
  if (!message.trim() || message.length > LONGEST_MESSAGE || message.includes('\0'))
    throw new Refusal(`The commit message must not be empty, or longer than ${LONGEST_MESSAGE} characters.`);

  const incoming = await planProofAgain(handle, head.commit, verdict === 'stale');
  const tree = incoming?.move.tree ?? run.tree;
  const [uncommitted, unlikeHead, branches] = await Promise.all([
    filesToCommit(handle, tree, incoming?.move.trees[run.baseline]),
    incoming || !head.commit
      ? undefined
      : workspace.differingFrom(tree, { objects: repository.objects, tree: `${head.commit}:${repository.prefix}` }),
    chooseBranches(handle, head, choices),
  ]);
  const { files } = uncommitted;
  const hasCommits = run.commits.length > 0 || (await pathsOfRun(handle, tree)).length > 0;
  if (files.size === 0 && !hasCommits) throw new Refusal('The run changed no file, so there is nothing to commit.');
  const branch = files.size > 0 || choices.branch || !head.branch ? branches.branch : head.branch;
  const [proven, dirty] = await Promise.all([workspace.readFiles(tree, [...files.keys()]), status]);
  const isLeftOut = (path: string): boolean => !files.has(path) || !isSameContent(files.get(path), proven.get(path));
  const leftAlone = dirty.filter(isLeftOut);
  // A committed file that the snapshot has as HEAD does is as it was proven. Only for any other is the disk read again.
  const known = new Set([...dirty, ...files.keys()]);
  const later = incoming || unlikeHead?.every((path) => known.has(path)) ? [] : await changedSince(handle, tree);
  return {
    ...uncommitted,
    tree,
    head: head.commit,
    finishedTree: run.finishedTree,
    incoming,
    branch,
    isNewBranch: branch !== head.branch && (await tipOf(root, branch)) === undefined,
    message,
    unsure: run.edits.some(({ paths }) => paths.length > 0) ? ofUnsureOrigin(run, [...files.keys()]) : [],
    editedSince: editedSince(root, [...files.keys()], proven),
    leftAlone,
    mayDiffer: [...new Set([...leftAlone, ...later, ...[...files.keys()].filter(isLeftOut)])],
    mergeInto: branches.mergeInto === branch ? undefined : branches.mergeInto,
    pullRequest: choices.pr ? await planPullRequest(handle, branch) : undefined,
  };
}

/** The run's own files at `tree`, less what is committed and what the person had changed before it began. */
export async function filesToCommit(handle: RunHandle, tree: TreeId, baseline?: TreeId): Promise<Uncommitted> {
  const { merging } = handle.run;
  const paths = await pathsOfRun(handle, tree, baseline);
  // A merge commit starts from the other branch's files, so it needs everything that this branch has changed.
  const ofBranch = merging
    ? await listPaths(
        gitIn(handle.workspace.root),
        'diff',
        '--name-only',
        '--no-renames',
        '--relative',
        `${merging}...HEAD`,
      )
    : [];
  return uncommittedFiles(handle, tree, [...new Set([...paths, ...ofBranch])], {
    withoutEarlierEdits: true,
    against: merging,
  });
}

/** Plans a new proof, of the files as they are now, if the old one no longer fits the branch that it would go on. */
async function planProofAgain(
  handle: RunHandle,
  head: string | undefined,
  isStale: boolean,
): Promise<BaselinePlan | undefined> {
  const { run, workspace } = handle;
  const moves = run.head && head ? await headMoves(workspace.root, run.head, head) : [];
  // The proven version of a file would undo a later edit that the person has committed.
  const mayUndoCommit = async (): Promise<boolean> => {
    if (head === (run.commits.at(-1)?.id ?? run.head)) return false;
    const paths = await pathsOfRun(handle, run.tree);
    return editedSince(workspace.root, paths, await workspace.readFiles(run.tree, paths)).length > 0;
  };
  const isDue = isStale || !isSameCode(run.tree, run.finishedTree) || (await mayUndoCommit());
  if (!isDue && !hasIncoming(moves)) return undefined;
  const plan = await planIncoming(handle, await workspace.snapshot(), moves);
  return isDue || plan.paths.length > 0 ? planSinceFinished(handle, plan) : undefined;
}

/** The files of the project's own repository that are no longer as they were at `tree`. */
async function changedSince({ workspace }: RunHandle, tree: TreeId): Promise<string[]> {
  const paths = (await workspace.changes(tree, await workspace.snapshot())).map(({ path }) => path);
  const byRepository = groupByRepository(workspace.root, paths);
  return [...(byRepository.get(topOf(workspace.root) ?? '')?.values() ?? [])];
}

/** Those of `paths` that differ on disk from their proven versions. A file too large for a snapshot is not compared. */
function editedSince(root: string, paths: string[], proven: Files): string[] {
  const isLarge = (path: string): boolean => proven.has(path) && !proven.get(path)?.content;
  return paths.filter((path) => !isLarge(path) && !isSameContent(proven.get(path), readVersion(join(root, path))));
}

async function chooseBranches(
  handle: RunHandle,
  head: Head,
  { branch: named, merge, pr }: FinishChoices,
): Promise<{ branch: string; mergeInto?: string }> {
  const { run, workspace } = handle;
  const { root } = workspace;
  if (merge && pr) throw new Refusal('Choose one of --merge and --pr.');
  if (named !== undefined) await refuseBadBranchName(root, named);
  if (merge) {
    const mergeInto = named ?? (await baseBranchOf(handle));
    if (!mergeInto || !(await tipOf(root, mergeInto)))
      throw new Refusal(
        `${mergeInto ? `There is no branch ${mergeInto}` : 'This run has no base branch'} to merge into. Name one with --branch.`,
      );
    return { branch: head.branch ?? (await newBranchFor(root, branchNameFor(titleOf(run)))) ?? mergeInto, mergeInto };
  }
  const suggested = run.manifest?.value?.branch ?? branchNameFor(titleOf(run));
  const isSettled = run.commits.at(-1)?.branch === head.branch && head.branch !== undefined;
  const fresh = named === undefined && !isSettled && suggested !== head.branch;
  const branch = named ?? (fresh ? await newBranchFor(root, suggested) : undefined) ?? head.branch ?? suggested;
  if (branch === head.branch) return { branch };
  await refuseBadBranchName(root, branch);
  const tip = await tipOf(root, branch);
  if (tip !== undefined && tip !== head.commit)
    throw new Refusal(`The branch ${branch} exists, and holds other commits. Name a new one, or add --merge.`);
  return { branch };
}

/** What a person is shown before they confirm. */
export function describeFinish(plan: FinishPlan): string[] {
  const { changes, branch, incoming, mergeInto, pullRequest } = plan;
  const list = (lead: string, paths: string[]): string[] =>
    paths.length > 0 ? [`${lead}: ${oneLine(listSome(paths))}`] : [];
  const commit = [
    `Commit to ${plan.isNewBranch ? 'a new branch,' : 'the branch'} ${branch}:`,
    ...changes.slice(0, FILES_SHOWN).map(({ kind, path }) => `  ${kind.padEnd(8)} ${oneLine(path)}`),
    ...(changes.length > FILES_SHOWN ? [`  and ${changes.length - FILES_SHOWN} more`] : []),
    '',
    ...plan.message
      .trim()
      .split('\n')
      .map((line) => `  │ ${line}`),
    '',
  ];
  return [
    ...(incoming?.paths.length ? [describeBaseline(incoming)] : []),
    ...(incoming ? ['The checks will run again first, on the files as they are now.', ''] : []),
    ...(changes.length > 0 ? commit : [`The run's work is already committed, on ${branch}.`]),
    ...list('Claude was not seen to write these, so check that they are not your own edits', plan.unsure),
    ...list('These also hold your edits from before the run, which cannot be kept out', plan.mixed),
    ...list(
      'Edited since the proof. Only the proven version is committed (steplamp check proves the rest)',
      plan.editedSince,
    ),
    ...list('Your other edits stay uncommitted', plan.leftAlone),
    ...(mergeInto ? [`Then merge it into ${mergeInto}, if the merged files pass the checks.`] : []),
    ...(pullRequest
      ? [
          `Then push ${branch} to ${pullRequest.remote}, and ${pullRequest.url ? `update ${pullRequest.url}` : 'open a pull request'} with the receipt as its description.`,
        ]
      : []),
  ];
}
