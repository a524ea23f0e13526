import type { Agent, Conversation, TurnError, Usage } from '../../agents/agent.ts';
import { LEAD, type Step } from '../../engine/run.ts';
import { moveOf, NO_TURN, nextTurn, type Turn, type TurnEvent } from '../../engine/turn.ts';
import type { Activity } from '../../terminal/host.ts';
import { Observed } from '../changes.ts';
import { ShellFence } from '../guard/shell-fence.ts';
import { type Situation, situationOf } from '../guard/situation.ts';
import type { DrivenRun, Supervision } from '../supervision.ts';
import { Outbox } from './outbox.ts';
import { Witness } from './witness.ts';

export interface WorkerState {
  turn: Turn;
  /** Its hooks have been seen to work. */
  isGuarded: boolean;
  /** An http hook has arrived. The first hook is relayed by a command, so it does not show that http hooks work. */
  hasAnswered?: boolean;
  /** Unknown until it has asked for steplamp's tools, or has been slow to. */
  hasTools?: boolean;
  conversation?: Conversation;
  /** As its terminal shows it. */
  activity: Activity;
  usage?: Usage;
  /** Why its latest turn was cut short, if not by the person. */
  error?: TurnError;
  /** When it will be woken, if that error is a usage limit that is being waited out. */
  resumesAt?: number;
  /** Its turn ended in order to wait for a helper or a command in the background. */
  waitsForBackground?: boolean;
  /** It has spent a round without a report, and a fresh worker takes its place. */
  hasFailed?: boolean;
  exit?: { code: number; lastLines: string[]; wasEnded: boolean };
}

/** What a worker's conversation holds already. It starts afresh after compaction or `/clear`. */
export interface Told {
  run?: string;
  /** The step that it has the brief of, and the attempt at it that it knows of. */
  step?: string;
  attempt?: number;
  instructions: string[];
  /** The chain whose memory entries it has. */
  memoryOf?: string;
  /** The run whose starting results came after its brief, and are still to be told. */
  awaitsStartOf?: string;
  /** The level of context use when it was last told any news. It is warned when that rises. */
  contextLevel: number;
  /** Commands in the background that it has said it is waiting for. */
  commands: string[];
  /** The background commands that it has waited too long for, in a headless run. */
  overdue: string[];
  /** What it has been told that the tests show, if it reviews code. */
  evidence?: string[];
  /** The gate whose terms its pane has shown. */
  gate?: string;
  /** The move that it had when the person last spoke to it. */
  moveWhenAsked?: string;
  /** News that was taken for it as a turn ended, and goes with its next prompt. */
  unsent: string[];
}

/** A role's worker: its step, and how it hands that in. */
export interface Assignment {
  step: string;
  title: string;
  /** It may lack steplamp's tools, so its last message is its report. */
  repliesInProse: boolean;
  /** It was started without its role's prompt and report schema. */
  isFork: boolean;
}

export function nothingTold(): Told {
  return { instructions: [], contextLevel: 0, commands: [], overdue: [], unsent: [] };
}

/** One agent process, the lead or a role, and what steplamp knows of its conversation. */
export class Worker {
  readonly state: Observed<WorkerState>;
  readonly outbox: Outbox;
  readonly witness: Witness;
  readonly fence: ShellFence;
  readonly startedAt = Date.now();
  agent?: Agent;
  told = nothingTold();
  /** Since its last accepted report: turns that it ended without one, and reports that were refused. */
  lapses = { reminders: 0, badReports: 0 };
  /** Kept until the model first acts in a turn. */
  private toldBeforeTurn?: Told;

  constructor(
    readonly id: string,
    readonly shared: Supervision,
    /** The run that it works for. The lead's changes over time; a role has none once it is dismissed. */
    readonly driven: () => DrivenRun | undefined,
    readonly role?: Assignment,
  ) {
    const { changes } = shared.checkout;
    this.state = new Observed<WorkerState>(changes, { turn: NO_TURN, isGuarded: false, activity: 'unknown' });
    this.outbox = new Outbox(changes, shared.isAttended);
    this.witness = new Witness(changes);
    this.fence = new ShellFence(shared);
  }

  get turn(): Turn {
    return this.state.now.turn;
  }

  get actor(): 'lead' | 'role' {
    return this.role ? 'role' : 'lead';
  }

  /** How interrupts address it in its checkout's journal. */
  get address(): string {
    return this.role ? this.id : LEAD;
  }

  get activity(): Activity {
    const { activity, isGuarded, turn } = this.state.now;
    if (this.shared.isAttended && activity !== 'unknown') return activity;
    return isGuarded ? (turn.isWorking ? 'working' : 'idle') : 'unknown';
  }

  /** The step that it should be working on now. */
  get move(): Step | undefined {
    return moveOf(this.driven()?.handle.run, this.role?.step);
  }

  /** Names its move, and the attempt at it. */
  get moveKey(): string | undefined {
    const { move } = this;
    return move && `${move.id} ${move.attempt}`;
  }

  /** It is in a turn, or one is about to begin. */
  get isBusy(): boolean {
    const { waitsForBackground, resumesAt } = this.state.now;
    return this.turn.isWorking || this.outbox.hasMail || waitsForBackground === true || resumesAt !== undefined;
  }

  get isPaused(): boolean {
    return this.shared.checkout.store.state().paused.some((who) => who === LEAD || who === this.address);
  }

  /** With no screen the process starts with its first prompt, so there is no handshake to wait for. */
  get canBeSentTo(): boolean {
    const { isAttended, halts } = this.shared;
    return !halts.current && (!isAttended || (this.state.now.isGuarded && this.activity !== 'blocked'));
  }

  advance(event: TurnEvent): void {
    if (event.type !== 'prompt') this.toldBeforeTurn = undefined;
    else if (!this.turn.isWorking) this.toldBeforeTurn = structuredClone(this.told);
    this.state.set({ turn: nextTurn(this.turn, event) });
  }

  /**
   * Restores `told` after a prompt is refused or cancelled before any reply, since Claude then drops the text added to
   * it.
   */
  forgetUnansweredPrompt(): void {
    this.told = this.toldBeforeTurn ?? this.told;
  }

  situation(): Situation {
    const { checkout, halts } = this.shared;
    const caller = { roleStep: this.role?.step, turn: this.turn, isHalted: halts.current !== undefined };
    return situationOf(checkout.setup, this.driven()?.handle, caller);
  }

  /** An event that arrives during a halt is answered at release, so that the worker carries on where it was. */
  untilNotFrozen(signal: () => AbortSignal): Promise<true> | undefined {
    const { halts, checkout } = this.shared;
    halts.follow();
    return checkout.changes.waitFor(() => !halts.current || halts.readOnly, signal);
  }

  untilNotPaused(signal: () => AbortSignal): Promise<true> | undefined {
    return this.shared.checkout.changes.waitFor(() => !this.isPaused, signal);
  }
}
