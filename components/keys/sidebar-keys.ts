import { act } from '../actions/act.ts';
import { listMemory } from '../actions/memory.ts';
import { interrupt, pickRun, previewRewind, stopRun, undo } from '../actions/runs.ts';
import {
  artifactToEdit,
  checkpointOf,
  itemToOpen,
  latestOutput,
  moveSelection,
  openItem,
} from '../actions/selection.ts';
import { startRun } from '../actions/starting.ts';
import { tell, withdraw } from '../actions/steering.ts';
import { openPage } from '../actions/viewing.ts';
import { selectedItem } from '../sidebar/contents.ts';
import { isFrozen, type ScreenState } from '../state/state.ts';
import { type Binding, type KeyGroup, needsRelease, unless } from './binding.ts';

const PAGE_OF_ITEMS = 10;

const needsRun = ({ view }: ScreenState): string | undefined => unless(view.run, 'There is no run. n starts one.');
const needsOwnRun = (state: ScreenState): string | undefined =>
  needsRun(state) ??
  unless(state.view.run?.source === 'steplamp', 'Other plugins’ runs have no snapshots or history here.');
const needsLiveRun = ({ view }: ScreenState): string | undefined =>
  unless(
    view.run?.source === 'steplamp' && view.run.state !== 'done' && view.run.stopped !== 'abandoned',
    'No steplamp run is under way.',
  );
const needsCheckpoint = (state: ScreenState): string | undefined =>
  needsOwnRun(state) ?? unless(checkpointOf(state), 'Select a step that has started.');

export const SIDEBAR_KEYS: KeyGroup = {
  title: 'Sidebar',
  about: 'A click selects a row, and a second click opens it. The wheel moves the selection.',
  bindings: [
    {
      keys: ['j', 'down'],
      does: 'Select the next row',
      hint: ({ selected, view }) => (view.run && selected === undefined ? 'select' : undefined),
      run: (session) => moveSelection(session, 1),
    },
    { keys: ['k', 'up'], does: 'Select the row before', run: (session) => moveSelection(session, -1) },
    { keys: ['pagedown'], does: 'Ten rows on', run: (session) => moveSelection(session, PAGE_OF_ITEMS) },
    { keys: ['pageup'], does: 'Ten rows back', run: (session) => moveSelection(session, -PAGE_OF_ITEMS) },
    { keys: ['g', 'home'], does: 'Select the first row', run: (session) => moveSelection(session, -Infinity) },
    { keys: ['G', 'end'], does: 'Select the last row', run: (session) => moveSelection(session, Infinity) },
    {
      keys: ['enter'],
      does: 'Open the selected row, or unfold a task',
      hint: ({ selected }) => (selected === undefined ? undefined : 'open'),
      disabled: (state) => unless(itemToOpen(state), 'There is nothing to open yet.'),
      run: (session) => openItem(session, itemToOpen(session.state)),
    },
    {
      keys: ['n'],
      does: 'Start a new run. While one is active, it can work beside it in a worktree',
      hint: ({ view }) => (view.run && view.run.state !== 'done' && !view.run.stopped ? undefined : 'new run'),
      disabled: needsRelease,
      run: (session) => startRun(session),
    },
    {
      keys: ['T'],
      does: 'Tell every worker something, as `steplamp tell` does',
      hint: 'tell',
      disabled: needsLiveRun,
      run: tell,
    },
    {
      keys: ['X'],
      does: 'Withdraw an instruction',
      hint: (state) => (selectedItem(state)?.instruction ? 'withdraw' : undefined),
      disabled: (state) =>
        needsLiveRun(state) ?? unless(state.view.run?.instructions?.length, 'You have given no instruction.'),
      run: withdraw,
    },
    {
      keys: ['i'],
      does: 'Interrupt the lead or a worker: pause, abort, report status or continue',
      hint: ({ view }) => (view.paused ? 'continue' : 'interrupt'),
      disabled: (state) =>
        needsRelease(state) ?? unless(state.view.guard !== 'absent', 'No Claude is running under steplamp.'),
      run: interrupt,
    },
    { keys: ['P'], does: 'Park or abandon this run. Any others go on', disabled: needsLiveRun, run: stopRun },
    { keys: ['s'], does: 'Switch to another run, or resume one', hint: 'runs', disabled: needsRelease, run: pickRun },
    { keys: ['m'], does: 'List what earlier runs learned, and their parked problems', run: listMemory },
    {
      keys: ['z'],
      does: 'Undo the latest rewind or revert',
      hint: 'undo',
      disabled: ({ view }) => unless(view.canUndo, 'There is no rewind or revert to undo.'),
      run: undo,
    },
    {
      keys: ['q'],
      does: 'Quit `steplamp watch`',
      hint: 'quit',
      disabled: ({ layout }) => unless(!layout.pane, 'steplamp ends when Claude does: go back and type /exit.'),
      run: (session) => act(session, { kind: 'quit' }, 'Quitting'),
    },
    {
      keys: ['escape'],
      does: 'Go back to Claude',
      hint: 'Claude',
      disabled: ({ layout, view }) =>
        unless(layout.pane, 'Claude is in another terminal. q quits.') ??
        unless(!isFrozen(view), 'Claude is halted. r releases it.'),
      run: (session) => session.moveFocus('pane'),
    },
  ],
};

