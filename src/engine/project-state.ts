import { Refusal } from './errors.ts';
import type { Handlers } from './events.ts';
import type { InterruptAction } from './keywords.ts';
import { LEAD } from './run.ts';
import type { Actor, Stamp } from './stamp.ts';

export interface Escalation {
  id: string;
  /** The process that holds the call. The escalation ends when it does. */
  supervisor: number;
  tool: string;
  /** The whole command. */
  action: string;
  reason: string;
  /** The model judge's question. It is an opinion. */
  question?: string;
  /** Present if it is about the fence: the paths that allowing it opens. The answer `run` opens them for the project. */
  opens?: string[];
  openedAt: number;
  answer?: { answer: 'once' | 'run' | 'deny'; note: string };
}

/** The address of a message that sets the foreground run going. */
export const TO_RUN = 'run';

export interface Message {
  id: string;
  /** `lead`, a worker's id, or `TO_RUN`. */
  to: string;
  text: string;
  interrupt?: InterruptAction;
  state: 'undelivered' | 'sent' | 'acknowledged';
  at: number;
}

/** What holds for the whole project, with or without a run. */
export interface ProjectState {
  foreground?: string;
  halt?: { reason: string; by: Actor; at: number };
  escalations: Escalation[];
  messages: Message[];
  messagesSent: number;
  /** `lead` pauses every worker too. */
  paused: string[];
}

export type ProjectCommand =
  | { type: 'halt'; reason: string }
  | { type: 'release' }
  | { type: 'foreground'; run?: string }
  | { type: 'escalate'; escalation: Omit<Escalation, 'openedAt' | 'answer'> }
  | { type: 'answer'; id: string; answer: 'once' | 'run' | 'deny'; note: string }
  | { type: 'drop-escalation'; id: string }
  | { type: 'send'; to: string; text: string; interrupt?: InterruptAction }
  | { type: 'mark'; id: string; state: 'sent' | 'acknowledged' };

/** An accepted command is its own event, and so part of the stored format. */
export type ProjectEvent = ProjectCommand | { type: 'adopt' };

export const EMPTY_PROJECT: ProjectState = { escalations: [], messages: [], messagesSent: 0, paused: [] };

const MESSAGES_KEPT = 50;

export function decideProject(state: ProjectState, command: ProjectCommand, { actor }: Stamp): ProjectEvent[] {
  const isPersonal =
    command.type === 'release' ||
    command.type === 'answer' ||
    (command.type === 'send' && command.interrupt === 'continue');
  if (isPersonal && actor !== 'person') throw new Refusal('Only a person can do that.');
  switch (command.type) {
    case 'halt':
      return state.halt ? [] : [command];
    case 'release':
      if (!state.halt) throw new Refusal('Nothing is halted.');
      return [command];
    case 'foreground':
      return state.foreground === command.run ? [] : [command];
    case 'answer':
      if (!state.escalations.some(({ id, answer }) => id === command.id && !answer))
        throw new Refusal('That call is not waiting any more.');
      return [command];
    default:
      return [command];
  }
}

export function reduceProject(state: ProjectState, event: ProjectEvent, stamp: Stamp): ProjectState {
  const reducer = REDUCERS[event.type] as (
    state: ProjectState,
    event: ProjectEvent,
    stamp: Stamp,
  ) => Partial<ProjectState>;
  return { ...state, ...reducer(state, event, stamp) };
}

const REDUCERS: Handlers<ProjectEvent, [ProjectState], [Stamp], Partial<ProjectState>> = {
  halt: (_, { reason }, { actor, at }) => ({ halt: { reason, by: actor, at } }),
  adopt: () => ({ messages: [], escalations: [], paused: [] }),
  release: () => ({ halt: undefined }),
  foreground: (_, { run }) => ({ foreground: run }),
  escalate: ({ escalations }, { escalation }, { at }) => ({
    escalations: [...escalations, { ...escalation, openedAt: at }],
  }),
  answer: ({ escalations }, { id, answer, note }) => ({
    escalations: escalations.map((each) => (each.id === id ? { ...each, answer: { answer, note } } : each)),
  }),
  'drop-escalation': ({ escalations }, { id }) => ({ escalations: escalations.filter((each) => each.id !== id) }),
  send: ({ messages, messagesSent, paused }, { to, text, interrupt }, { at }) => {
    const message: Message = { id: `m${messagesSent + 1}`, to, text, interrupt, state: 'undelivered', at };
    return {
      messages: [...messages, message].slice(-MESSAGES_KEPT),
      messagesSent: messagesSent + 1,
      paused: pausedAfter(paused, to, interrupt),
    };
  },
  mark: ({ messages }, { id, state }) => ({
    messages: messages.map((each) => (each.id === id ? { ...each, state } : each)),
  }),
};

function pausedAfter(paused: string[], to: string, interrupt: InterruptAction | undefined): string[] {
  if (interrupt === 'pause') return [...new Set([...paused, to])];
  if (interrupt === 'abort') return paused.filter((each) => each !== to);
  if (interrupt === 'continue') return to === LEAD ? [] : paused.filter((each) => each !== to);
  return paused;
}
