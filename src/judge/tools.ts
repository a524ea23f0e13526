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
const OUTWARD_TOOLS = new Set(['RemoteTrigger', 'Artifact']);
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

  if (SHELL_TOOLS.has(tool)) {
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
  } else if (OUTWARD_TOOLS.has(tool)) {
    effects.external('tool.outward', `${tool} acts outside this machine.`);
  } else if (tool.startsWith('mcp__')) {
    classifyMcpTool(call, pathOf, effects);
  }
}
