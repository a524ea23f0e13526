import { Refusal } from '../../engine/errors.ts';
import { editMessage } from '../../runtime/delivery/edit-message.ts';
import { describeFinished, finishRun } from '../../runtime/delivery/finish.ts';
import { describeFinish, planFinish } from '../../runtime/delivery/finish-plan.ts';
import { describeReopening, isDriven, planReopening, reopenRun } from '../../runtime/delivery/reopen.ts';
import { requirePerson } from '../../runtime/runs/who-is-asking.ts';
import { tidyWorktree } from '../../runtime/worktrees/remove.ts';
import { choose, confirm, lendTerminal } from '../confirm.ts';
import { describeRun } from '../describe-run.ts';
import { openRunAtHand } from '../foreground-run.ts';
import { withOwnProofs } from '../own-proofs.ts';
import type { Invocation, Outcome } from '../verb.ts';

export async function finish({ args: [name], options: { branch, message, pr, merge } }: Invocation): Promise<Outcome> {
  const handle = openRunAtHand(name);
  const { store } = handle;
  requirePerson(store);
  let plan = await planFinish(handle, { branch, message, pr, merge });
  for (;;) {
    const question = plan.files.size > 0 ? 'Go ahead? (e edits the message)' : 'Go ahead?';
    const key = await choose(store, [...describeFinish(plan), question].join('\n'), { e: 'edit' });
    if (key === 'y') break;
    if (key !== 'e') throw new Refusal('Nothing was changed.');
    plan = await planFinish(handle, {
      branch,
      pr,
      merge,
      message: await editMessage(plan.message, store.env, lendTerminal),
    });
  }
  const finished = await withOwnProofs(store, (setting) => finishRun(handle, plan, setting));
  const tidied = finished.mergedInto ? await tidyWorktree(store) : '';
  return {
    fields: { id: handle.id, ...finished },
    text: `${describeFinished(finished)}.\nThe receipt is in ${finished.receipt}${tidied && `\n${tidied}`}`,
  };
}

export async function reopen({ args, options }: Invocation): Promise<Outcome> {
  const handle = openRunAtHand(options.run);
  const { store } = handle;
  requirePerson(store);
  const plan = await planReopening(handle);
  await confirm(store, describeReopening(handle, plan).join('\n'));
  reopenRun(handle, plan, args.join(' '));
  const { fields, text } = describeRun(store, handle.run);
  return { fields, text: isDriven(handle) ? text : `${text}\n\nGo on with: steplamp resume ${handle.id}` };
}
