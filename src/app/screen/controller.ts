import { describeError, Refusal } from '../../engine/errors.ts';
import { LEAD } from '../../engine/run.ts';
import { isLive } from '../../engine/steps.ts';
import { redact } from '../../judge/redact.ts';
import { gateReply } from '../../plugins/gate-reply.ts';
import { listPluginRuns } from '../../plugins/runs.ts';
import { findDrift } from '../../runtime/checks/drift.ts';
import { hasOwnWork } from '../../runtime/checks/drive.ts';
import type { Follower } from '../../runtime/follower.ts';
import { editArtifact } from '../../runtime/runs/edit-artifact.ts';
import { refuseWhileHalted } from '../../runtime/runs/foreground.ts';
import { decideGate } from '../../runtime/runs/gate-decisions.ts';
import { interrupt } from '../../runtime/runs/interrupts.ts';
import { previewRewind, rewind, undo } from '../../runtime/runs/rewind.ts';
import { RunHandle } from '../../runtime/runs/run-handle.ts';
import { startRun } from '../../runtime/runs/start-run.ts';
import { closeLaunchDir } from '../../store/launches.ts';
import type { Host } from '../../terminal/host.ts';
import type { Controller, Intent, RunView } from '../../view/model.ts';
import { listOwnRuns, newestFirst } from '../../view/summary.ts';
import type { HaltKeeper } from '../halt-keeper.ts';
import { followDocument } from './documents.ts';
import { presencesIn } from './presence.ts';
import type { Presenter } from './presenter.ts';

export interface Desk {
  host: Host;
  follower: Follower;
  halts: HaltKeeper;
  presenter: Presenter;
  onContested?(choice: 'watch' | 'without-run'): void;
}

/** The screen's keys become the same commands that the CLI issues, stamped as the person's. */
export function createController(desk: Desk): Controller {
  const { follower, presenter } = desk;
  const { store, setup } = follower;
  return {
    view: () => presenter.view(),
    subscribe: (listener) => presenter.subscribe(listener),
    act: (intent) =>
      act(desk, intent)
        .catch((error: unknown) => Promise.reject(new Refusal(describeError(error))))
        .finally(() => follower.changed()),
    follow: (ref, listener) => followDocument(follower, ownRunOnScreen(desk), ref, listener),
    listRuns: async () => newestFirst([...listOwnRuns(store), ...listPluginRuns(store.project.root, store.env)]),
    listPipelines: () => [...setup.pipelines.values()].map(({ name, description }) => ({ name, description })),
    previewRewind: async (step) => previewRewind(shownRun(desk), step),
  };
}

async function act(desk: Desk, intent: Intent): Promise<string> {
  const { host, follower, halts, presenter } = desk;
  const { store, setup } = follower;
  switch (intent.kind) {
    case 'decide': {
      const { gate, hash, keyword, note } = intent;
      const { run } = presenter.view();
      if (run && run.source !== 'steplamp') return answerPlugin(desk, run, intent);
      await decideGate(shownRun(desk), { gate, hash, keyword, note, via: 'key' });
      const isStranded = !hasClaude(desk) && hasOwnWork(shownRun(desk).run);
      return `${keyword} recorded${isStranded ? '. Next: steplamp step-done' : ''}`;
    }
    case 'answer-escalation':
      store.issue('person', { type: 'answer', id: intent.id, answer: intent.answer, note: redact(intent.note) });
      return intent.answer === 'deny' ? 'Denied' : 'Allowed';
    case 'halt':
      halts.halt('person', 'halted by key');
      return 'Halted';
    case 'release':
      halts.release();
      return 'Released';
    case 'cancel-turn':
      await halts.cancelTurn();
      return 'The turn is cancelled. Claude may only read';
    case 'quit':
      host.quit(0);
      return '';
    case 'interrupt':
      interrupt(store, ownRunOnScreen(desk), 'person', intent);
      return intent.action === 'continue' ? 'Continued' : 'Interrupt sent';
    case 'edit':
      return editArtifact(host, shownRun(desk), intent.artifact);
    case 'start-run':
      presenter.plugins.choose(undefined);
      await follower.bringForward('person', () => startRun(setup, 'person', intent));
      return setClaudeGoing(desk, 'START the run that I have just made.', 'Run started');
    case 'switch-run':
      return switchTo(desk, intent.id);
    case 'rewind':
      await rewind(shownRun(desk), intent.step);
      return 'Rewound';
    case 'undo':
      await undo(shownRun(desk));
      return 'Undone';
    case 'refresh':
      await refresh(desk);
      return '';
    case 'contested':
      presenter.offersChoice = false;
      // `watch` speaks for a person, so it refuses to run under a process that counts as a supervisor.
      if (intent.choice === 'watch') closeLaunchDir(store.stateDir, process.pid);
      desk.onContested?.(intent.choice);
      return intent.choice === 'watch' ? '' : 'This Claude is not in that run';
  }
}

