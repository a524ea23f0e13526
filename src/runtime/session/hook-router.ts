import {
  block,
  deny,
  type HookAnswer,
  type HookEvent,
  type HookName,
  NO_OPINION,
  stopTurn,
  tell,
} from '../../agents/claude/hook-events.ts';
import { describeError } from '../../engine/errors.ts';
import { LEAD } from '../../engine/run.ts';
import { recordMadeFiles } from '../../judge/paths/made-files.ts';
import { checkForBreach } from '../guard/breach.ts';
import { guardCall } from '../guard/guard.ts';
import { watchHookSettings } from '../guard/settings-watch.ts';
import { onPrompt, onSessionStart } from './prompts.ts';
import type { Session } from './session.ts';
import { endTurn, onStop } from './turn-end.ts';

type Handler = (event: HookEvent, signal: () => AbortSignal) => HookAnswer | Promise<HookAnswer>;

/** These come with every tool call, and change nothing that is not announced on its own. */
const QUIET: ReadonlySet<HookName> = new Set(['PreToolUse', 'PostToolUse', 'PostToolBatch'] as const);

export function routeHooks(session: Session): Handler {
  const { calls, crew } = session;
  const afterCall: Handler = (event) => {
    checkForBreach(session, event);
    const { judged, wasDenied } = calls.get(event.tool_use_id) ?? {};
    if (judged && !wasDenied) recordMadeFiles(judged.context, judged.ruling);
    calls.end(event.tool_use_id);
    const { agentId, status } = (event.tool_name === 'Agent' && event.tool_response) || {};
    if (status === 'completed') crew.release((agent) => agent === agentId, { lost: false });
    if (event.hook_event_name === 'PostToolUseFailure') crew.forgetStarts(event.tool_use_id);
    return NO_OPINION;
  };
  const turnCutShort: Handler = (event) => {
    calls.endAllOf(event.agent_id ?? LEAD);
    if (event.agent_id) crew.release((agent) => agent === event.agent_id, { lost: false });
    else {
      crew.forgetStarts();
      endTurn(session);
      session.turn.waitsForPerson = false;
      session.apiError =
        event.hook_event_name === 'StopFailure' ? (event.last_assistant_message ?? event.error) : undefined;
    }
    return NO_OPINION;
  };
  const handlers: Record<HookName, Handler> = {
    SessionStart: (event) => onSessionStart(session, event),
    UserPromptSubmit: (event, signal) => onPrompt(session, event, signal),
    PreToolUse: (event, signal) => guardCall(session, event, signal),
    PreSkillShellCommand: (event, signal) => guardSkillCommand(session, event, signal),
    PostToolUse: afterCall,
    PostToolUseFailure: afterCall,
    PostToolBatch: (event) => afterBatch(session, event),
    SubagentStart: (event) => crew.onStart(event),
    SubagentStop: (event) => {
      calls.endAllOf(event.agent_id ?? '');
      return crew.onStop(event);
    },
    Stop: (event, signal) => onStop(session, event, signal),
    StopFailure: turnCutShort,
    Interrupt: turnCutShort,
    ConfigChange: watchHookSettings(session.follower),
  };

  return async (event, signal) => {
    try {
      const answer = await handlers[event.hook_event_name](event, signal);
      if (event.hook_event_name !== 'PreToolUse') session.recordConversation();
      return answer;
    } catch (error) {
      return failClosed(event, error);
    } finally {
      if (!QUIET.has(event.hook_event_name)) session.follower.changed();
    }
  };
}

/** No event follows a skill's command, so its turn at the shell ends with the call that loaded the skill. */
async function guardSkillCommand(session: Session, event: HookEvent, signal: () => AbortSignal): Promise<HookAnswer> {
  const answer = await guardCall(session, { ...event, tool_name: 'Bash' }, signal);
  return session.calls.get(event.tool_use_id)?.wasDenied ? answer : NO_OPINION;
}

async function afterBatch(session: Session, event: HookEvent): Promise<HookAnswer> {
  session.calls.endAllOf(event.agent_id ?? LEAD);
  if (event.agent_id) return NO_OPINION;
  // Queued prompts go to the model with these results.
  session.turn.isBehind = false;
  const agentCalls = event.tool_calls?.filter(({ tool_name }) => tool_name === 'Agent') ?? [];
  // Agents in the foreground have ended by now, and the lead needs its next move.
  const hasWaited = agentCalls.length > 0 && session.follower.driven && !session.crew.isAtWork;
  if (hasWaited) await session.driver.settle();
  return tell(event, hasWaited ? session.nextMove() : undefined, session.usage.takeWarning());
}

/** Claude Code would show a bare status code. A reason tells the person what to repair. */
function failClosed(event: HookEvent, error: unknown): HookAnswer {
  const reason = `${describeError(error)} Nothing runs until that is put right: tell the person, and end your turn.`;
  if (event.hook_event_name === 'PreToolUse' || event.hook_event_name === 'PreSkillShellCommand')
    return deny(event, reason);
  if (event.hook_event_name === 'UserPromptSubmit') return block(`steplamp: ${describeError(error)}`);
  if (event.hook_event_name === 'SessionStart') throw error;
  return stopTurn(`steplamp: ${describeError(error)}`);
}
