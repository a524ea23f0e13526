import type { Keyword } from '../../src/engine/keywords.ts';
import { act } from '../actions/act.ts';
import { answerEscalation, choiceOf, decide, settle } from '../actions/decisions.ts';
import { openPage } from '../actions/viewing.ts';
import type { ScreenState } from '../state/state.ts';
import { type Binding, type KeyGroup, unless } from './binding.ts';

function gateKey(key: string, keyword: Keyword, withNote: boolean, does: string): Binding {
  return {
    keys: [key],
    does,
    hint: keyword.toLowerCase(),
    effect: (state) => choiceOf(state, keyword)?.label,
    disabled: (state) => unless(choiceOf(state, keyword), `This gate does not offer ${keyword}.`),
    decides: true,
    run: (session) => decide(session, keyword, withNote),
  };
}

const unlessInFull = ({ viewer }: ScreenState, hint: string): string | undefined =>
  viewer && viewer.page.kind !== 'card' ? hint : undefined;

const FULL_CARD: Binding = {
  keys: ['f'],
  does: 'Show the full card',
  hint: (state) => unlessInFull(state, 'card'),
  run: (session) => openPage(session, { kind: 'card' }),
};

export const GATE_KEYS: KeyGroup = {
  title: 'At a gate',
  about: 'A gate never takes the focus, and Enter never approves. Only the choices on its card apply.',
  bindings: [
    gateKey('a', 'APPROVE', false, 'APPROVE. If the card is cut short, this first opens it in full'),
    { ...gateKey('A', 'APPROVE', true, 'APPROVE with a note'), hint: undefined },
    gateKey('r', 'REVISE', true, 'REVISE, with a note and your comments on lines'),
    gateKey('p', 'REPLAN', true, 'REPLAN, with a note'),
    gateKey('b', 'BLOCK', true, 'BLOCK, with a note. The run is parked, and can be resumed'),
    gateKey('u', 'REVERT', false, 'REVERT the files that the gate names'),
    {
      keys: ['v'],
      does: 'VIEW what the gate is about',
      hint: (state) => {
        const hasSubject = state.view.run?.gate?.subject !== undefined;
        const isOpen = state.viewer !== undefined && state.viewer.page.kind !== 'card';
        return hasSubject && !isOpen ? 'view' : undefined;
      },
      effect: ({ view }) => {
        const subject = view.run?.gate?.subject;
        return subject?.kind === 'file' ? subject.title : subject && `the ${subject.kind}`;
      },
      run: (session) => openPage(session, session.state.view.run?.gate?.subject ?? { kind: 'card' }),
    },
    FULL_CARD,
  ],
};

export const ESCALATION_KEYS: KeyGroup = {
  title: 'At an escalation',
  about: 'The call is held until you answer.',
  bindings: [
    {
      keys: ['a'],
      does: 'Allow it once',
      hint: 'allow once',
      decides: true,
      run: (session) => answerEscalation(session, 'once'),
    },
    {
      keys: ['A'],
      does: 'Allow it for the rest of the run; if the fence refused it, open the path for this project',
      hint: ({ view }) => {
        const opens = view.escalation?.opens;
        return opens ? (opens.length > 0 ? 'open for this project' : undefined) : 'allow for this run';
      },
      decides: true,
      run: (session) => answerEscalation(session, 'run'),
    },
    {
      keys: ['r', 'b'],
      does: 'Deny it, with a note',
      hint: 'deny',
      decides: true,
      run: (session) => answerEscalation(session, 'deny'),
    },
    {
      keys: ['h'],
      does: 'Halt',
      hint: 'halt',
      decides: true,
      run: (session) => {
        session.haltedHere = true;
        return act(session, { kind: 'halt' }, 'Halting');
      },
    },
    { ...FULL_CARD, keys: ['f', 'v'] },
  ],
};

export const HALTED_KEYS: KeyGroup = {
  title: 'Halted',
  about: 'These keys work once typing has paused. Pressing the halt key again does not release the halt.',
  bindings: [
    {
      keys: ['r'],
      does: 'Release: carry on exactly where it stopped',
      hint: 'release',
      decides: true,
      run: (session) => settle(session, { kind: 'release' }, 'Releasing'),
    },
    {
      keys: ['c'],
      does: 'Cancel the turn, and talk to a Claude that may only read',
      hint: 'cancel turn and talk',
      disabled: ({ view, layout }) =>
        unless(layout.pane, 'Do that in the terminal where Claude runs.') ??
        unless(!view.halt?.readOnly, 'The turn is cancelled already.'),
      decides: true,
      run: (session) => settle(session, { kind: 'cancel-turn' }, 'Cancelling the turn'),
    },
    {
      keys: ['q'],
      does: 'Quit. The project stays halted',
      hint: 'quit, still halted',
      decides: true,
      run: (session) => act(session, { kind: 'quit' }, 'Quitting'),
    },
  ],
};

export const CONTESTED_KEYS: KeyGroup = {
  title: 'When another steplamp drives the run',
  bindings: [
    {
      keys: ['w'],
      does: 'Watch the run from here',
      hint: 'watch it',
      decides: true,
      run: (session) => act(session, { kind: 'contested', choice: 'watch' }, 'Opening'),
    },
    {
      keys: ['c'],
      does: 'Open a Claude without that run',
      hint: 'Claude without it',
      decides: true,
      run: (session) => settle(session, { kind: 'contested', choice: 'without-run' }, 'Opening'),
    },
    {
      keys: ['q'],
      does: 'Quit',
      hint: 'quit',
      decides: true,
      run: (session) => act(session, { kind: 'quit' }, 'Quitting'),
    },
  ],
};
