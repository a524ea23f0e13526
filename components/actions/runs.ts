import { INTERRUPT_ACTIONS, type InterruptAction } from '../../src/engine/keywords.ts';
import type { LaneView, RunSummary } from '../../src/view/model.ts';
import { selectedItem } from '../sidebar/contents.ts';
import { checkoutsOf, needsIn } from '../state/needs.ts';
import type { Session } from '../state/session.ts';
import type { Option } from '../state/state.ts';
import { ACCENT, span } from '../text/line.ts';
import { glyphOf, LANES, runLook, standingLook, wordOf } from '../text/looks.ts';
import { formatAge } from '../text/time.ts';
import { act, attempt } from './act.ts';
import { ask, offer } from './dialogs.ts';
import { EVERY_RUN, startRun } from './starting.ts';
import { showCheckout } from './switching.ts';
import { closeViewer, openPage } from './viewing.ts';

export async function pickRun(session: Session): Promise<void> {
  const runs = await attempt(session, 'list', 'Listing runs', () => session.controller.listRuns());
  if (!runs || session.state.dialog) return;
  const fresh = { label: [span('+ ', ACCENT), span('Start a new run')], choose: () => startRun(session) };
  offer(
    session,
    'Runs',
    [...runs.map((run) => runOption(session, run)), ...resumeAll(session, runs), fresh],
    EVERY_RUN,
  );
}

/** The menu option that resumes all unfinished runs after a restart, each in its own checkout. */
function resumeAll(session: Session, runs: RunSummary[]): Option[] {
  const going = checkoutsOf(session.state).flatMap(({ run }) => (run && !run.awaitsResume ? run.id : []));
  const waiting = runs.filter(
    ({ id, source, state, problem }) =>
      source === 'steplamp' && state === 'foreground' && !problem && !going.includes(id),
  );
  const choose = async (): Promise<void> => {
    const { root } = session.state.view;
    const failures: string[] = [];
    for (const { id, title } of waiting) {
      const isResumed = await act(session, { kind: 'switch-run', id }, `Resuming ${title}`);
      if (!isResumed) failures.push(`${title}: ${session.state.failure?.text}`);
    }
    showCheckout(session, root);
    session.update(
      failures.length > 0
        ? { notice: undefined, failure: { of: 'switch-run', text: failures.join('\n') } }
        : { notice: { text: `Resumed ${waiting.length} runs`, tone: 'done' } },
    );
  };
  const label = [span('↻ ', ACCENT), span(`Resume all ${waiting.length} unfinished runs`)];
  return waiting.length > 1 ? [{ label, about: 'Each goes on in its own worktree.', choose }] : [];
}

function runOption(session: Session, run: RunSummary): Option {
  const { view, tabs } = session.state;
  // Each open checkout has a foreground run, so that word would not tell them apart.
  const open = run.state === 'foreground' ? view.checkouts?.find((each) => each.run?.id === run.id) : undefined;
  const look = open ? runLook(open, needsIn(open, tabs).length > 0) : standingLook(run);
  const origin = run.source === 'steplamp' ? span(run.pipeline, 'dim') : span(run.source, 'magenta');
  const age = span(`  ${formatAge(run.updatedAt, session.state.now).padStart(11)}`, 'dim');
  return {
    label: [run.problem ? span('! ', 'red') : glyphOf(look), span(run.title)],
    aside: [origin, span(`  ${look.word.padEnd(10)}`, look.style), age],
    about: run.problem ?? `${run.lamp}\n${run.id}`,
    choose: () => void act(session, { kind: 'switch-run', id: run.id }, 'Switching'),
  };
}

