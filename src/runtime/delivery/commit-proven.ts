import type { TreeId } from '../../engine/evidence.ts';
import { visible } from '../../engine/text.ts';
import { redact } from '../../judge/redact.ts';
import type { Attendance } from '../../workspace/commit/attended.ts';
import { switchInPlace } from '../../workspace/commit/branches.ts';
import { commitFiles, type Files } from '../../workspace/commit/commit.ts';
import { CommitRefused } from '../../workspace/commit/refusal.ts';
import type { ProofSetting } from '../checks/prover.ts';
import type { RunHandle } from '../runs/run-handle.ts';

/** With a terminal to lend, git can ask the person for a passphrase. */
export type AttendedSetting = ProofSetting & Pick<Attendance, 'lendTerminal'>;

export interface CommitOrder {
  files: Files;
  message: string;
  branch: string | undefined;
  step?: string;
  /** A commit that this one merges in. */
  merging?: string;
  attendance: Attendance;
  /** Proves the files after a hook has changed them. Resolves to what to commit then, or to nothing if they fail. */
  proveAgain(tree: TreeId): Promise<Files | undefined>;
}

/** `unproven`: a hook changed the files, they then failed, and nothing is committed. */
export type Committed = { id: string | undefined } | 'unproven';

/** Commits on the given branch, and keeps the commit only if what it holds has been proven. Throws CommitRefused. */
export async function commitProven(handle: RunHandle, order: CommitOrder): Promise<Committed> {
  if (order.files.size === 0 && !order.merging) return { id: undefined };
  const switchBack = order.branch === undefined ? undefined : await switchInPlace(handle.workspace.root, order.branch);
  let result: Committed | undefined;
  try {
    result = await commit(handle, order, true);
    return result;
  } finally {
    if (result === undefined || result === 'unproven' || result.id === undefined) await switchBack?.();
  }
}

async function commit(handle: RunHandle, order: CommitOrder, mayRetry: boolean): Promise<Committed> {
  const { workspace } = handle;
  const { files, branch, step, merging } = order;
  // `git log` prints a message's control characters as they are.
  const message = `${visible(redact(order.message)).trim()}\n`;
  const made = await commitFiles(workspace.root, files, message, { ...order.attendance, merging }).catch(
    (error: unknown) => (error instanceof CommitRefused && error.by === 'files' ? error : Promise.reject(error)),
  );
  if (!made) return { id: undefined };
  if (made instanceof CommitRefused) {
    // Some hooks format the files and then refuse, expecting to be run again.
    if (!mayRetry || made.rewritten.length === 0) throw made;
    const formatted = await order.proveAgain(await workspace.snapshot());
    return formatted ? commit(handle, { ...order, files: formatted }, false) : 'unproven';
  }
  if (made.isAltered) {
    let left: Files | undefined;
    try {
      left = await order.proveAgain(await workspace.snapshot());
    } finally {
      if (!left || (left.size > 0 && !merging)) await made.takeBack();
    }
    if (!left) return 'unproven';
    if (left.size > 0 && !merging)
      throw new CommitRefused('git', 'A hook changed the commit without changing the files on disk.');
  }
  const recorded = {
    id: made.id,
    branch,
    step,
    message: message.trim(),
    paths: [...files.keys()],
    isMerge: merging !== undefined,
  };
  handle.issue('steplamp', { type: 'record-commit', commit: recorded });
  return { id: made.id };
}
