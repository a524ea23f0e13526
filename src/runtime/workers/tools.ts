import { quoted, runContext } from '../../agents/claude/brief.ts';
import { STANDING_RULES, withoutRun } from '../../agents/claude/next-move.ts';
import type { ToolInput, ToolName } from '../../agents/claude/tool-schemas.ts';
import { CHAIN } from '../../engine/chain.ts';
import { Refusal } from '../../engine/errors.ts';
import { LEAD } from '../../engine/run.ts';
import { writeStatusLine } from '../../engine/status-line.ts';
import { isLive } from '../../engine/steps.ts';
import { listSome } from '../../engine/text.ts';
import { stepsNeedingWorker, workerId } from '../../engine/workers.ts';
import { resolveScopePath } from '../../store/formats/scope-path.ts';
import { reportsOf } from '../runs/briefing.ts';
import { interrupt } from '../runs/interrupts.ts';
import { undoOwnDrift } from '../runs/rewind.ts';
import { widenDraft } from '../runs/run-files.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { startChain, startRun } from '../runs/start-run.ts';
import { answerTo, finishStep, liveRun } from './finish-step.ts';
import { acknowledgeInterrupts, briefOf, orientation } from './news.ts';
import type { Worker } from './worker.ts';

const STATUS_WAIT_MS = 120_000;

type Tool<Input> = (worker: Worker, input: Input, signal: AbortSignal) => Promise<string>;

/** `input` has been checked against the tool's schema. */
export function runTool(
  worker: Worker,
  name: string,
  input: unknown,
  callId: string,
  signal: AbortSignal,
): Promise<string> {
  const open = worker.shared.calls.get(callId);
  if (!open || open.wasDenied) throw new Refusal('steplamp did not let this call through.');
  if (open.call.helper !== undefined && !FOR_HELPERS.includes(name))
    throw new Refusal('Leave that to the agent that started you, and tell it in your last message.');
  return (TOOLS[name as ToolName] as Tool<unknown>)(worker, input, signal);
}

const FOR_HELPERS = ['note', 'halt'];

const TOOLS: { [Name in ToolName]: Tool<ToolInput<Name>> } = {
  async brief(worker) {
    const handle = worker.driven()?.handle;
    const step = worker.move;
    if (handle && step) return briefOf(worker, handle, step);
    if (worker.role) return 'Your step is not open now. End your turn.';
    const pipelines = [...worker.shared.checkout.setup.pipelines.values()];
    if (!handle || !isLive(handle.run)) return [withoutRun(pipelines), handle && reportsOf(handle)].join('\n\n');
    worker.told.run = handle.id;
    return [STANDING_RULES, await orientation(worker), runContext(handle.run), reportsOf(handle)].join('\n\n');
  },

  start_chain: (worker, input) => start(worker, () => startChain(worker.shared.checkout.setup, 'lead', input)),

  start_run(worker, { task, pipeline }) {
    const said = worker.turn.prompt;
    const prompt =
      said !== undefined && !said.includes(task) ? `${said}\n\nAs the lead understood it: ${task}` : undefined;
    return start(worker, () => startRun(worker.shared.checkout.setup, 'lead', { task, pipeline, prompt }));
  },

  step_done: (worker, input, signal) => finishStep(worker, signal, input),

  report: (worker, { commit_message, ...report }, signal) => finishStep(worker, signal, { commit_message }, report),

  async ask(worker, { question, recommended }, signal) {
    const driven = liveRun(worker);
    const { gates } = driven.handle.issue(worker.actor, {
      type: 'ask',
      step: askingStep(worker),
      question,
      recommended,
    });
    return answerTo(worker, driven, gates.at(-1), signal);
  },

  async widen_scope(worker, { paths: given, reason }, signal) {
    const driven = liveRun(worker);
    const { handle } = driven;
    const paths = given.map((path) =>
      resolveScopePath(path, handle.store.project.root, (problem) => {
        throw new Refusal(`${path} ${problem}`);
      }),
    );
    if (widenDraft(handle, paths, reason))
      return 'They are in the draft scope now, which the person will be asked to approve.';
    const { gates } = handle.issue(worker.actor, { type: 'ask-to-widen', step: askingStep(worker), paths, reason });
    return answerTo(worker, driven, gates.at(-1), signal);
  },

  async undo_writes(worker) {
    const { handle, writes } = liveRun(worker);
    await writes.flush();
    const paths = await undoOwnDrift(handle);
    await writes.look();
    return paths.length > 0 ? `Taken back: ${listSome(paths)}.` : 'None of your own writes lies outside the scope.';
  },

  async note(worker, { text }) {
    liveRun(worker).handle.issue(worker.actor, { type: 'note', text });
    return 'Noted for the person. Carry on with your step.';
  },

  async halt({ shared, actor }, { reason }) {
    shared.halts.halt(actor, reason);
    return 'The project was halted. If you are reading this, a person has released it or wants to talk.';
  },

  async interrupt(worker, input, signal) {
    if (worker.role) throw new Refusal('Only the lead interrupts.');
    const { handle } = liveRun(worker);
    const { store, changes } = worker.shared.checkout;
    const notesBefore = handle.run.notes.length;
    const { id, to } = interrupt(store, handle, 'lead', input);
    if (input.action !== 'report_status' || to === LEAD) return 'It reaches the worker at its next tool call.';
    const isSettled = (): boolean =>
      store.state().messages.find((each) => each.id === id)?.state === 'acknowledged' ||
      !stepsNeedingWorker(handle.run).some((step) => workerId(handle.run, step) === to);
    await changes
      .waitFor(isSettled, () => AbortSignal.any([signal, AbortSignal.timeout(STATUS_WAIT_MS)]))
      ?.catch(() => {});
    const said = handle.run.notes.slice(notesBefore).join('\n');
    return said ? quoted(said) : 'The worker has given no status.';
  },

  async acknowledge(worker, { status, summary }) {
    const text = `${worker.role?.title ?? 'The lead'}, when interrupted: ${writeStatusLine({ status, detail: summary })}`;
    worker.driven()?.handle.issue(worker.actor, { type: 'note', text });
    acknowledgeInterrupts(worker);
    return 'Recorded.';
  },
};

async function start(worker: Worker, make: () => Promise<RunHandle>): Promise<string> {
  const { checkout } = worker.shared;
  const run = checkout.live?.run;
  if (worker.role) throw new Refusal('Only the lead starts a run.');
  const isOnlyProposed = run?.pipeline === CHAIN && run.pins.length === 0;
  if (run && !isOnlyProposed)
    throw new Refusal(`A run is under way, and only the person can set it aside.\n${await orientation(worker)}`);
  const { id } = await checkout.bringForward('lead', make);
  worker.advance({ type: 'handed-over', run: id });
  worker.driven()?.go();
  await worker.driven()?.driver.settle();
  return orientation(worker);
}

/** Only the lead may ask without a step. */
function askingStep({ role, move }: Worker): string | undefined {
  if (role && !move) throw new Refusal('Your step is not open now. End your turn.');
  return move?.id;
}
