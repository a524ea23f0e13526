import { checkoutsOf } from '../state/needs.ts';
import type { Session } from '../state/session.ts';
import { span } from '../text/line.ts';
import { act } from './act.ts';
import { ask, offer } from './dialogs.ts';
import { showCheckout } from './switching.ts';

export const EVERY_RUN = { isAboutEveryRun: true };

/** Asks where the run should work if another is active. Without a `task`, it then asks for a pipeline and a task. */
export function startRun(session: Session, task?: string): void {
  const start = (inWorktree: boolean): void =>
    task === undefined ? pickPipeline(session, inWorktree) : void begin(session, task, undefined, inWorktree);
  const { run } = session.state.view;
  if (run?.source !== 'steplamp' || run.state !== 'foreground' || !session.state.layout.pane) {
    start(false);
    return;
  }
  const options = [
    {
      label: [span('Beside it, in a worktree of its own')],
      about: 'It works on a new branch from the last commit. Your files are not touched, and both runs go on.',
      choose: () => start(true),
    },
    {
      label: [span('Here, in its place')],
      about: `“${run.title}” stops, and can be resumed. Its changes stay in the files.`,
      choose: () => start(false),
    },
  ];
  offer(session, 'A run is active. Where should the new one work?', options, EVERY_RUN);
}

function pickPipeline(session: Session, inWorktree: boolean): void {
  const askTask = (pipeline?: string): void =>
    ask(
      session,
      {
        title: pipeline ? `New ${pipeline} run` : 'New run',
        about: 'What should Claude do? You approve its scope before anything is written.',
        verb: 'start',
        ...EVERY_RUN,
        required: 'Say what the task is.',
      },
      (task) => begin(session, task, pipeline, inWorktree),
    );
  offer(
    session,
    'New run: which pipeline?',
    [
      {
        label: [span('Let Claude propose one')],
        about: 'Claude picks the lightest pipeline that fits, and the first gate shows which.',
        choose: () => askTask(),
      },
      ...session.controller.listPipelines().map(({ name, description }) => ({
        label: [span(name)],
        about: description,
        choose: () => askTask(name),
      })),
    ],
    EVERY_RUN,
  );
}

async function begin(
  session: Session,
  task: string,
  pipeline: string | undefined,
  inWorktree: boolean,
): Promise<boolean> {
  const before = new Set(checkoutsOf(session.state).map(({ root }) => root));
  const intent = { kind: 'start-run', task, pipeline, ...(inWorktree && { inWorktree }) } as const;
  const isDone = await act(session, intent, inWorktree ? 'Setting up the worktree' : 'Starting the run');
  // Setting up a worktree can take minutes, so the new run is shown only if the person is not busy elsewhere.
  const { focus, dialog, viewer } = session.state;
  if (!isDone || focus === 'pane' || dialog || viewer) return isDone;
  showCheckout(session, checkoutsOf(session.state).find(({ root }) => !before.has(root))?.root);
  session.moveFocus('pane');
  return true;
}
