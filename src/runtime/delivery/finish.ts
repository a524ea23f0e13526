import { Refusal } from '../../engine/errors.ts';
import { listSome } from '../../engine/text.ts';
import { replaceFile } from '../../store/files.ts';
import { switchInPlace } from '../../workspace/commit/branches.ts';
import type { Files } from '../../workspace/commit/commit.ts';
import { CommitRefused } from '../../workspace/commit/refusal.ts';
import { withTurnToCheck } from '../checks/drive.ts';
import { RECEIPT_NAME, writeReceipt } from '../receipt/receipt.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { AttendedSetting } from './commit-proven.ts';
import { commitProven } from './commit-proven.ts';
import { type FinishPlan, filesToCommit } from './finish-plan.ts';
import { mergeIntoBase } from './merge.ts';
import { refuseUnlessPassingAlone } from './prove-alone.ts';
import { openPullRequest } from './pull-request.ts';
import { closeAgain, notFinished, refuseUnlessAtRest, sendToBuilder } from './reopen.ts';

export interface Finished {
  /** Absent if the work was committed already. */
  commit?: string;
  branch: string;
  files: string[];
  mergedInto?: string;
  pullRequest?: string;
  /** The path of the receipt. */
  receipt: string;
}

const CONFLICT_MARKER = /^(?:<{7}|>{7}) /m;

/** Carries out a plan that a person has confirmed. */
export function finishRun(handle: RunHandle, plan: FinishPlan, setting: AttendedSetting): Promise<Finished> {
  return withTurnToCheck(handle, async () => {
    const [{ commit: head }] = await Promise.all([handle.workspace.head(), refuseUnlessAtRest(handle)]);
    if (head !== plan.head || handle.run.finishedTree !== plan.finishedTree)
      throw new Refusal('The run or the branch changed while you were reading. Look again.');
    const commit = await commitRun(handle, plan, setting);
    if (plan.mergeInto) await mergeIntoBase(handle, plan.mergeInto, setting);
    const receipt = handle.pathOf(RECEIPT_NAME);
    replaceFile(receipt, await writeReceipt(handle, { isOfCommits: true }));
    const pullRequest = plan.pullRequest && (await openPullRequest(handle, plan.pullRequest, setting));
    return {
      commit,
      branch: plan.branch,
      files: [...plan.files.keys()],
      mergedInto: plan.mergeInto,
      pullRequest,
      receipt,
    };
  });
}

async function commitRun(handle: RunHandle, plan: FinishPlan, setting: AttendedSetting): Promise<string | undefined> {
  const { incoming, branch, message } = plan;
  const proveAgain = async (tree: string): Promise<Files | undefined> =>
    (await closeAgain(handle, setting, tree)) ? (await filesToCommit(handle, handle.run.tree)).files : undefined;
  if (incoming) handle.issue('person', { type: 'move-baseline', ...incoming.move });
  const files = incoming ? await proveAgain(plan.tree) : plan.files;
  if (!files) throw notFinished(handle, 'Nothing was committed: the files as they are now are not proven.');
  const { merging } = handle.run;
  const unresolved = [...files].filter(([, file]) => merging && CONFLICT_MARKER.test(file?.content?.toString() ?? ''));
  if (unresolved.length > 0) {
    await sendToBuilder(handle, `Conflict markers are left in ${listSome(unresolved.map(([path]) => path))}.`);
    throw notFinished(handle, 'Nothing was committed.');
  }
  await refuseUnlessPassingAlone(handle, setting, { ...plan, files });
  if (files.size === 0 && !merging) await switchInPlace(handle.workspace.root, branch);
  try {
    const made = await commitProven(handle, { files, message, branch, merging, attendance: setting, proveAgain });
    if (made === 'unproven')
      throw notFinished(handle, 'Nothing was committed: a hook changed the files, and they are not proven.');
    return made.id;
  } catch (error) {
    if (!(error instanceof CommitRefused)) throw error;
    if (error.by === 'files') await sendToBuilder(handle, error.message);
    if (error.by === 'files') throw notFinished(handle, 'Nothing was committed.');
    const advice = error.by === 'message' ? '\nGive another with: steplamp finish --message TEXT' : '';
    throw new Refusal(`Nothing was committed. ${error.message}${advice}`);
  }
}

export function describeFinished({ commit, branch, mergedInto, pullRequest }: Finished): string {
  return [
    commit ? `Committed ${commit.slice(0, 10)} on ${branch}` : `The work is committed on ${branch}`,
    ...(mergedInto ? [`Merged into ${mergedInto}`] : []),
    ...(pullRequest ? [`The pull request is ${pullRequest}`] : []),
  ].join('. ');
}
