import { existsSync } from 'node:fs';
import type { AgentEvent, Conversation, Reply } from '../../agents/agent.ts';
import { quoted, runContext } from '../../agents/claude/brief.ts';
import { nextMove, STANDING_RULES } from '../../agents/claude/next-move.ts';
import { toolName } from '../../agents/claude/tool-names.ts';
import { Refusal } from '../../engine/errors.ts';
import { choicesAt } from '../../engine/gates.ts';
import { kindOfPrompt } from '../../engine/instructions.ts';
import { readReply } from '../../engine/keywords.ts';
import { HALTED } from '../../engine/permissions.ts';
import type { Gate } from '../../engine/run.ts';
import { currentGate, isLive } from '../../engine/steps.ts';
import { asksForTeam } from '../../engine/team-request.ts';
import { clip } from '../../engine/text.ts';
import { detectPack } from '../runs/active-pack.ts';
import { decideGate, subjectOf } from '../runs/gate-decisions.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { startRun } from '../runs/start-run.ts';
import { orientation, takeChainMemory, takeContextWarning, takeInstructions, takeInterrupts } from './news.ts';
import { isOutOfBudget } from './spending.ts';
import { stopForBudget, stopTurn } from './turn-end.ts';
import type { TypedPrompt } from './witness.ts';
import { nothingTold, type Worker } from './worker.ts';

type Prompt = Extract<AgentEvent, { type: 'prompt' }>;

const VIEWED = 'steplamp has opened it. The gate stays open.';
const NOT_WAITING = 'wait_for_usage_limit is off. Type "continue" to go on.';
const NOT_SEEN =
  'steplamp did not see you type all of this, so it cannot decide a gate or reach other workers. Type it out, or use the sidebar.';

/** Answers SessionStart. After a resume, a compaction or `/clear`, it tells the worker where the run stands. */
export async function onStarted(worker: Worker, conversation: Conversation): Promise<Reply> {
  const { store, problems } = worker.shared.checkout;
  const { usage } = worker.state.now;
  worker.state.set({ conversation, usage: usage && { costUsd: usage.costUsd } });
  // A figure from before a compaction may still be on its way, so only a lower one brings the warnings back.
  worker.told = { ...nothingTold(), contextLevel: worker.told.contextLevel };
  if (worker.role) return { context: [`Call ${toolName('brief')} if you no longer have your step's brief.`] };
  const pack = await detectPack(store, (problem) => problems.set('pack', problem.message));
  const packText =
    pack?.sessionInstructions && `From the project pack ${pack.name}:\n${quoted(clip(pack.sessionInstructions, 3000))}`;
  const run = worker.driven()?.handle.run;
  // Between turns, the next prompt brings all this, as it stands then.
  if (!run || !isLive(run) || !worker.turn.isWorking) return { context: [packText] };
  worker.told.run = run.id;
  const rest = `${toolName('brief')} gives the rest.`;
  return { context: [STANDING_RULES, nextMove(run), runContext(run), rest, packText, takeChainMemory(worker)] };
}

export async function onPrompt(worker: Worker, prompt: Prompt, signal: () => AbortSignal): Promise<Reply> {
  const arrivedAt = Date.now();
  await worker.untilNotFrozen(signal);
  // So that what the last turn wrote is not counted for this one.
  if (!worker.turn.isWorking) await worker.driven()?.writes.flush();
  const { turn } = worker;
  try {
    return await answerPrompt(worker, prompt, arrivedAt);
  } catch (error) {
    // A refused prompt starts no turn and raises no Stop hook, so the turn state is put back here.
    worker.forgetUnansweredPrompt();
    worker.state.set({ turn });
    throw error;
  }
}

async function answerPrompt(worker: Worker, { text, isNotification }: Prompt, arrivedAt: number): Promise<Reply> {
  const ours = worker.outbox.receive(text);
  if (ours?.isForPerson) return worker.turn.isWorking ? {} : stopTurn(worker, 'Over to you.');
  const wasLimited = worker.state.now.error?.resetsAt !== undefined;
  worker.state.set({ error: undefined, resumesAt: undefined, waitsForBackground: false });
  if (isNotification) return moveOn(worker, 'notification');
  const { live } = worker.shared.checkout;
  if (ours?.standsAlone && !live) return passOn(worker, ours.context);
  if (ours || !worker.shared.isAttended) return moveOn(worker, 'steplamp', ours?.context);
  // The typed line is consumed even with no run, so that it cannot be matched with a later, forged prompt.
  const witnessed = worker.witness.take(text, arrivedAt);
  const typed = live && (await witnessed);
  // Claude Code goes on by itself after a usage limit, with a prompt that nobody typed.
  if (live && wasLimited && !typed)
    return live.setup.config.wait_for_usage_limit ? moveOn(worker, 'steplamp') : stopTurn(worker, NOT_WAITING);
  return (live && typed && (await decideByKeyword(worker, live, text, typed))) || converse(worker, text, typed);
}

/** Handles a prompt that steplamp or a notification sent. If the worker has nothing to do, no model request is made. */
async function moveOn(worker: Worker, from: 'steplamp' | 'notification', context?: string): Promise<Reply> {
  const driven = worker.driven();
  const run = driven?.handle.run;
  const wasWorking = worker.turn.isWorking;
  worker.advance({ type: 'prompt', from, run: run && (from === 'steplamp' || isLive(run)) ? run.id : undefined });
  if (!worker.role) await driven?.driver.settle();
  if (isOutOfBudget(worker) && !wasWorking) return stopForBudget(worker);
  return { context: [context, worker.outbox.takeLost(), ...(await newsFor(worker))] };
}

