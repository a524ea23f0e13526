import { existsSync } from 'node:fs';
import { quoted } from '../../agents/claude/brief.ts';
import { block, type HookAnswer, type HookEvent, stopTurn, tell } from '../../agents/claude/hook-events.ts';
import { withoutRun } from '../../agents/claude/next-move.ts';
import { toolName } from '../../agents/claude/tool-names.ts';
import { Refusal } from '../../engine/errors.ts';
import { choicesAt } from '../../engine/gates.ts';
import { type Reply, readReply } from '../../engine/keywords.ts';
import type { Gate } from '../../engine/run.ts';
import { currentGate } from '../../engine/steps.ts';
import { clip } from '../../engine/text.ts';
import { HALTED } from '../guard/standing.ts';
import { detectPack } from '../runs/active-pack.ts';
import { decideGate, subjectOf } from '../runs/gate-decisions.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { asksForTeam, startRun } from '../runs/start-run.ts';
import type { Session } from './session.ts';
import { endTurn, startTurn } from './turn-end.ts';

/** How long after Enter a prompt may still be the one that was typed. */
const WITNESS_MS = 15_000;
const LATE_WITNESS_MS = 250;
const VIEWED = 'steplamp has opened it. The gate stays open.';

/** The handshake, and the run's memory after a resume, a compaction or `/clear`. */
export async function onSessionStart(session: Session, event: HookEvent): Promise<HookAnswer> {
  const { follower, store, setup } = session;
  session.conversation = { id: event.session_id, transcript: event.transcript_path };
  if (event.source !== 'compact') session.crew.release(() => true, { lost: true });
  session.usage.resetWarnings();
  const pack = await detectPack(store, (problem) => follower.problems.set('pack', problem.message));
  const packText =
    pack?.sessionInstructions && `From the project pack ${pack.name}:\n${quoted(clip(pack.sessionInstructions, 3000))}`;
  const handle = follower.live;
  session.isGuarded = true;
  if (!handle) return tell(event, withoutRun([...setup.pipelines.values()]), packText);
  session.introducedRun = undefined;
  return tell(event, session.orientation(), `${toolName('brief')} gives the rest.`, packText);
}

export async function onPrompt(session: Session, event: HookEvent, signal: () => AbortSignal): Promise<HookAnswer> {
  const { follower, turn, driver } = session;
  const prompt = event.prompt ?? '';
  await session.untilNotFrozen(signal);
  const startsTurn = session.hookActivity !== 'working';
  if (startsTurn) await startTurn(session);
  const isNotification = prompt.trimStart().startsWith('<task-notification>');
  if (isNotification) session.crew.release((agent) => prompt.includes(`<task-id>${agent}</task-id>`), { lost: false });
  const ours = session.outbox.receive(prompt);
  const decided = ours || isNotification ? undefined : await decideByKeyword(session, prompt);
  // A stopped prompt that is queued would end the running turn, and hold up the prompts behind it.
  if (decided === 'viewed' && !startsTurn) return tell(event, `${VIEWED} Say nothing about it.`);
  if (decided === 'viewed' || decided instanceof Refusal) {
    if (startsTurn) endTurn(session);
    return decided === 'viewed' ? stopTurn(VIEWED) : block(`steplamp: ${decided.message}`);
  }

  if (ours || isNotification || decided || !session.isAttended) {
    turn.byPerson = false;
    turn.isBehind = !startsTurn && !isNotification;
    follower.changed();
    await driver.settle();
    turn.standsDown ||= !isNotification && follower.driven?.run.parked === true;
    return tell(event, ours?.enclosure, session.outbox.takeLost(), session.orientation(), session.usage.takeWarning());
  }
  Object.assign(turn, { byPerson: true, standsDown: false, prompt });
  if (session.halts.current) return tell(event, `[steplamp] ${HALTED} Answer them, and end your turn.`);
  if (!follower.live && follower.rival === undefined && asksForTeam(prompt)) {
    await follower.bringForward('lead', () => startRun(session.setup, 'lead', { task: prompt }));
    turn.byPerson = false;
    await driver.settle();
    return tell(event, 'steplamp has started a team run for this request.', session.orientation());
  }
  if (!follower.live) return tell(event, session.outbox.takeLost(), session.usage.takeWarning());
  // So that the person's own edits since the last turn are never taken for Claude's.
  await session.writes.look();
  const aside = 'Answer the person first. This message decides no gate. If it asks you to go on:';
  return tell(event, session.outbox.takeLost(), aside, session.orientation(), session.usage.takeWarning());
}

/** Gives nothing if the prompt is conversation. */
async function decideByKeyword(session: Session, prompt: string): Promise<'decided' | 'viewed' | Refusal | undefined> {
  const reply = readReply(prompt);
  const handle = session.follower.live;
  const gate = handle && currentGate(handle.run);
  if (!reply || !handle || !gate || !(await wasTypedAt(session, gate, reply))) return undefined;
  if (reply.keyword === 'VIEW') {
    reveal(session, handle, gate);
    return 'viewed';
  }
  if (!choicesAt(handle.run, gate)[reply.keyword]) return undefined;
  const isAwaited = session.outbox.awaited.has(gate.id);
  session.outbox.awaited.add(gate.id);
  try {
    await decideGate(handle, {
      gate: gate.id,
      hash: gate.hash,
      keyword: reply.keyword,
      note: reply.note,
      via: 'typed',
    });
    handle.issue('steplamp', { type: 'acknowledge', gate: gate.id });
    return 'decided';
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return error;
  } finally {
    if (!isAwaited) session.outbox.awaited.delete(gate.id);
  }
}

/** The model can forge a prompt, so a keyword counts only if steplamp saw it typed, all of it after the gate opened. */
async function wasTypedAt(session: Session, gate: Gate, reply: Reply): Promise<boolean> {
  const take = (): boolean | undefined => {
    const { keystrokes } = session;
    if (!keystrokes || Date.now() - keystrokes.endedAt > WITNESS_MS) return undefined;
    session.keystrokes = undefined;
    return keystrokes.startedAt >= gate.openedAt && readReply(keystrokes.text)?.keyword === reply.keyword;
  };
  return session.follower.until(take, AbortSignal.timeout(LATE_WITNESS_MS)).catch(() => false);
}

function reveal(session: Session, handle: RunHandle, gate: Gate): void {
  const name = subjectOf(handle.run, gate);
  const isFile = name !== undefined && existsSync(handle.pathOf(name));
  const serial = (session.reveal?.serial ?? 0) + 1;
  session.reveal = {
    serial,
    document: isFile ? { kind: 'file', path: handle.pathOf(name), title: name } : { kind: 'diff', gate: gate.id },
  };
}
