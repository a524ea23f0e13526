import { INTERRUPT_ACTIONS, type InterruptAction } from '../../src/engine/keywords.ts';
import type { LaneView, RunSummary } from '../../src/view/model.ts';
import { selectedItem } from '../sidebar/contents.ts';
import type { Session } from '../state/session.ts';
import type { Option } from '../state/state.ts';
import { ACCENT, span } from '../text/line.ts';
import { glyphOf, LANES, RUNS, wordOf } from '../text/looks.ts';
import { formatAge } from '../text/time.ts';
import { act, attempt } from './act.ts';
import { ask, offer } from './dialogs.ts';
import { closeViewer, openPage } from './viewing.ts';

export async function pickRun(session: Session): Promise<void> {
  const runs = await attempt(session, 'list', 'Listing runs', () => session.controller.listRuns());
  if (!runs || session.state.dialog) return;
  const fresh = { label: [span('+ ', ACCENT), span('Start a new run')], choose: () => startRun(session) };
  offer(session, 'Runs', [...runs.map((run) => runOption(session, run)), fresh]);
}

function runOption(session: Session, run: RunSummary): Option {
  const look = RUNS[run.state];
  const origin = run.source === 'steplamp' ? span(run.pipeline, 'dim') : span(run.source, 'magenta');
  const age = span(`  ${formatAge(run.updatedAt, session.state.now).padStart(11)}`, 'dim');
  return {
    label: [run.problem ? span('! ', 'red') : glyphOf(look), span(run.title)],
    aside: [origin, span(`  ${look.word.padEnd(10)}`, look.style), age],
    about: run.problem ?? `${run.lamp}\n${run.id}`,
    choose: () => void act(session, { kind: 'switch-run', id: run.id }, 'Switching'),
  };
}

export function startRun(session: Session): void {
  const askTask = (pipeline?: string): void =>
    ask(
      session,
      {
        title: pipeline ? `New ${pipeline} run` : 'New run',
        about: 'What should Claude do? You approve its scope before anything is written.',
        verb: 'start',
        required: 'Say what the task is.',
      },
      async (task) => {
        const isDone = await act(session, { kind: 'start-run', task, pipeline }, 'Starting the run');
        if (isDone) session.moveFocus('pane');
        return isDone;
      },
    );
  offer(session, 'New run: which pipeline?', [
    {
      label: [span('Let Claude propose one')],
      about: 'The lightest that fits. The first gate shows it.',
      choose: askTask,
    },
    ...session.controller.listPipelines().map(({ name, description }) => ({
      label: [span(name)],
      about: description,
      choose: () => askTask(name),
    })),
  ]);
}

const INTERRUPTS: Record<InterruptAction, { label: string; about: string }> = {
  pause: { label: 'Pause', about: 'The current call ends, and no write runs until you continue.' },
  abort: { label: 'Abort', about: 'Ends the task, and keeps its work.' },
  report_status: { label: 'Report status', about: 'It says where it is, and carries on.' },
  continue: { label: 'Continue', about: 'Lifts the pause.' },
};
const LIVE: LaneView['status'][] = ['working', 'paused', 'silent', 'looping'];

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
    const { label, about } = INTERRUPTS[action];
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
  offer(session, 'Take back the latest rewind or revert?', [
    { label: [span('Yes, take it back')], choose: () => void act(session, { kind: 'undo' }, 'Undoing') },
    { label: [span('No')], choose: () => undefined },
  ]);
}
