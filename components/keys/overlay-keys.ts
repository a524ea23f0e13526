import { choiceOf } from '../actions/decisions.ts';
import { closeDialog, EDITS, editText, insertText, moveInMenu, optionsOf, submit } from '../actions/dialogs.ts';
import { forgetRead, toggleRead, toggleSplit } from '../actions/reading.ts';
import { confirmRewind } from '../actions/runs.ts';
import {
  askComment,
  askSearch,
  closeViewer,
  findMatch,
  jumpSection,
  listSections,
  moveCursor,
  scrollPages,
  scrollToEdge,
  turnFilter,
} from '../actions/viewing.ts';
import type { Option, ScreenState } from '../state/state.ts';
import { isSplit } from '../viewer/scroller.ts';
import { type Binding, type KeyGroup, unless } from './binding.ts';

const needsSearch = ({ viewer }: ScreenState): string | undefined => unless(viewer?.search, 'Search with / first.');
const needsSections = (state: ScreenState): string | undefined =>
  unless(isDiff(state) || state.viewer?.loaded?.sections?.length, 'This has no files or headings to go to.');
const isDiff = ({ viewer }: ScreenState): boolean => viewer?.loaded?.arrange !== undefined;
const needsDiff = (state: ScreenState): string | undefined => unless(isDiff(state), 'That key is for diffs.');

export const VIEWER_KEYS: KeyGroup = {
  title: 'Viewers',
  about: 'The wheel scrolls, and a click moves the cursor. The keys of a gate or an escalation work here too.',
  bindings: [
    { keys: ['j', 'down'], does: 'Down a line', run: (session) => moveCursor(session, 1) },
    { keys: ['k', 'up'], does: 'Up a line', run: (session) => moveCursor(session, -1) },
    { keys: ['space', 'pagedown'], does: 'Down a page', run: (session) => scrollPages(session, 1) },
    { keys: ['pageup'], does: 'Up a page', run: (session) => scrollPages(session, -1) },
    { keys: ['ctrl+d'], does: 'Down half a page', run: (session) => scrollPages(session, 0.5) },
    { keys: ['ctrl+u'], does: 'Up half a page', run: (session) => scrollPages(session, -0.5) },
    { keys: ['g', 'home'], does: 'Go to the start', run: (session) => scrollToEdge(session, 'start') },
    { keys: ['G', 'end'], does: 'Go to the end, and follow output', run: (session) => scrollToEdge(session, 'end') },
    {
      keys: ['y'],
      does: 'In a rewind’s preview, go ahead',
      hint: 'rewind',
      disabled: ({ viewer }) =>
        viewer?.page.kind === 'rewind'
          ? unless(viewer.page.preview.conflicts.length === 0, 'Resolve the conflicts first.')
          : 'No rewind is being previewed.',
      run: confirmRewind,
    },
    {
      keys: ['c'],
      does: 'Comment on this line of a plan or diff. Comments go to Claude with your decision',
      hint: 'comment',
      disabled: (state) =>
        unless(isDiff(state) || state.viewer?.loaded?.quote, 'Only a line of an artifact or a diff takes a comment.') ??
        unless(choiceOf(state, 'REVISE'), 'Comments go with REVISE, and no open gate offers it.'),
      run: askComment,
    },
    {
      keys: ['m'],
      does: 'In a diff, mark this file as read, or unmark it. If it changes again, only that change is shown',
      hint: 'mark read',
      disabled: needsDiff,
      run: toggleRead,
    },
    { keys: ['M'], does: 'Unmark every file. Marks last until steplamp quits', disabled: needsDiff, run: forgetRead },
    {
      keys: ['tab'],
      does: 'List the files or headings. Among verdicts, change the filter',
      hint: (state) => (state.viewer?.page.kind === 'verdicts' ? 'filter' : isDiff(state) ? 'files' : 'headings'),
      disabled: (state) => (state.viewer?.page.kind === 'verdicts' ? undefined : needsSections(state)),
      run: (session) =>
        session.state.viewer?.page.kind === 'verdicts' ? turnFilter(session, 1) : listSections(session),
    },
    {
      keys: [']', 'right'],
      does: 'Go to the next file or heading',
      hint: (state) => (isDiff(state) ? 'next file' : undefined),
      disabled: needsSections,
      run: (session) => jumpSection(session, 1),
    },
    {
      keys: ['[', 'left'],
      does: 'Go to the one before',
      disabled: needsSections,
      run: (session) => jumpSection(session, -1),
    },
    { keys: ['/'], does: 'Search. Case counts only if you type a capital', hint: 'search', run: askSearch },
    {
      keys: ['s'],
      does: 'Show a diff side by side, or in one column. A wide window starts side by side',
      hint: (state) => (isSplit(state) ? 'one column' : 'side by side'),
      disabled: needsDiff,
      run: toggleSplit,
    },
    {
      keys: ['n'],
      does: 'Go to the next match',
      hint: 'next',
      disabled: needsSearch,
      run: (session) => findMatch(session, 1),
    },
    { keys: ['N'], does: 'Go to the match before', disabled: needsSearch, run: (session) => findMatch(session, -1) },
    {
      keys: ['escape', 'q'],
      does: 'Close',
      hint: 'close',
      run: (session, key) => {
        // During a halt q also quits, so a second q right after closing the viewer is ignored.
        if (key === 'q' && session.state.view.halt) session.guard.disturb();
        closeViewer(session);
      },
    },
  ],
};

