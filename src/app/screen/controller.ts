import { describeError, Refusal } from '../../engine/errors.ts';
import { TO_RUN } from '../../engine/project-state.ts';
import { LEAD } from '../../engine/run.ts';
import { isLive } from '../../engine/steps.ts';
import { gateReply } from '../../plugins/gate-reply.ts';
import { listPluginRuns } from '../../plugins/runs.ts';
import type { Checkout } from '../../runtime/checkout.ts';
import { findDrift } from '../../runtime/checks/drift.ts';
import { hasOwnWork } from '../../runtime/checks/drive.ts';
import type { HaltKeeper } from '../../runtime/halt-keeper.ts';
import { withCurrentLamps } from '../../runtime/runs/current-tree.ts';
import { editArtifact } from '../../runtime/runs/edit-artifact.ts';
import { refuseWhileHalted } from '../../runtime/runs/foreground.ts';
import { decideGate } from '../../runtime/runs/gate-decisions.ts';
import { interrupt } from '../../runtime/runs/interrupts.ts';
import { previewRewind, rewind, undo } from '../../runtime/runs/rewind.ts';
import { RunHandle } from '../../runtime/runs/run-handle.ts';
import { startRun } from '../../runtime/runs/start-run.ts';
import { closeLaunchDir } from '../../store/launches.ts';
import type { Host } from '../../terminal/host.ts';
import { MARKER_VARIABLE } from '../../terminal/processes/table.ts';
import type { CheckoutController, Intent, RunView } from '../../view/model.ts';
import { listOwnRuns, newestFirst } from '../../view/summary.ts';
import type { ScreenSetting } from './delivery.ts';
import { followDocument } from './documents.ts';
import { forget, listMemory } from './memory-view.ts';
import { presencesIn } from './presence.ts';
import type { Presenter } from './presenter.ts';

export interface ControllerDeps {
  host: Host;
  checkout: Checkout;
  halts: HaltKeeper;
  presenter: Presenter;
  onContested?(choice: 'watch' | 'without-run'): void;
}

/** The screen's keys become the same commands that the CLI issues, stamped as the person's. */
export function createController(deps: ControllerDeps): CheckoutController {
  const { checkout, presenter } = deps;
  const { store, setup } = checkout;
  return {
    view: () => presenter.view(),
    subscribe: (listener) => presenter.subscribe(listener),
    act: (intent) => act(deps, intent).catch((error: unknown) => Promise.reject(new Refusal(describeError(error)))),
    follow: (ref, listener) => followDocument(checkout, ownRunOnScreen(deps), ref, listener),
    listRuns: async () =>
      withCurrentLamps(store, newestFirst([...listOwnRuns(store), ...listPluginRuns(store.project.root, store.env)])),
    listMemory: async () => listMemory(setup),
    listPipelines: () => [...setup.pipelines.values()].map(({ name, description }) => ({ name, description })),
    previewDelivery: async (request) =>
      (await import('./delivery.ts')).previewDelivery(shownRun(deps), request, settingOf(deps)),
    previewRewind: async (step) => previewRewind(shownRun(deps), step),
  };
}

async function act(deps: ControllerDeps, intent: Intent): Promise<string> {
  const { host, checkout, halts, presenter } = deps;
  const { store, setup } = checkout;
  if (bringsText(intent)) await store.searchForSecrets();
  switch (intent.kind) {
    case 'decide': {
      const { gate, hash, keyword, note } = intent;
      const { run } = presenter.view();
      if (run && run.source !== 'steplamp') return answerPlugin(deps, run, intent);
      await decideGate(shownRun(deps), { gate, hash, keyword, note, via: 'key' });
      const isStranded = !hasClaude(deps) && hasOwnWork(shownRun(deps).run);
      return `${keyword} recorded${isStranded ? '. Next: steplamp step-done' : ''}`;
    }
    case 'answer-escalation':
      store.issue('person', { type: 'answer', id: intent.id, answer: intent.answer, note: intent.note });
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
      interrupt(store, ownRunOnScreen(deps), 'person', intent);
      return intent.action === 'continue' ? 'Continued' : 'Interrupt sent';
    case 'tell':
      shownRun(deps).issue('person', { type: 'tell', text: intent.text });
      return 'Every worker will get it';
    case 'withdraw':
      shownRun(deps).issue('person', { type: 'withdraw', id: intent.id });
      return 'Withdrawn';
    case 'forget':
      forget(setup, intent.id);
      return 'Forgotten';
    case 'edit':
      return editArtifact(host, shownRun(deps), intent.artifact);
    case 'start-run':
      presenter.plugins.choose(undefined);
      await checkout.bringForward('person', () => startRun(setup, 'person', intent));
      return setClaudeGoing(deps, 'START the run that I have just made.', 'Run started');
    case 'switch-run':
      return switchTo(deps, intent.id);
    case 'stop-run': {
      const handle = new RunHandle(setup, intent.id);
      handle.refuseIfForeign();
      handle.issue('person', { type: intent.how });
      return intent.how === 'park' ? 'Parked' : 'Abandoned. The files stay as they are';
    }
    case 'rewind':
      await rewind(shownRun(deps), intent.step, intent.shown);
      return 'Rewound';
    case 'undo':
      await undo(shownRun(deps));
      return 'Undone';
    case 'deliver':
      return (await import('./delivery.ts')).deliver(shownRun(deps), intent.request, intent.shown, settingOf(deps));
    case 'refresh':
      await refresh(deps);
      return '';
    case 'contested':
      presenter.choice.set({ isOffered: false });
      // `steplamp watch` refuses to run under a supervisor, since Claude could be the caller. So this process stops
      // being one.
      if (intent.choice === 'watch') closeLaunchDir(store.stateDir, process.pid);
      deps.onContested?.(intent.choice);
      return intent.choice === 'watch' ? '' : 'Claude is open here. The run stays with the other steplamp';
  }
}