/** The footer has room for these only when no viewer is open. */
function outsideViewers(hint: string): Binding['hint'] {
  return ({ viewer }) => (viewer ? undefined : hint);
}

function onStep(hint: string): Binding['hint'] {
  return ({ viewer }) => (viewer && viewer.page.kind !== 'step' ? undefined : hint);
}

export const REVIEW_KEYS: KeyGroup = {
  title: 'Sidebar and viewers',
  bindings: [
    {
      keys: ['x'],
      does: 'Dismiss a failure',
      disabled: ({ failure }) => unless(failure, 'There is no failure to dismiss.'),
      run: (session) => session.update({ failure: undefined }),
    },
    {
      keys: ['d'],
      does: 'Show the diff of the whole run',
      hint: outsideViewers('diff'),
      disabled: needsOwnRun,
      run: (session) => openPage(session, { kind: 'diff' }),
    },
    {
      keys: ['D'],
      does: 'Show the diff of the selected step',
      hint: onStep('step diff'),
      disabled: needsCheckpoint,
      run: (session) => openPage(session, { kind: 'diff', step: checkpointOf(session.state) }),
    },
    {
      keys: ['w'],
      does: 'Rewind to the selected step, after a preview',
      hint: onStep('rewind'),
      disabled: needsCheckpoint,
      run: (session) => previewRewind(session, checkpointOf(session.state) ?? ''),
    },
    {
      keys: ['e'],
      does: 'Edit the manifest or plan in `$EDITOR`',
      hint: ({ viewer, view }) => ((viewer ? viewer.page.kind === 'file' : view.run?.gate) ? 'edit' : undefined),
      disabled: (state) => unless(artifactToEdit(state)?.editable, 'Only a manifest or a plan can be edited.'),
      run: (session) => act(session, { kind: 'edit', artifact: artifactToEdit(session.state)?.name ?? '' }, 'Editing'),
    },
    {
      keys: ['o'],
      does: 'Show the output of the running or latest proof',
      hint: outsideViewers('output'),
      disabled: (state) => unless(latestOutput(state), 'No proof has run yet.'),
      run: (session) => openPage(session, latestOutput(session.state) ?? { kind: 'run' }),
    },
    {
      keys: ['l'],
      does: 'List the verdicts',
      hint: outsideViewers('verdicts'),
      disabled: ({ view }) => unless(view.verdicts.length, 'The judge has seen no call yet.'),
      run: (session) => openPage(session, { kind: 'verdicts', filter: 0 }),
    },
    {
      keys: ['t'],
      does: 'Show the timeline',
      hint: outsideViewers('timeline'),
      disabled: needsOwnRun,
      run: (session) => openPage(session, { kind: 'timeline' }),
    },
    { keys: ['?'], does: 'List every key', run: (session) => openPage(session, { kind: 'help' }) },
  ],
};
