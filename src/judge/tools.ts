import type { Effects } from './effects.ts';
import { classifyMcpTool } from './mcp.ts';
import { noteLimit } from './paths/change.ts';
import { noteRead } from './paths/reads.ts';
import { noteWrite } from './paths/writes.ts';
import { noteUrl } from './programs/http.ts';
import type { ToolCall } from './ruling.ts';
import { inspectCommand } from './shell/command.ts';

const SHELL_TOOLS = new Set(['Bash', 'Monitor']);
const FILE_TOOLS = new Set(['Write', 'Edit', 'MultiEdit', 'NotebookEdit']);
const READING_TOOLS = new Set(['Read', 'NotebookRead', 'Grep']);
/** Tools that keep things in the user's Claude account, with the field that says what to do and its default. */
const ACCOUNT_TOOLS = new Map([
  ['RemoteTrigger', ['action', 'run']],
  ['Artifact', ['action', 'publish']],
  ['Projects', ['method', 'write']],
]);
/** These change only the conversation, or start work whose own calls are judged. */
const HARMLESS_TOOLS =
  /^(?:Agent|Task\w*|Todo\w+|Cron\w+|\w+PlanMode|\w+Mcp(?:Tools|Resource\w*)|Propose\w+|Skill|Glob|LS|LSP|WebSearch|ToolSearch|AskUserQuestion|ScheduleWakeup|SendMessage|SendUserMessage|PushNotification|SubagentHandback|StructuredOutput|ReportFindings|Workflow|BashOutput|KillShell)$/;
const ACTION_FIELDS = ['command', 'file_path', 'notebook_path', 'url', 'path', 'pattern', 'query', 'skill'];

export function isFileTool(tool: string): boolean {
  return FILE_TOOLS.has(tool);
}

export function actionOf({ tool, input }: ToolCall): string {
  const field = tool.startsWith('mcp__') ? undefined : ACTION_FIELDS.find((name) => typeof input[name] === 'string');
  return field ? String(input[field]) : JSON.stringify(input);
}

export function inspectTool(call: ToolCall, effects: Effects): void {
  const { tool } = call;
  if (tool.startsWith('mcp__steplamp__')) {
    effects.note({ rule: 'steplamp.tool', class: 'read_only', reason: "One of steplamp's own tools." });
    return;
  }
  const { rules } = effects.context;
  effects.overruledBy(rules?.forTool(tool), () => {
    const listed = SHELL_TOOLS.has(tool) ? undefined : rules?.classify?.(tool, actionOf(call), false);
    if (listed) effects.note(listed);
    inspectInput(call, effects);
  });
}

function inspectInput(call: ToolCall, effects: Effects): void {
  const { tool, input, cwd } = call;
  const pathOf = (path: string): string => {
    const expanded = path.replace(/^~(?=\/|$)/, () => effects.context.home);
    return expanded.startsWith('/') ? expanded : `${cwd}/${expanded}`;
  };
  const required = (field: string): string | undefined => {
    const value = input[field];
    if (typeof value === 'string') return value;
    const reason = `This ${tool} call has no ${field}. Send it again with one.`;
    effects.note({ rule: 'tool.incomplete', class: 'reversible_write', verdict: 'revise', reason });
    return undefined;
  };

  if (tool === 'Monitor' && input.ws && input.command === undefined) {
    noteUrl(effects, String((input.ws as { url?: unknown }).url));
  } else if (SHELL_TOOLS.has(tool)) {
    const command = required('command');
    if (command !== undefined) inspectCommand(command, cwd, effects);
  } else if (FILE_TOOLS.has(tool)) {
    const path = required(tool === 'NotebookEdit' ? 'notebook_path' : 'file_path');
    if (path !== undefined) noteWrite(effects, pathOf(path), 'file');
  } else if (READING_TOOLS.has(tool)) {
    const path = pathOf(String(input.file_path ?? input.notebook_path ?? input.path ?? '.'));
    noteRead(effects, path);
    if (typeof input.glob === 'string' && input.output_mode === 'content') noteRead(effects, `${path}/${input.glob}`);
  } else if (tool === 'WebFetch') {
    noteUrl(effects, String(input.url));
  } else if (tool === 'PowerShell') {
    effects.mayWrite = true;
    effects.highRisk('tool.powershell', 'steplamp cannot read PowerShell. Use Bash where you can.');
  } else if (tool === 'EnterWorktree') {
    noteLimit(effects, '.git');
  } else if (tool === 'ExitWorktree') {
    if (input.action === 'remove') noteLimit(effects, '.git');
    if (input.action === 'remove' && input.discard_changes)
      effects.highRisk('git.discard', 'Deletes a worktree with the uncommitted work in it. Keep it, or commit first.');
  } else if (ACCOUNT_TOOLS.has(tool)) {
    inspectAccountTool(call, pathOf, effects);
  } else if (tool.startsWith('mcp__')) {
    classifyMcpTool(call, pathOf, effects);
  } else if (!HARMLESS_TOOLS.test(tool)) {
    // A tool that is newer than this list is judged by its name and fields, as another server's would be.
    classifyMcpTool({ ...call, tool: `mcp__Claude Code__${tool}` }, pathOf, effects);
  }
}

function inspectAccountTool({ tool, input }: ToolCall, pathOf: (path: string) => string, effects: Effects): void {
  const [field = '', byDefault] = ACCOUNT_TOOLS.get(tool) ?? [];
  const action = String(input[field] ?? byDefault);
  for (const path of [input.file_path, input.local_path, input.file_paths].flat())
    if (typeof path === 'string') noteRead(effects, pathOf(path));
  if (typeof input.out_dir === 'string') noteWrite(effects, pathOf(input.out_dir), 'into');
  if (/(?:^|_)delete(?:_|$)/.test(action) || input.force === true) {
    effects.highRisk(
      'tool.destroys',
      `${tool} would delete or overwrite something in the person's account. Leave that to them.`,
    );
  } else if (!/(?:^|_)(?:list|get|read|search|info|status|(?:un)?watch)(?:_|$)/.test(action)) {
    effects.external('tool.outward', `${tool} changes something outside this machine.`);
  }
}