function bringsText(intent: Intent): boolean {
  return 'note' in intent ? intent.note !== '' : ['interrupt', 'tell', 'deliver'].includes(intent.kind);
}

/** For the checks and git commands that a key starts. The marker lets a halt freeze them. */
function settingOf({ host, checkout, halts }: ControllerDeps): ScreenSetting {
  return {
    env: { ...(checkout.store.env as Record<string, string>), [MARKER_VARIABLE]: host.marker },
    isPaused: () => halts.current !== undefined,
    lendTerminal: (argv) => host.lendTerminal(argv),
  };
}

function ownRunOnScreen({ checkout, presenter }: ControllerDeps): RunHandle | undefined {
  return presenter.view().run?.source === 'steplamp' ? checkout.shown : undefined;
}

/**
 * Types the answer to another plugin's gate into Claude. The answer names no gate, so a late or repeated one is refused
 * here: it would answer the next gate instead.
 */
function answerPlugin(
  { checkout, presenter }: ControllerDeps,
  run: RunView,
  intent: Extract<Intent, { kind: 'decide' }>,
): string {
  const { store } = checkout;
  const { gate, hash, keyword, note } = intent;
  refuseWhileHalted(store);
  if (presencesIn(store).length > 1)
    throw new Refusal('Several Claudes are open in this project. Type the answer into the one that runs that plugin.');
  if (presenter.view().guard !== 'guarded')
    throw new Refusal(
      'steplamp is not supervising a Claude here, so it cannot send your answer. Type the answer where that plugin is running.',
    );
  if (run.gate?.id !== gate || run.gate.hash !== hash)
    throw new Refusal('That gate was decided or has changed since it was shown. Look again.');
  const text = gateReply(run.source, keyword, note);
  const { openedAt } = run.gate;
  if (store.state().messages.some((message) => message.text === text && message.at >= openedAt))
    throw new Refusal('That answer has been sent already. To repeat it, type it into Claude.');
  store.issue('person', { type: 'send', to: LEAD, text });
  return `${keyword} is on its way to Claude`;
}

function shownRun(deps: ControllerDeps): RunHandle {
  const handle = ownRunOnScreen(deps);
  if (!handle)
    throw new Refusal('That needs a steplamp run, and none is on the screen. Other plugins’ runs are read-only.');
  return handle;
}

async function switchTo(deps: ControllerDeps, id: string): Promise<string> {
  const { checkout, presenter } = deps;
  const isOwn = checkout.store.runIds().includes(id);
  presenter.plugins.choose(isOwn ? undefined : id);
  if (!isOwn) return 'Showing that plugin’s run';
  const handle = await checkout.bringForward('person', () => new RunHandle(checkout.setup, id));
  if (handle.run.ended || handle.journal.isForeign) return 'Showing that run';
  handle.issue('person', { type: 'resume' });
  return setClaudeGoing(deps, 'RESUME the run that I have switched to.', 'Resumed');
}

/**
 * Queues a prompt for the lead, but only if one is running. Otherwise it would be typed into the next Claude to open.
 */
function setClaudeGoing(deps: ControllerDeps, text: string, done: string): string {
  if (!hasClaude(deps)) return 'Ready. Next: steplamp resume';
  deps.checkout.store.issue('person', { type: 'send', to: TO_RUN, text });
  return done;
}

function hasClaude({ checkout }: ControllerDeps): boolean {
  return presencesIn(checkout.store).length > 0;
}

async function refresh({ presenter }: ControllerDeps): Promise<void> {
  const { surveyor, plugins } = presenter;
  plugins.readAgain();
  if (!surveyor || surveyor.handle.journal.isForeign || !isLive(surveyor.handle.run)) return;
  const { handle } = surveyor;
  const tree = await surveyor.lookAtDisk();
  const gate = handle.run.gates.find(({ kind }) => kind === 'drift');
  const step = handle.run.steps.find(({ id }) => id === gate?.steps[0]);
  if (gate && !(await findDrift(handle, tree, step))) handle.issue('steplamp', { type: 'recheck' });
}
