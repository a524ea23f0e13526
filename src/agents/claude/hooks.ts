import { describeError } from '../../engine/errors.ts';
import { maskKnownSecrets } from '../../judge/known-secrets.ts';
import type { AgentEvent, AgentListener, Call, Reply } from '../agent.ts';
import { type HookAnswer, type HookEvent, PROMPT_HOOKS } from './hook-events.ts';
import { resetTimeIn } from './usage-limit.ts';

/** Claude Code moves a hook's longer text to a file, and its end never reaches the model. */
const LONGEST_CONTEXT = 9000;
const CUT_SHORT = "\n[The rest is cut. steplamp's brief tool has all of it.]";

/**
 * Passes a hook call to the listener, and returns its reply. Claude Code limits how much text one hook may add, so
 * several hooks are registered for a prompt, and a long reply is split into one answer for each.
 */
export async function answerHook(
  hook: HookEvent,
  listener: AgentListener,
  signal: () => AbortSignal,
): Promise<HookAnswer[]> {
  const event = eventOf(hook);
  if (!event) return [];
  const reply = await listener(event, signal).catch((error: unknown) => failClosed(hook, error));
  const context = maskKnownSecrets(reply.context?.filter(Boolean).join('\n\n') ?? '');
  const [first, ...rest] = split(context, hook.hook_event_name === 'UserPromptSubmit' ? PROMPT_HOOKS : 1);
  return [answerOf(hook, reply, first), ...rest.map((part) => answerOf(hook, {}, part))];
}

function eventOf(hook: HookEvent): AgentEvent | undefined {
  const { agent_id: helper, prompt = '' } = hook;
  switch (hook.hook_event_name) {
    case 'SessionStart':
      return { type: 'started', conversation: { id: hook.session_id, transcript: hook.transcript_path } };
    case 'UserPromptSubmit':
      return {
        type: 'prompt',
        text: prompt,
        isNotification: prompt.trimStart().startsWith('<task-notification>'),
        cwd: hook.cwd,
      };
    case 'PreToolUse':
      return { type: 'call', call: callOf(hook) };
    // No hook follows a skill's command, so its turn at the shell ends with the batch that loaded the skill.
    case 'PreSkillShellCommand':
      return { type: 'call', call: { ...callOf(hook), tool: 'Bash' } };
    case 'PostToolUse':
    case 'PostToolUseFailure': {
      const output = [hook.error, hook.tool_response?.stdout, hook.tool_response?.stderr].join('\n');
      return { type: 'call-ended', call: callOf(hook), output, hasFailed: hook.hook_event_name !== 'PostToolUse' };
    }
    case 'DirectoryAdded':
      return hook.directory ? { type: 'folder-added', path: hook.directory } : undefined;
    case 'ConfigChange':
      return hook.source?.endsWith('_settings') ? { type: 'settings-changed', path: hook.file_path ?? '' } : undefined;
    default:
      return helper === undefined ? turnEventOf(hook) : { type: 'helper-paused', helper };
  }
}

function turnEventOf(hook: HookEvent): AgentEvent | undefined {
  const { last_assistant_message: lastMessage = '', error: kind = 'unknown' } = hook;
  switch (hook.hook_event_name) {
    case 'PostToolBatch':
      return { type: 'batch-ended' };
    case 'Stop': {
      const running = hook.background_tasks?.filter(({ status }) => status === 'running') ?? [];
      return {
        type: 'turn-ending',
        lastMessage,
        helpers: running.flatMap(({ id, type }) => (type === 'subagent' ? id : [])),
        commands: running.flatMap(({ id, type }) => (type === 'subagent' ? [] : id)),
        isRepeated: hook.stop_hook_active === true,
      };
    }
    case 'StopFailure':
      return {
        type: 'turn-cut-short',
        error: {
          kind,
          message: lastMessage || kind,
          resetsAt: kind === 'rate_limit' ? resetTimeIn(lastMessage) : undefined,
        },
      };
    case 'Interrupt':
      return { type: 'turn-cut-short' };
    default:
      return undefined;
  }
}

function callOf({
  tool_use_id = '',
  tool_name = '',
  tool_input = {},
  cwd,
  agent_id,
  permission_mode,
}: HookEvent): Call {
  return {
    id: tool_use_id,
    tool: tool_name,
    input: tool_input,
    cwd,
    helper: agent_id,
    isPlanning: permission_mode === 'plan',
  };
}

function answerOf({ hook_event_name: name }: HookEvent, reply: Reply, context: string | undefined): HookAnswer {
  const { isApproved, refusal, endTurn, notice } = reply;
  const isCall = name === 'PreToolUse' || name === 'PreSkillShellCommand';
  const specific = {
    ...(context && { additionalContext: context }),
    ...(name === 'PreToolUse' && isApproved && { permissionDecision: 'allow' }),
    ...(isCall && refusal && { permissionDecision: 'deny', permissionDecisionReason: `steplamp: ${refusal}` }),
  };
  return {
    ...(Object.keys(specific).length > 0 && { hookSpecificOutput: { hookEventName: name, ...specific } }),
    ...(!isCall && refusal && { decision: 'block', reason: `steplamp: ${refusal}` }),
    // Unlike a blocked prompt, a stopped one does not go back into the person's box.
    ...(endTurn && { continue: false, stopReason: endTurn }),
    ...(notice && { systemMessage: notice }),
  };
}

/** Turns an error into a refusal with a reason, since Claude Code would otherwise show only an HTTP status code. */
function failClosed({ hook_event_name: name }: HookEvent, error: unknown): Reply {
  const reason = describeError(error);
  if (name === 'PreToolUse' || name === 'PreSkillShellCommand')
    return { refusal: `${reason} Nothing runs until that is put right: tell the person, and end your turn.` };
  if (name === 'SessionStart') throw error;
  return name === 'UserPromptSubmit' ? { refusal: reason } : { endTurn: `steplamp: ${reason}` };
}

/** Cuts at line ends. Hooks run side by side, so each part says where it belongs. */
function split(text: string, most: number): string[] {
  const parts: string[] = [];
  let rest = text;
  while (rest && parts.length < most) {
    const lineEnd = rest.lastIndexOf('\n', LONGEST_CONTEXT);
    const end = rest.length > LONGEST_CONTEXT && lineEnd > LONGEST_CONTEXT / 2 ? lineEnd + 1 : LONGEST_CONTEXT;
    parts.push(rest.slice(0, end).toWellFormed());
    rest = rest.slice(end);
  }
  if (rest) parts.push(`${parts.pop()}${CUT_SHORT}`);
  return parts.length > 1 ? parts.map((part, at) => `(Part ${at + 1} of ${parts.length})\n${part}`) : parts;
}
