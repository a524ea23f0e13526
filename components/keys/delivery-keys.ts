import {
  askBranch,
  askReopen,
  changeFinish,
  confirmDelivery,
  deliver,
  previewDelivery,
  requestShown,
} from '../actions/delivery.ts';
import type { ScreenState } from '../state/state.ts';
import { type KeyGroup, needsRelease, unless } from './binding.ts';

const needsOwnRun = (state: ScreenState): string | undefined =>
  unless(state.view.run?.source === 'steplamp', 'That needs a steplamp run, and none is on the screen.') ??
  needsRelease(state);
const needsFinishedRun = (state: ScreenState): string | undefined =>
  needsOwnRun(state) ?? unless(state.view.run?.state === 'done', 'The run has not finished.');
const needsFinishPreview = (state: ScreenState): string | undefined =>
  unless(requestShown(state)?.action === 'finish', 'That key works only in the preview of finish (f).');

export const DELIVERY_KEYS: KeyGroup = {
  title: 'Finishing a run',
  bindings: [
    {
      keys: ['f'],
      does: 'Commit the proven changes, and open a pull request or merge if you choose, after a preview',
      hint: 'finish',
      disabled: needsFinishedRun,
      run: (session) => previewDelivery(session, { action: 'finish', choices: {} }),
    },
    { keys: ['R'], does: 'Reopen the run with a note', hint: 'reopen', disabled: needsFinishedRun, run: askReopen },
    {
      keys: ['C'],
      does: 'Prove a finished run again',
      hint: ({ view }) => (view.run?.steps.some(({ stale }) => stale) ? 'check' : undefined),
      disabled: needsFinishedRun,
      run: (session) => deliver(session, { action: 'check' }),
    },
    {
      keys: ['B'],
      does: 'Take a new baseline after a pull, merge or rebase, after a preview',
      disabled: needsOwnRun,
      run: (session) => previewDelivery(session, { action: 'baseline' }),
    },
    {
      keys: ['W'],
      does: 'Show the receipt',
      disabled: needsOwnRun,
      run: (session) => previewDelivery(session, { action: 'receipt' }),
    },
    {
      keys: ['V'],
      does: 'Verify the receipt against the commits, as a colleague would',
      disabled: needsFinishedRun,
      run: (session) => previewDelivery(session, { action: 'verify' }),
    },
  ],
};

export const DELIVERY_PREVIEW_KEYS: KeyGroup = {
  title: 'In the preview of finish, reopen or baseline',
  bindings: [
    { keys: ['y'], does: 'Go ahead', hint: 'go ahead', run: confirmDelivery },
    {
      keys: ['e'],
      does: 'Edit the commit message in `$EDITOR`',
      hint: 'message',
      disabled: needsFinishPreview,
      run: (session) => changeFinish(session, () => ({}), true),
    },
    { keys: ['b'], does: 'Name the branch', hint: 'branch', disabled: needsFinishPreview, run: askBranch },
    {
      keys: ['p'],
      does: 'Also open a pull request, or not',
      hint: 'pull request',
      disabled: needsFinishPreview,
      run: (session) =>
        changeFinish(session, ({ pr, merge }) => ({ pr: !pr, ...(merge && { merge: false, branch: undefined }) })),
    },
    {
      keys: ['m'],
      does: 'Also merge into the base branch, or not',
      hint: 'merge',
      disabled: needsFinishPreview,
      run: (session) => changeFinish(session, ({ merge }) => ({ merge: !merge, pr: false, branch: undefined })),
    },
  ],
};
