import type { ProjectState } from '../../engine/project-state.ts';
import { LEAD, type Run } from '../../engine/run.ts';
import { isLive } from '../../engine/steps.ts';
import { redactAll } from '../../judge/redact-values.ts';
import type { Follower } from '../../runtime/follower.ts';
import { isRunning } from '../../store/claim.ts';
import type { MessageView, RunView, View } from '../../view/model.ts';
import type { HaltKeeper } from '../halt-keeper.ts';
import { PluginFollower } from './plugin-follower.ts';
import type { Presence } from './presence.ts';
import { runView, SILENT_AFTER_MS } from './run-view.ts';
import { Surveyor } from './surveyor.ts';

const NO_VERDICTS: Pick<View, 'verdicts' | 'verdictCounts'> = {
  verdicts: [],
  verdictCounts: { allow: 0, block: 0, revise: 0, escalate: 0 },
};

const DEATH_POLL_MS = 1000;
const ABORT_SHOWN_MS = 2 * 60_000;

/** Turns the state on disk, and what a running supervisor adds, into the one view that the screen draws. */
export class Presenter {
  readonly plugins: PluginFollower;
  surveyor?: Surveyor;
  /** Another steplamp drives the run, and the person has not said what this one should do. */
  offersChoice: boolean;
  reveal: () => View['reveal'] = () => undefined;
  private current: View = {
    guard: 'starting',
    activity: 'unknown',
    ...NO_VERDICTS,
    messages: [],
    paused: false,
    canUndo: false,
  };
  private readonly listeners = new Set<() => void>();
  private silenceTimer?: NodeJS.Timeout;
  private deathTimer?: NodeJS.Timeout;

  constructor(
    private readonly follower: Follower,
    private readonly halts: HaltKeeper,
    private readonly presence: () => Presence | undefined,
    { offersChoice = false } = {},
  ) {
    this.offersChoice = offersChoice;
    this.plugins = new PluginFollower(follower);
    follower.onChange(() => this.publish());
    this.publish();
  }

  view(): View {
    return this.current;
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** While the state cannot be read, the last good view stays, under the reason. */
  private publish(): void {
    const { follower, halts } = this;
    let presence: Presence | undefined;
    follower.attempt('view', () => {
      presence = this.presence();
      this.current = { ...this.current, ...this.compose(presence) };
    });
    const halt = halts.current && { ...halts.current, readOnly: halts.readOnly || presence?.readOnly === true };
    const [problem = presence?.problem] = follower.problems.values();
    this.current = redactAll({ ...this.current, activity: presence?.activity ?? 'unknown', halt, problem });
    // Silence is a change that nothing announces.
    if (this.current.run?.lanes.length && !this.silenceTimer) {
      this.silenceTimer = setTimeout(() => {
        this.silenceTimer = undefined;
        follower.changed();
      }, SILENT_AFTER_MS / 10).unref();
    }
    this.watchForDeath(presence?.pid);
    for (const listener of this.listeners) listener();
  }

  /** A supervisor that is killed changes no file, and `watch` must not go on saying "guarded". */
  private watchForDeath(pid: number | undefined): void {
    clearInterval(this.deathTimer);
    if (pid === undefined) return;
    this.deathTimer = setInterval(() => isRunning(pid) || this.follower.changed(), DEATH_POLL_MS).unref();
  }

  private compose(presence: Presence | undefined): Omit<View, 'activity'> {
    const { follower } = this;
    const state = follower.store.state();
    const own = follower.shown?.run;
    const run = this.runShown(state, presence);
    const hasVerdicts =
      run &&
      (run.source !== 'steplamp' ? run.verdicts.length > 0 : own && (isLive(own) || !presence?.loose?.verdicts.length));
    const { verdicts, verdictCounts } = hasVerdicts ? run : (presence?.loose ?? NO_VERDICTS);
    const { rival } = follower;
    const isContested = rival !== undefined && state.foreground !== undefined && this.offersChoice;
    return {
      guard: presence?.guard ?? 'absent',
      usage: presence?.usage,
      run,
      escalation: state.escalations.find(({ answer, supervisor }) => !answer && isRunning(supervisor)),
      verdicts,
      verdictCounts,
      messages: messageViews(state, own),
      paused: state.paused.includes(LEAD),
      contested: isContested ? { runId: state.foreground ?? '', pid: rival } : undefined,
      reveal: this.reveal(),
      canUndo: own?.undo !== undefined,
    };
  }

  /** Our own run comes first while it is live; after that, whichever changed last. */
  private runShown(state: ProjectState, presence: Presence | undefined): RunView | undefined {
    const handle = this.follower.shown;
    const theirs = this.plugins.current();
    const isOwnFirst =
      handle && !this.plugins.chosen && (!theirs || isLive(handle.run) || handle.run.updatedAt > theirs.updatedAt);
    if (!isOwnFirst) return theirs;
    if (this.surveyor?.handle !== handle) this.surveyor = new Surveyor(this.follower, handle);
    return runView(handle, state, this.surveyor.survey(), presence);
  }
}

function messageViews({ messages }: ProjectState, run: Run | undefined): MessageView[] {
  const decisions = (run?.session ? run.decisions : []).filter(({ by }) => by === 'person').slice(-5);
  const views = decisions.map(
    ({ gate, keyword, note, delivered, at }): MessageView => ({
      id: gate,
      text: note ? `${keyword}: ${note}` : keyword,
      state: delivered ? 'acknowledged' : 'undelivered',
      at,
    }),
  );
  // An abort frees its agent's step at once, well before the agent has heard of it.
  const isCurrent = ({ to, state, interrupt, at }: ProjectState['messages'][number]): boolean =>
    to === LEAD ||
    state === 'acknowledged' ||
    (interrupt === 'abort' && Date.now() - at < ABORT_SHOWN_MS) ||
    (run?.steps.some(({ agent }) => agent?.id === to) ?? false);
  return [...views, ...messages.filter(isCurrent).slice(-5)].sort((first, second) => first.at - second.at);
}
