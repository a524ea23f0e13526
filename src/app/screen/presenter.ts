import { type ProjectState, TO_RUN } from '../../engine/project-state.ts';
import { LEAD, type Run } from '../../engine/run.ts';
import { isLive, isOpen } from '../../engine/steps.ts';
import { workerId } from '../../engine/workers.ts';
import { Observed } from '../../runtime/changes.ts';
import type { Checkout } from '../../runtime/checkout.ts';
import { hasOwnWork } from '../../runtime/checks/drive.ts';
import type { HaltKeeper } from '../../runtime/halt-keeper.ts';
import { currentProgress } from '../../runtime/progress.ts';
import { isRunning } from '../../store/claim.ts';
import type { MessageView, RunView, View } from '../../view/model.ts';
import { maskView } from './mask-view.ts';
import { PluginFollower } from './plugin-follower.ts';
import type { Presence } from './presence.ts';
import { runView, SILENT_AFTER_MS } from './run-view.ts';
import { Surveyor } from './surveyor.ts';

const NO_VERDICTS: Pick<View, 'verdicts' | 'verdictCounts'> = {
  verdicts: [],
  verdictCounts: { allow: 0, block: 0, revise: 0, escalate: 0 },
};

const DEATH_POLL_MS = 1000;

/** Turns the state on disk, and what a running supervisor adds, into the one view that the screen draws. */
export class Presenter {
  readonly plugins: PluginFollower;
  surveyor?: Surveyor;
  /** Another steplamp drives the run, and the person has not said what this one should do. */
  readonly choice: Observed<{ isOffered: boolean }>;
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
    private readonly checkout: Checkout,
    private readonly halts: HaltKeeper,
    private readonly presence: () => Presence | undefined,
    { offersChoice = false } = {},
  ) {
    this.choice = new Observed(checkout.changes, { isOffered: offersChoice });
    this.plugins = new PluginFollower(checkout);
    checkout.changes.subscribe(() => this.publish());
    this.publish();
  }

  view(): View {
    return this.current;
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Rebuilds the view. If the state cannot be read, the last good view stays on screen along with the error. */
  private publish(): void {
    const { checkout, halts } = this;
    let presence: Presence | undefined;
    checkout.problems.attempt('view', () => {
      presence = this.presence();
      this.current = { ...this.current, ...this.compose(presence) };
    });
    const halt = halts.current && { ...halts.current, readOnly: halts.readOnly || presence?.readOnly === true };
    const problem = checkout.problems.first ?? presence?.problem;
    const progress = currentProgress(checkout.store.project.root);
    this.current = maskView({ ...this.current, activity: presence?.activity ?? 'unknown', halt, problem, progress });
    // No event says that a worker has gone silent, so this is checked on a timer.
    if (this.current.run?.lanes.length && !this.silenceTimer) {
      this.silenceTimer = setTimeout(() => {
        this.silenceTimer = undefined;
        checkout.changes.notify();
      }, SILENT_AFTER_MS / 10).unref();
    }
    this.watchForDeath(presence?.pid);
    for (const listener of this.listeners) listener();
  }

  /** Polls the supervisor's pid, since a killed one changes no file and `watch` would go on saying "guarded". */
  private watchForDeath(pid: number | undefined): void {
    clearInterval(this.deathTimer);
    if (pid === undefined) return;
    this.deathTimer = setInterval(() => isRunning(pid) || this.checkout.changes.notify(), DEATH_POLL_MS).unref();
  }

  private compose(presence: Presence | undefined): Omit<View, 'activity'> {
    const { checkout } = this;
    const state = checkout.store.state();
    const own = checkout.shown?.run;
    const run = this.runShown(state, presence);
    const hasVerdicts =
      run &&
      (run.source !== 'steplamp' ? run.verdicts.length > 0 : own && (isLive(own) || !presence?.loose?.verdicts.length));
    const { verdicts, verdictCounts } = hasVerdicts ? run : (presence?.loose ?? NO_VERDICTS);
    const { lockHolder } = checkout;
    const isContested = lockHolder !== undefined && state.foreground !== undefined && this.choice.now.isOffered;
    return {
      guard: presence?.guard ?? 'absent',
      fence: presence?.fence,
      usage: presence?.usage,
      run,
      escalation: state.escalations.find(({ answer, supervisor }) => !answer && isRunning(supervisor)),
      verdicts,
      verdictCounts,
      messages: messageViews(state, own),
      paused: state.paused.includes(LEAD),
      contested: isContested ? { runId: state.foreground ?? '', pid: lockHolder } : undefined,
      reveal: this.reveal(),
      canUndo: own?.undo !== undefined,
    };
  }

  /** The run to show: steplamp's while it is live, and otherwise whichever of it and a plugin's run changed last. */
  private runShown(state: ProjectState, presence: Presence | undefined): RunView | undefined {
    const handle = this.checkout.shown;
    const theirs = this.plugins.current();
    const isOwnFirst =
      handle && !this.plugins.chosen && (!theirs || isLive(handle.run) || handle.run.updatedAt > theirs.updatedAt);
    if (!isOwnFirst) return theirs;
    if (this.surveyor?.handle !== handle) this.surveyor = new Surveyor(this.checkout, handle);
    return runView(handle, state, this.surveyor.survey(), presence);
  }
}

function messageViews({ messages }: ProjectState, run: Run | undefined): MessageView[] {
  const decisions = (run?.isSupervised ? run.decisions : [])
    // An undelivered decision is hidden while checks run, since their result decides whether the lead is told at all.
    .filter(({ by, delivered }) => by === 'person' && (delivered || !(run && hasOwnWork(run))))
    .slice(-5);
  const views = decisions.map(
    ({ gate, keyword, note, delivered, at }): MessageView => ({
      id: gate,
      text: note ? `${keyword}: ${note}` : keyword,
      state: delivered ? 'acknowledged' : 'undelivered',
      at,
    }),
  );
  const isCurrent = ({ to, state }: ProjectState['messages'][number]): boolean =>
    to === LEAD ||
    (state === 'acknowledged' && to !== TO_RUN) ||
    (run?.steps.some((step) => isOpen(step) && workerId(run, step) === to) ?? false);
  return [...views, ...messages.filter(isCurrent).slice(-5)].sort((first, second) => first.at - second.at);
}
