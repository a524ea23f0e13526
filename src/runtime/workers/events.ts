import { existsSync } from 'node:fs';
import type { AgentEvent, AgentListener, Reply } from '../../agents/agent.ts';
import { hooksIn } from '../../agents/claude/user-hooks.ts';
import { isLive } from '../../engine/steps.ts';
import { recordMadeFiles } from '../../judge/paths/made-files.ts';
import { authorize } from '../guard/authorize.ts';
import { checkForBreach } from '../guard/breach.ts';
import { noteFolder } from '../guard/moved-session.ts';
import { watchHookSettings } from '../guard/settings-watch.ts';
import { whyNotGuarded } from '../runs/why-not-guarded.ts';
import { onPrompt, onStarted } from './prompts.ts';
import { BUDGET_SPENT, isOutOfBudget, recordCharge, untilBudgetIsKnown } from './spending.ts';
import { onBatchEnded, onTurnCutShort, onTurnEnding } from './turn-end.ts';
import type { Worker } from './worker.ts';

/**
 * These bring new text, or let the model read what its calls printed. A later call can repeat only what one of them
 * passed on, so no verdict has to wait for a search.
 */
const PASSES_TEXT_ON = new Set<AgentEvent['type']>(['prompt', 'tool', 'batch-ended', 'helper-paused']);

/** Answers all that one worker's agent reports. */
export function listenerFor(worker: Worker): AgentListener {
  const onSettingsChanged = watchHookSettings(worker.shared.checkout);
  return async (event, signal) => {
    if (event.type === 'charged') recordCharge(worker, event);
    if (event.type === 'charged' || noteProcessEvent(worker, event)) return {};
    const repaired = worker.fence.repairGit(event);
    await untilBudgetIsKnown(worker, event);
    const { checkout } = worker.shared;
    // With neither a run nor a repository, this may be a whole home folder, and little is stored.
    if (PASSES_TEXT_ON.has(event.type) && (checkout.driven || checkout.store.project.checkout))
      await checkout.store.searchForSecrets();
    checkout.sync();
    const reply =
      event.type === 'settings-changed' ? onSettingsChanged(event.path) : await answer(worker, event, signal);
    worker.state.set({ isGuarded: true, ...(event.type !== 'started' && { hasAnswered: true }) });
    if (event.type !== 'call') recordConversation(worker, event.type === 'prompt' && !reply.endTurn && !reply.refusal);
    return repaired && event.type === 'call-ended' ? { ...reply, context: [repaired] } : reply;
  };
}

/** These need no reply, and must be noted even when the journal cannot be read. */
function noteProcessEvent({ state, shared, id, witness }: Worker, event: AgentEvent): boolean {
  const { problems } = shared.checkout;
  switch (event.type) {
    case 'activity':
      state.set({ activity: event.activity });
      return true;
    case 'typed':
      witness.saw(event);
      problems.set('notice', undefined);
      return true;
    case 'usage':
      state.set({ usage: event.usage });
      return true;
    case 'tools-checked':
      state.set({ hasTools: event.areLoaded });
      problems.set('tools', event.areLoaded ? undefined : whyNotGuarded(shared.checkout.setup, 'tools'));
      return true;
    case 'exited':
      shared.calls.forget(id);
      state.set({ exit: event });
      return true;
    default:
      return false;
  }
}

async function answer(worker: Worker, event: AgentEvent, signal: () => AbortSignal): Promise<Reply> {
  switch (event.type) {
    case 'started':
      return onStarted(worker, event.conversation);
    case 'prompt':
      if (!worker.role) noteFolder(worker.shared.checkout.setup, event.cwd);
      return onPrompt(worker, event, signal);
    case 'call':
      if (event.call.helper === undefined) worker.advance({ type: 'call', run: worker.shared.checkout.live?.id });
      return authorize(worker, event.call, signal);
    case 'call-ended':
      return onCallEnded(worker, event);
    case 'folder-added':
      worker.shared.checkout.setup.claude.addedDirs.push(event.path);
      return {};
    case 'tool': {
      // Loaded late, since the handshake need not wait for it.
      const { runTool } = await import('./tools.ts');
      return { context: [await runTool(worker, event.name, event.input, event.callId, signal())] };
    }
    case 'batch-ended':
      return onBatchEnded(worker);
    case 'helper-paused':
      worker.shared.calls.endAllOf(worker.id, event.helper);
      return isOutOfBudget(worker) ? { endTurn: BUDGET_SPENT } : {};
    case 'turn-ending':
      noteOtherStopHook(worker, event.isRepeated && !worker.turn.isWorking);
      return onTurnEnding(worker, event, signal);
    case 'turn-cut-short':
      return onTurnCutShort(worker, event);
    default:
      return {};
  }
}

function onCallEnded(worker: Worker, ended: Extract<AgentEvent, { type: 'call-ended' }>): Reply {
  const { call } = ended;
  const { calls } = worker.shared;
  checkForBreach(worker, call);
  const { judged, wasDenied, call: allowed } = calls.get(call.id) ?? {};
  if (judged && !wasDenied) recordMadeFiles(judged.context, judged.ruling);
  calls.end(call.id);
  return { context: [allowed && worker.fence.explain(allowed, ended)] };
}

/** Warns if a Stop hook of the user's continued a turn that steplamp had let end. The warning stays until they type. */
function noteOtherStopHook({ shared: { checkout } }: Worker, wasKeptGoing: boolean): void {
  if (!wasKeptGoing || !checkout.live) return;
  const hooks = hooksIn(checkout.setup.claude.layers, 'Stop').join(', ') || 'from a plugin';
  checkout.problems.set(
    'notice',
    `Another Stop hook (${hooks}) kept Claude going when the run had nothing for it to do.`,
  );
}

/** Notes which conversation to resume the run in. One with no model request yet cannot be resumed. */
function recordConversation(worker: Worker, reachesModel: boolean): void {
  const { conversation } = worker.state.now;
  const handle = worker.driven()?.handle;
  if (!conversation || !handle || worker.role) return;
  const { run } = handle;
  if (!isLive(run) || run.session?.id === conversation.id) return;
  if (reachesModel || run.session || existsSync(conversation.transcript))
    handle.issue('steplamp', { type: 'record-session', ...conversation });
}
