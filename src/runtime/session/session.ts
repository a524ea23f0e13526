import { join } from 'node:path';
import { runContext } from '../../agents/claude/brief.ts';
import { USAGE_FILE } from '../../agents/claude/launch.ts';
import { hasLeadMove, nextMove, STANDING_RULES } from '../../agents/claude/next-move.ts';
import type { HaltKeeper } from '../../app/halt-keeper.ts';
import { LEAD, type Run } from '../../engine/run.ts';
import type { Store } from '../../store/store.ts';
import type { Activity, Host } from '../../terminal/host.ts';
import { MARKER_VARIABLE } from '../../terminal/processes/table.ts';
import type { View } from '../../view/model.ts';
import type { Follower } from '../follower.ts';
import { OpenCalls } from '../guard/open-calls.ts';
import { VerdictLog } from '../guard/verdict-log.ts';
import { WriteTracker } from '../guard/write-tracker.ts';
import type { ProjectSetup } from '../runs/project-setup.ts';
import { Crew } from './crew.ts';
import { Driver } from './driver.ts';
import { Outbox } from './outbox.ts';
import { untoldSetback } from './setbacks.ts';
import { Usage } from './usage.ts';

export interface SessionOptions {
  follower: Follower;
  halts: HaltKeeper;
  pane: Pick<Host, 'type' | 'marker'>;
  /** A private folder that lasts as long as the session. */
  dir: string;
  /** A person is there to be asked. */
  isAttended: boolean;
  forks: boolean;
}

interface Turn {
  /** The latest prompt was the person's own talk, not a move of the run. */
  byPerson: boolean;
  prompt?: string;
  changesAtStart: number;
  /** A move of the run is queued behind what the model is saying now, so it has not heard of it. */
  isBehind?: boolean;
  /** The turn ended with no move to make, so the lead must be woken when there is one. */
  waitsForPerson: boolean;
  /** The person parked the run, and has not spoken since. */
  standsDown: boolean;
}

/** One supervised Claude: what the handlers of its hooks and tools share. */
export class Session {
  readonly follower: Follower;
  readonly halts: HaltKeeper;
  readonly pane: SessionOptions['pane'];
  readonly dir: string;
  readonly isAttended: boolean;
  readonly forks: boolean;
  readonly store: Store;
  readonly setup: ProjectSetup;
  /** For every process that we start, so that a halt finds it. */
  readonly childEnv: Record<string, string>;
  readonly writes: WriteTracker;
  readonly calls: OpenCalls;
  readonly verdicts: VerdictLog;
  readonly driver: Driver;
  readonly crew = new Crew(this);
  readonly outbox: Outbox;
  readonly usage: Usage;
  /** What a person allowed "for this run" while there was none. */
  readonly allowedActions = new Set<string>();
  readonly turn: Turn = { byPerson: false, changesAtStart: 0, waitsForPerson: false, standsDown: false };
  isGuarded = false;
  conversation?: Run['session'];
  reportedActivity: Activity = 'unknown';
  hookActivity: Activity = 'unknown';
  keystrokes?: { text: string; startedAt: number; endedAt: number };
  apiError?: string;
  reveal?: View['reveal'];
  /** The run whose goal and scope this conversation has been given. */
  introducedRun?: string;

  constructor({ follower, halts, pane, dir, isAttended, forks }: SessionOptions) {
    this.follower = follower;
    this.halts = halts;
    this.pane = pane;
    this.dir = dir;
    this.isAttended = isAttended;
    this.forks = forks;
    this.store = follower.store;
    this.setup = follower.setup;
    this.childEnv = { ...(this.store.env as Record<string, string>), [MARKER_VARIABLE]: pane.marker };
    this.writes = new WriteTracker(follower);
    this.calls = new OpenCalls(follower, this.writes);
    this.verdicts = new VerdictLog(follower);
    this.driver = new Driver(follower, this.writes, {
      env: this.childEnv,
      isPaused: () => halts.current !== undefined,
    });
    this.outbox = new Outbox(this);
    this.usage = new Usage(join(dir, USAGE_FILE));
    follower.watchAlso('usage', [{ folder: dir, only: [USAGE_FILE] }]);
    follower.onChange(() => {
      this.usage.read();
      follower.attempt('wake', () => this.wakeIfDue());
    });
  }

  get activity(): Activity {
    return this.reportedActivity === 'unknown' ? this.hookActivity : this.reportedActivity;
  }

  get canBeTypedInto(): boolean {
    return this.isAttended && this.isGuarded && !this.halts.current && this.activity !== 'blocked';
  }

  nextMove(): string {
    const run = this.follower.driven?.run;
    if (!run) return '';
    const trouble = this.follower.problems.get('drive');
    if (trouble) return `[steplamp] ${trouble}\nNext: tell the person, and end your turn.`;
    return [untoldSetback(run), nextMove(run, this.crew.typeOf)].filter(Boolean).join('\n\n');
  }

  /** The next move, with the goal and scope the first time that this conversation meets the run. */
  orientation(): string {
    const run = this.follower.live?.run;
    if (!run || run.id === this.introducedRun) return this.nextMove();
    this.introducedRun = run.id;
    return [STANDING_RULES, this.nextMove(), runContext(run)].join('\n\n');
  }

  /** Notes which conversation to resume the run in. */
  recordConversation(): void {
    const handle = this.follower.live;
    if (!handle || !this.conversation || handle.run.session?.id === this.conversation.id) return;
    handle.issue('steplamp', { type: 'record-session', ...this.conversation });
  }

  /** A hook that arrives during a halt is answered at release, so that Claude carries on where it was. */
  untilNotFrozen(signal: () => AbortSignal): Promise<true> | undefined {
    this.halts.follow();
    return this.untilTrue(() => !this.halts.current || this.halts.readOnly, signal);
  }

  untilNotPaused(caller: string, signal: () => AbortSignal): Promise<true> | undefined {
    return this.untilTrue(() => !this.store.state().paused.some((who) => who === LEAD || who === caller), signal);
  }

  private untilTrue(holds: () => boolean, signal: () => AbortSignal): Promise<true> | undefined {
    return holds() ? undefined : this.follower.until(() => holds() || undefined, signal());
  }

  /** A gate can close with no decision to type, as when a new baseline makes it moot. */
  private wakeIfDue(): void {
    const run = this.follower.live?.run;
    if (!run || !this.turn.waitsForPerson || this.activity !== 'idle' || this.driver.isBusy) return;
    if (!hasLeadMove(run) || !this.outbox.isEmpty || this.store.state().paused.includes(LEAD)) return;
    this.turn.waitsForPerson = false;
    this.outbox.wake('CONTINUE the run.');
  }
}