/** Parks or abandons the run on screen. The others go on. */
export function stopRun(session: Session): void {
  const { run } = session.state.view;
  if (!run) return;
  const { id, stopped } = run;
  const park = {
    label: [span('Park it')],
    about: 'Its workers stop, and nothing more is written. Resume it later from the list of runs (s).',
    choose: () => void act(session, { kind: 'stop-run', id, how: 'park' }, 'Parking'),
  };
  const about = 'The run ends, and cannot be resumed. Its files, branch and worktree stay as they are.';
  const abandon = (): void => void act(session, { kind: 'stop-run', id, how: 'abandon' }, 'Abandoning');
  const confirm = (): void =>
    offer(session, 'Abandon this run for good?', [
      { label: [span('No')], about, choose: () => undefined },
      { label: [span('Yes, abandon it')], about, choose: abandon },
    ]);
  offer(session, 'Stop this run', [
    ...(stopped ? [] : [park]),
    { label: [span('Abandon it')], about, choose: confirm },
  ]);
}

const INTERRUPTS: Record<InterruptAction, { label: string; about: string }> = {
  pause: { label: 'Pause', about: 'The current call ends, and no write runs until you continue.' },
  abort: { label: 'Abort', about: 'Ends the task, and keeps its work.' },
  report_status: { label: 'Report status', about: 'The worker reports its progress, and carries on.' },
  continue: { label: 'Continue', about: 'Lifts the pause.' },
};
const LIVE: LaneView['status'][] = ['working', 'asking', 'paused', 'silent', 'looping'];

export function interrupt(session: Session): void {
  const lanes = session.state.view.run?.lanes.filter(({ status }) => LIVE.includes(status)) ?? [];
  const selected = lanes.find(({ id }) => id === selectedItem(session.state)?.agent);
  if (selected || lanes.length === 0) {
    offerInterrupts(session, selected);
    return;
  }
  offer(session, 'Interrupt whom?', [
    { label: [span('The lead')], about: 'Claude’s main thread.', choose: () => offerInterrupts(session) },
    ...lanes.map((lane) => ({
      label: [span(lane.role), span(` ${lane.task}`, 'dim')],
      aside: [wordOf(LANES[lane.status])],
      about: lane.action,
      choose: () => offerInterrupts(session, lane),
    })),
  ]);
}

function offerInterrupts(session: Session, lane?: LaneView): void {
  const whom = lane ? `${lane.role} ${lane.task}` : 'the lead';
  const isPaused = lane ? lane.status === 'paused' : session.state.view.paused;
  const others = INTERRUPT_ACTIONS.filter((action) => action !== 'pause' && action !== 'continue');
  const options = [isPaused ? ('continue' as const) : ('pause' as const), ...others].map((action): Option => {
    const { label } = INTERRUPTS[action];
    const about = action === 'abort' && !lane ? 'Parks the run, and keeps its work.' : INTERRUPTS[action].about;
    const send = (reason: string): Promise<boolean> =>
      act(
        session,
        { kind: 'interrupt', action, reason: reason || 'The person asked for it', agent: lane?.id },
        'Sending',
      );
    return {
      label: [span(label)],
      about,
      choose: () =>
        ask(session, { title: `${label}: ${whom}`, about: 'Give a reason, or just press Enter.', verb: 'send' }, send),
    };
  });
  offer(session, `Interrupt ${whom}`, options);
}

export async function previewRewind(session: Session, step: string): Promise<void> {
  const preview = await attempt(session, 'rewind', 'Working out the rewind', () =>
    session.controller.previewRewind(step),
  );
  if (preview) openPage(session, { kind: 'rewind', step, preview });
}

export function confirmRewind(session: Session): void {
  const page = session.state.viewer?.page;
  if (page?.kind !== 'rewind') return;
  closeViewer(session);
  void act(
    session,
    { kind: 'rewind', step: page.step, shown: page.preview.files.map(({ path }) => path) },
    'Rewinding',
  );
}

/** Asks first, because it changes files and its key is easily hit. */
export function undo(session: Session): void {
  offer(session, 'Undo the latest rewind or revert?', [
    { label: [span('Yes, undo it')], choose: () => void act(session, { kind: 'undo' }, 'Undoing') },
    { label: [span('No')], choose: () => undefined },
  ]);
}
