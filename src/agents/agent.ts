import type { Effort, ReportKind } from '../engine/pipeline.ts';
import type { Run } from '../engine/run.ts';
import type { Cost } from '../engine/spending.ts';
import type { ToolCall } from '../judge/ruling.ts';
import type { Activity } from '../terminal/host.ts';
import type { Ticket } from '../workspace/fence/launcher.ts';

// All that the runtime knows about the programs that do the work. Each has a folder beside this file.

export type Conversation = NonNullable<Run['session']>;

/** What to start. */
export interface AgentSpec {
  /** Unique among the app's agents. */
  id: string;
  /** Names its tab. */
  label: string;
  run?: string;
  cwd: string;
  /** The lead's earlier conversation, to go on with. */
  resume?: Conversation;
  /** Absent for the lead. */
  role?: RoleSpec;
}

export interface RoleSpec {
  name: string;
  /** Absent for one of the user's own agents, which brings its own prompt and tools. */
  prompt?: string;
  tools: string[];
  model?: string;
  effort?: Effort;
  report: ReportKind;
  writes: boolean;
  /** It starts from the lead's conversation, prompt and tools, to share their cache. */
  isFork: boolean;
  /** Its first prompt. The brief is added to that, as the reply to the `prompt` event. */
  opening: string;
}

export interface Call extends ToolCall {
  id: string;
  /** The subagent that makes the call, if the worker started one. */
  helper?: string;
  /** The agent is in a mode where the person lets it only plan. */
  isPlanning?: boolean;
}

export interface Usage {
  contextPercent?: number;
  costUsd: number;
  /** What else is known of its use since it started. `plan` names the login's subscription. */
  totals?: Partial<Cost> & { plan?: string };
}

export interface TurnError {
  kind: string;
  message: string;
  /** When the usage limit that stopped the turn resets. */
  resetsAt?: number;
}

export type AgentEvent =
  /** The agent has started, or has lost its context to compaction or `/clear`. */
  | { type: 'started'; conversation: Conversation }
  | { type: 'tools-checked'; areLoaded: boolean }
  | { type: 'prompt'; text: string; isNotification: boolean; cwd: string }
  | { type: 'call'; call: Call }
  /** `output` is a shell command's. `wasUnfenced`: it was given a fence, and shows no sign of having run inside it. */
  | { type: 'call-ended'; call: Call; output: string; hasFailed: boolean; wasUnfenced?: boolean }
  /** One of steplamp's own tools runs. A `call` with this id came first. */
  | { type: 'tool'; name: string; input: unknown; callId: string }
  /** The results of the calls so far are about to go to the model. */
  | { type: 'batch-ended' }
  | { type: 'helper-paused'; helper: string }
  /** `isRepeated`: a hook, ours or another, has kept this turn going before. */
  | { type: 'turn-ending'; lastMessage: string; helpers: string[]; commands: string[]; isRepeated: boolean }
  /** By the person, or by an error that is not the model's doing. */
  | { type: 'turn-cut-short'; error?: TurnError }
  /** The person has given the agent another folder to work in. */
  | { type: 'folder-added'; path: string }
  | { type: 'settings-changed'; path: string }
  | { type: 'activity'; activity: Activity }
  | { type: 'typed'; text: string; startedAt: number }
  | { type: 'usage'; usage: Usage }
  /** Requests were paid for. It comes before the `batch-ended` or `turn-ending` that follows them. */
  | { type: 'charged'; cost: Cost; isEstimate?: boolean }
  /** `wasEnded`: steplamp asked for it. */
  | { type: 'exited'; code: number; lastLines: string[]; wasEnded: boolean };

/** The runtime's answer to an event. An empty one leaves the agent to its own rules. */
export interface Reply {
  /** The call runs without the agent's own permission dialog. */
  isApproved?: boolean;
  /** Prepares the fence for the call's shell command, which must not start before this has resolved. */
  fence?: () => Promise<Ticket>;
  /** Why the call, prompt or change of settings is refused. */
  refusal?: string;
  /** Paragraphs for the model. At the end of a turn they keep it going, and for a tool they are its result. */
  context?: (string | undefined)[];
  /** Ends the turn without calling the model again. The text is shown to the person as the reason. */
  endTurn?: string;
  /** For the person only. */
  notice?: string;
}

/** `signal` fires when the agent stops waiting for the reply, as on Esc. */
export type AgentListener = (event: AgentEvent, signal: () => AbortSignal) => Promise<Reply>;

export type Mark = 'done' | 'failed' | 'needs-person';

/** One running agent program. */
export interface Agent {
  /** Gives it a prompt. False if that is not safe now, as while it shows a dialog. */
  send(text: string): Promise<boolean>;
  /** Shows the person how it stands. */
  mark(mark: Mark | undefined): void;
  /** Resolves once the person is not looking at it, so that ending it loses nothing that they are typing. */
  untilUnwatched(): Promise<void>;
  /** Resolves once its requests so far have been charged, where that can take a moment. */
  untilCharged?(): Promise<void>;
  /** Ends it and all that it started. What it last showed stays readable. */
  end(): Promise<void>;
  /** Ends it, and takes it off the screen. */
  close(): Promise<void>;
}

export type StartAgent = (spec: AgentSpec, listener: AgentListener) => Agent;

/** For events whose reply nobody waits for. */
export const NEVER = (): AbortSignal => new AbortController().signal;