const CANCEL: Binding = { keys: ['escape', 'ctrl+c'], does: 'Cancel', hint: 'cancel', run: closeDialog };

function editKey(keys: string[], does: string, edit: keyof typeof EDITS): Binding {
  return { keys, does, run: (session) => editText(session, EDITS[edit]) };
}

function selectedOption({ dialog }: ScreenState): Option | undefined {
  return dialog?.kind === 'menu' ? optionsOf(dialog)[dialog.index] : undefined;
}

export const MENU_KEYS: KeyGroup = {
  title: 'Lists',
  bindings: [
    { keys: ['j', 'down', 'tab'], does: 'Select the next', run: (session) => moveInMenu(session, 1) },
    { keys: ['k', 'up', 'shift+tab'], does: 'Select the one before', run: (session) => moveInMenu(session, -1) },
    { keys: ['enter'], does: 'Choose it', hint: 'choose', run: submit },
    {
      keys: ['/'],
      does: 'Narrow the list by typing',
      hint: ({ dialog }) => (dialog?.kind === 'menu' && dialog.filter === undefined ? 'filter' : undefined),
      run: (session) => insertText(session, ''),
    },
    {
      keys: ['delete', 'ctrl+d'],
      does: 'In the memory, forget it',
      hint: 'forget',
      disabled: (state) => unless(selectedOption(state)?.remove, 'Only an entry of the memory can be removed.'),
      run: ({ state }) => selectedOption(state)?.remove?.(),
    },
    editKey(['backspace'], 'Erase from the filter', 'eraseBack'),
    CANCEL,
  ],
};

export const PROMPT_KEYS: KeyGroup = {
  title: 'Notes',
  about: 'A note is one line. Pasted line breaks become spaces.',
  bindings: [
    {
      keys: ['enter'],
      does: 'Send it',
      hint: ({ dialog }) => (dialog?.kind === 'prompt' ? dialog.verb : undefined),
      run: submit,
    },
    CANCEL,
    editKey(['left', 'ctrl+b'], 'Move left', 'left'),
    editKey(['right', 'ctrl+f'], 'Move right', 'right'),
    editKey(['home', 'ctrl+a'], 'Go to the start', 'start'),
    editKey(['end', 'ctrl+e'], 'Go to the end', 'end'),
    editKey(['backspace'], 'Erase the character before', 'eraseBack'),
    editKey(['delete', 'ctrl+d'], 'Erase the character after', 'eraseForward'),
    editKey(['ctrl+w', 'alt+backspace'], 'Erase the word before', 'eraseWord'),
    editKey(['ctrl+u'], 'Erase to the start', 'eraseToStart'),
    editKey(['ctrl+k'], 'Erase to the end', 'eraseToEnd'),
  ],
};
