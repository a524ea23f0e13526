import { expect, test } from 'vitest';
import { roleFlags } from '../../../src/agents/claude/role-flags.ts';
import { listTools } from '../../../src/agents/claude/tool-listing.ts';
import { toolName } from '../../../src/agents/claude/tool-names.ts';

const CRITIC = { name: 'critic', prompt: 'Review.', tools: ['Read'], report: 'findings', writes: false, isFork: false };

test("a role gets the user's flags and chosen mode, but not their prompt or conversation", () => {
  const given = [
    '--resume',
    'abc',
    '--model',
    'opus',
    'fix it',
    '--allowedTools',
    'Bash(ls)',
    'Edit',
    '-c',
    '--betas=x',
  ];
  expect(roleFlags(CRITIC, given, { mode: 'acceptEdits' }, () => 'role.md')).toEqual([
    ...['--model', 'opus', '--allowedTools', 'Bash(ls)', 'Edit', '--betas=x'],
    '--permission-mode=acceptEdits',
    '--tools=Read,ToolSearch',
    '--system-prompt-file=role.md',
  ]);
});

test("a role's report has only its step's fields, and the lead's tools stay under 4 kB", () => {
  const { properties } = listTools(CRITIC, false).find(({ name }) => name === 'report').inputSchema;
  expect(['findings', 'tasks', 'manifest'].filter((field) => field in properties)).toEqual(['findings']);
  const sent = listTools(undefined, false).map((tool) => ({ ...tool, name: toolName(tool.name) }));
  expect(JSON.stringify(sent).length).toBeLessThan(3800);
});

test.each([
  [['--tools', 'Read,Edit'], '--tools=Read,ToolSearch'],
  [['--tools=Edit', '--verbose'], '--tools=ToolSearch'],
  [['--tools', 'Bash', 'Read'], '--tools=Read,Bash,ToolSearch'],
  [['--tools', 'default'], '--tools=Read,Bash,ToolSearch'],
])('under %j, a role has only the tools that the person left', (given, expected) => {
  const flags = roleFlags({ ...CRITIC, tools: ['Read', 'Bash'] }, given, {}, () => 'role.md');
  expect(flags.filter((flag) => flag.startsWith('--tools'))).toEqual([expected]);
});