/** With no run under way, a message such as an answer to another plugin's gate must not tie the turn to the last one. */
function passOn(worker: Worker, context: string | undefined): Reply {
  worker.advance({ type: 'prompt', from: 'steplamp', run: worker.turn.isWorking ? worker.turn.run : undefined });
  return { context: [context] };
}

async function converse(worker: Worker, text: string, typed: TypedPrompt | undefined): Promise<Reply> {
  const { checkout, halts } = worker.shared;
  const { live } = checkout;
  // A role that is spoken to in mid-turn goes on to its report. One that was stopped first may just answer.
  const isMidStep = worker.turn.isWorking && worker.move !== undefined;
  const kind = kindOfPrompt(text);
  const isAside =
    (worker.role !== undefined && worker.turn.isWorking) || (kind === 'go-on' && worker.move !== undefined);
  worker.advance({ type: 'prompt', from: 'person', text, run: live?.id, isAside });
  worker.told.moveWhenAsked = worker.moveKey;
  if (live && typed && kind === 'instruction') recordInstruction(worker, live, text);
  const notice = live && !typed && (kind === 'instruction' || readReply(text)) ? NOT_SEEN : undefined;
  if (halts.current) return { notice, context: [`[steplamp] ${HALTED} Answer them, and end your turn.`] };
  if (!live && !worker.role && checkout.lockHolder === undefined && asksForTeam(text)) return startTeam(worker, text);
  if (!live) return { context: [worker.outbox.takeLost(), takeContextWarning(worker)] };
  worker.driven()?.go();
  // So that the person's own edits since the last turn are never taken for the worker's.
  await worker.driven()?.writes.look();
  const aside =
    worker.role || isMidStep
      ? '[steplamp] The person typed this, and it decides no gate. Act on it or answer it, then go on with your step if it is still open.'
      : 'Answer the person first. This message decides no gate. If it asks you to go on:';
  return { notice, context: [worker.outbox.takeLost(), aside, ...(await newsFor(worker))] };
}

async function newsFor(worker: Worker): Promise<(string | undefined)[]> {
  return [
    ...worker.told.unsent.splice(0),
    await orientation(worker),
    takeInstructions(worker),
    takeInterrupts(worker),
    takeContextWarning(worker),
  ];
}

function recordInstruction(worker: Worker, handle: RunHandle, text: string): void {
  const { id, instructions } = handle.issue('person', { type: 'tell', text, to: worker.role?.title ?? 'the lead' });
  worker.told.instructions.push(`${id} ${instructions.at(-1)?.id}`);
}

async function startTeam(worker: Worker, task: string): Promise<Reply> {
  const { checkout } = worker.shared;
  const { id } = await checkout.bringForward('lead', () => startRun(checkout.setup, 'lead', { task }));
  worker.driven()?.go();
  worker.advance({ type: 'handed-over', run: id });
  await worker.driven()?.driver.settle();
  const started = 'steplamp has started a team run for this request.';
  return worker.move ? { context: [started, await orientation(worker)] } : stopTurn(worker, started);
}

/** Gives nothing if the prompt is conversation. A keyword counts only if all of it was typed after the gate opened. */
async function decideByKeyword(
  worker: Worker,
  handle: RunHandle,
  text: string,
  typed: TypedPrompt,
): Promise<Reply | undefined> {
  const reply = readReply(text);
  const gate = currentGate(handle.run);
  if (!reply || !gate || typed.startedAt < gate.openedAt || readReply(typed.text)?.keyword !== reply.keyword)
    return undefined;
  const { keyword, note } = reply;
  // During a turn the prompt cannot be stopped: that would end the turn, and delay the prompts queued behind it.
  const withoutModel = (said: string): Reply =>
    worker.turn.isWorking ? { context: [`${said} Say nothing about it.`] } : { endTurn: said };
  if (keyword === 'VIEW') {
    reveal(worker, handle, gate);
    return withoutModel(VIEWED);
  }
  if (!choicesAt(handle.run, gate)[keyword]) return undefined;
  const driven = worker.driven();
  // In a role's pane, the decision is left for the lead's outbox, since the lead may be the one to act on it.
  const carries = !worker.role && driven !== undefined && !driven.awaitedGates.has(gate.id);
  if (carries) driven.awaitedGates.add(gate.id);
  const wasIdle = !worker.turn.isWorking;
  try {
    // The turn begins first, or the worker would be woken for the move that this prompt brings.
    if (wasIdle) worker.advance({ type: 'prompt', from: 'steplamp', run: handle.id });
    await decideGate(handle, { gate: gate.id, hash: gate.hash, keyword, note, via: 'typed' });
    if (carries) handle.issue('steplamp', { type: 'acknowledge', gate: gate.id });
  } catch (error) {
    if (wasIdle) worker.advance({ type: 'ended', awaitsMove: !worker.move });
    if (!(error instanceof Refusal)) throw error;
    return { refusal: error.message };
  } finally {
    if (carries) driven.awaitedGates.delete(gate.id);
  }
  if (!wasIdle) return moveOn(worker, 'steplamp');
  if (!worker.role) await driven?.driver.settle();
  if (isOutOfBudget(worker)) return stopForBudget(worker);
  const hasNews = worker.move || (!worker.role && handle.run.ended);
  return hasNews
    ? { context: [worker.outbox.takeLost(), ...(await newsFor(worker))] }
    : stopTurn(worker, `${keyword} is recorded.`);
}

function reveal({ shared: { screen } }: Worker, handle: RunHandle, gate: Gate): void {
  const name = subjectOf(handle.run, gate);
  const isFile = name !== undefined && existsSync(handle.pathOf(name));
  screen.set({
    reveal: {
      serial: (screen.now.reveal?.serial ?? 0) + 1,
      document: isFile ? { kind: 'file', path: handle.pathOf(name), title: name } : { kind: 'diff', gate: gate.id },
    },
  });
}
