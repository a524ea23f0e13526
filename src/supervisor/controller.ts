import { splitCommand } from '../engine/argv.ts';
import { describeError, Refusal } from '../engine/errors.ts';
import { LEAD } from '../engine/run.ts';
import { isLive } from '../engine/steps.ts';
import { redact } from '../judge/redact.ts';
import { gateReply } from '../plugins/gate-reply.ts';
import { listPluginRuns } from '../plugins/runs.ts';
import type { Host } from '../terminal/host.ts';
import type { Controller, Intent } from '../view/model.ts';
import { listOwnRuns, newestFirst } from '../view/summary.ts';
import { followDocument } from './documents.ts';
import { findDrift } from './drift.ts';
import type { Follower } from './follower.ts';
import { decideGate } from './gate-decisions.ts';
import type { HaltKeeper } from './halt-keeper.ts';
import { interrupt } from './interrupts.ts';
import type { Presenter } from './presenter.ts';
import { previewRewind, rewind, undo } from './rewind.ts';
import { noticeEdits } from './run-files.ts';
import { MANIFEST_NAME, RunHandle } from './run-handle.ts';
import { startRun } from './start-run.ts';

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
    follow: (ref, listener) => followDocument(follower, ref, listener),
    listRuns: async () => newestFirst([...listOwnRuns(store), ...listPluginRuns(store.project.root, store.env)]),
    listPipelines: () => [...setup.pipelines.values()].map(({ name, description }) => ({ name, description })),
    previewRewind: async (step) => previewRewind(shownRun(desk), step),
  };
}

async function act(desk: Desk, intent: Intent): Promise<string> {
  const { host, follower, halts, presenter } = desk;
  const { store, setup } = follower;
  const tellLead = (text: string): void => void store.issue('person', { type: 'send', to: LEAD, text });
  switch (intent.kind) {
    case 'decide': {
      const { gate, hash, keyword, note } = intent;
      const source = presenter.view().run?.source ?? 'steplamp';
      if (source === 'steplamp') await decideGate(shownRun(desk), { gate, hash, keyword, note, via: 'key' });
      else tellLead(gateReply(source, keyword, redact(note)));
      return source === 'steplamp' ? `${keyword} recorded` : `${keyword} is on its way to Claude`;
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
      interrupt(store, follower.shown, 'person', intent);
      return intent.action === 'continue' ? 'Continued' : 'Interrupt sent';
    case 'edit':
      return edit(desk, intent.artifact);
    case 'start-run':
      presenter.plugins.choose(undefined);
      await follower.bringForward('person', () => startRun(setup, 'person', intent));
      tellLead('START the run that I have just made.');
      return 'Run started';
    case 'switch-run':
      return switchTo(desk, intent.id, tellLead);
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
      desk.onContested?.(intent.choice);
      return intent.choice === 'watch' ? '' : 'This Claude is not in that run';
  }
}

function shownRun({ follower }: Desk): RunHandle {
  const handle = follower.shown;
  if (!handle) throw new Refusal('No run of steplamp’s own is in the foreground.');
  return handle;
}

async function switchTo({ follower, presenter }: Desk, id: string, tellLead: (text: string) => void): Promise<string> {
  const isOwn = follower.store.runIds().includes(id);
  presenter.plugins.choose(isOwn ? undefined : id);
  if (!isOwn) return 'Showing that plugin’s run';
  const handle = await follower.bringForward('person', () => new RunHandle(follower.setup, id));
  if (handle.run.ended || handle.journal.isForeign) return 'Showing that run';
  handle.issue('person', { type: 'resume' });
  tellLead('RESUME the run that I have switched to.');
  return 'Resumed';
}

/** What the person saves in their own editor is an amendment, and voids nothing. */
async function edit(desk: Desk, artifact: string): Promise<string> {
  const handle = shownRun(desk);
  const { env } = handle.store;
  const before = handle.run.manifest?.text;
  const code = await desk.host.lendTerminal([
    ...splitCommand(env.VISUAL || env.EDITOR || 'vi'),
    handle.pathOf(artifact),
  ]);
  if (code !== 0) throw new Refusal(`The editor exited with ${code}. Check $EDITOR.`);
  noticeEdits(handle);
  const { manifest } = handle.run;
  if (artifact !== MANIFEST_NAME || manifest?.text === before) return 'Saved and checked';
  if (manifest?.problem) throw new Refusal(manifest.problem);
  noticeEdits(handle, 'person');
  await handle.coverSiblings();
  return 'Saved and checked';
}

async function refresh({ presenter }: Desk): Promise<void> {
  const { surveyor } = presenter;
  if (!surveyor || surveyor.handle.journal.isForeign || !isLive(surveyor.handle.run)) return;
  const { handle } = surveyor;
  const tree = await surveyor.lookAtDisk();
  const gate = handle.run.gates.find(({ kind }) => kind === 'drift');
  const step = handle.run.steps.find(({ id }) => id === gate?.steps[0]);
  if (gate && !(await findDrift(handle, tree, step))) handle.issue('steplamp', { type: 'recheck' });
}
