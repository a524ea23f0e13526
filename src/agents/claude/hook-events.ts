/** SessionStart is missing because Claude Code skips http hooks for it; a command relays it instead. */
export const HTTP_HOOKS = [
  'UserPromptSubmit',
  'PreToolUse',
  'PreSkillShellCommand',
  'PostToolUse',
  'PostToolUseFailure',
  'PostToolBatch',
  'SubagentStart',
  'SubagentStop',
  'Stop',
  'StopFailure',
  'Interrupt',
  'ConfigChange',
] as const;

export type HookName = (typeof HTTP_HOOKS)[number] | 'SessionStart';

/** The fields that steplamp reads. Which of the optional ones are there depends on the event. */
export interface HookEvent {
  hook_event_name: HookName;
  session_id: string;
  transcript_path: string;
  cwd: string;
  permission_mode?: string;
  agent_id?: string;
  agent_type?: string;
  tool_name?: string;
  tool_input?: Record<string, unknown>;
  tool_use_id?: string;
  tool_response?: { agentId?: string; status?: string };
  tool_calls?: { tool_name: string }[];
  prompt?: string;
  source?: string;
  file_path?: string;
  error?: string;
  last_assistant_message?: string;
  background_tasks?: { id: string; type: string; status: string; agent_type?: string }[];
}

export type HookAnswer = Record<string, unknown>;

/** Leaves the user's own permission rules in charge. */
export const NO_OPINION: HookAnswer = {};

// Claude Code moves longer text to a file, and its end never reaches the model.
const LONGEST_CONTEXT = 9000;

export function permit(event: HookEvent, updatedInput?: Record<string, unknown>): HookAnswer {
  return specific(event, { permissionDecision: 'allow', updatedInput });
}

export function deny(event: HookEvent, reason: string): HookAnswer {
  return specific(event, { permissionDecision: 'deny', permissionDecisionReason: `steplamp: ${reason}` });
}

export function tell(event: HookEvent, ...paragraphs: (string | undefined)[]): HookAnswer {
  const text = paragraphs.filter(Boolean).join('\n\n');
  return text ? specific(event, { additionalContext: text.slice(0, LONGEST_CONTEXT).toWellFormed() }) : NO_OPINION;
}

export function block(reason: string): HookAnswer {
  return { decision: 'block', reason };
}

/** Ends the turn, and tells the person why. Unlike a blocked prompt, a stopped one does not go back into their box. */
export function stopTurn(notice: string): HookAnswer {
  return { continue: false, stopReason: notice };
}

/** Claude Code prints this in the conversation. The model does not see it. */
export function showPerson(text: string): HookAnswer {
  return { systemMessage: text };
}

function specific(event: HookEvent, output: object): HookAnswer {
  return { hookSpecificOutput: { hookEventName: event.hook_event_name, ...output } };
}