function ownRunOnScreen({ follower, presenter }: Desk): RunHandle | undefined {
  return presenter.view().run?.source === 'steplamp' ? follower.shown : undefined;
}

/** A plugin's keyword names no gate, so a late or repeated one would answer whichever comes next. */
function answerPlugin(
  { follower, presenter }: Desk,
  run: RunView,
  intent: Extract<Intent, { kind: 'decide' }>,
): string {
  const { store } = follower;
  const { gate, hash, keyword, note } = intent;
  refuseWhileHalted(store);
  if (presencesIn(store).length > 1)
    throw new Refusal('Several Claudes are open in this project. Type the answer into the one that runs that plugin.');
  if (presenter.view().guard !== 'guarded')
    throw new Refusal('No Claude under steplamp can take this. Type the answer where that plugin is running.');
  if (run.gate?.id !== gate || run.gate.hash !== hash)
    throw new Refusal('That gate was decided or has changed since it was shown. Look again.');
  const text = gateReply(run.source, keyword, redact(note));
  const { openedAt } = run.gate;
  if (store.state().messages.some((message) => message.text === text && message.at >= openedAt))
    throw new Refusal('That answer has been sent already. To repeat it, type it into Claude.');
  store.issue('person', { type: 'send', to: LEAD, text });
  return `${keyword} is on its way to Claude`;
}

function shownRun(desk: Desk): RunHandle {
  const handle = ownRunOnScreen(desk);
  if (!handle) throw new Refusal('That takes a run of steplamp’s own, and none is on the screen.');
  return handle;
}

async function switchTo(desk: Desk, id: string): Promise<string> {
  const { follower, presenter } = desk;
  const isOwn = follower.store.runIds().includes(id);
  presenter.plugins.choose(isOwn ? undefined : id);
  if (!isOwn) return 'Showing that plugin’s run';
  const handle = await follower.bringForward('person', () => new RunHandle(follower.setup, id));
  if (handle.run.ended || handle.journal.isForeign) return 'Showing that run';
  handle.issue('person', { type: 'resume' });
  return setClaudeGoing(desk, 'RESUME the run that I have switched to.', 'Resumed');
}

/** With no Claude there, the words would wait and be typed into whichever opened next. */
function setClaudeGoing(desk: Desk, text: string, done: string): string {
  if (!hasClaude(desk)) return 'Ready. Next: steplamp resume';
  desk.follower.store.issue('person', { type: 'send', to: LEAD, text });
  return done;
}

function hasClaude({ follower }: Desk): boolean {
  return presencesIn(follower.store).length > 0;
}

async function refresh({ presenter }: Desk): Promise<void> {
  const { surveyor, plugins } = presenter;
  plugins.readAgain();
  if (!surveyor || surveyor.handle.journal.isForeign || !isLive(surveyor.handle.run)) return;
  const { handle } = surveyor;
  const tree = await surveyor.lookAtDisk();
  const gate = handle.run.gates.find(({ kind }) => kind === 'drift');
  const step = handle.run.steps.find(({ id }) => id === gate?.steps[0]);
  if (gate && !(await findDrift(handle, tree, step))) handle.issue('steplamp', { type: 'recheck' });
}
