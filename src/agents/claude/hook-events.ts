/** SessionStart is missing because Claude Code skips http hooks for it; a command relays it instead. */
export const HTTP_HOOKS = [
  'UserPromptSubmit',
  'PreToolUse',
  'PreSkillShellCommand',
  'PostToolUse',
  'PostToolUseFailure',
  'PostToolBatch',
  'SubagentStop',
  'Stop',
  'StopFailure',
  'Interrupt',
  'ConfigChange',
  'DirectoryAdded',
] as const;

type HookName = (typeof HTTP_HOOKS)[number] | 'SessionStart';

/** One hook can add only so much text to a prompt, so this many are registered, and each carries a part of a brief. */
export const PROMPT_HOOKS = 6;

/** The header that says which of them is calling. */
export const PART_HEADER = 'x-steplamp-part';

/** The fields that steplamp reads. Which of the optional ones are there depends on the event. */
export interface HookEvent {
  hook_event_name: HookName;
  session_id: string;
  transcript_path: string;
  cwd: string;
  permission_mode?: string;
  agent_id?: string;
  model?: string;
  tool_name?: string;
  tool_input?: Record<string, unknown>;
  tool_use_id?: string;
  tool_response?: { stdout?: string; stderr?: string } | null;
  directory?: string;
  prompt_id?: string;
  prompt?: string;
  source?: string;
  file_path?: string;
  error?: string;
  last_assistant_message?: string;
  background_tasks?: { id: string; type: string; status: string }[];
  stop_hook_active?: boolean;
}

export type HookAnswer = Record<string, unknown>;
