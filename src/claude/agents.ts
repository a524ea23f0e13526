import type { Risk } from '../engine/manifest.ts';
import { type Binding, EFFORTS, type Effort, type Role, type StepSpec } from '../engine/pipeline.ts';
import type { Json } from './json-settings.ts';
import { toolName } from './tool-names.ts';

const PREFIX = 'steplamp-';

/** Claude Code's tools that a role has only if it is given them. The user's MCP tools stay with every role. */
export const BOUND_TOOLS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    Bash: 'Bash',
    Monitor: 'Bash',
    Edit: 'Edit',
    NotebookEdit: 'Edit',
    Write: 'Write',
    WebFetch: 'WebFetch',
    WebSearch: 'WebSearch',
  }),
);

const NEVER_FOR_ROLES = [
  'Agent',
  'Workflow',
  'SendMessage',
  'AskUserQuestion',
  'CronCreate',
  'ScheduleWakeup',
  'EnterPlanMode',
  'EnterWorktree',
];

/** Every role starts on these words, so that whoever starts it cannot coach it. */
export const ROLE_START_PROMPT = `Call ${toolName('brief')} now. It gives you your step and all that you need for it.`;

export function agentType(role: string): string {
  return PREFIX + role;
}

export function roleOfAgentType(type: string): string | undefined {
  return type.startsWith(PREFIX) ? type.slice(PREFIX.length) : undefined;
}

/** Tools that a role lacks are refused call by call instead of removed here, since a step may grant them. */
export function agentDefinitions(roles: Iterable<Role>, steps: StepSpec[]): Json {
  const definitions = [...roles].map(({ name, description, prompt, tools, model, effort }) => {
    const granted = [...tools, ...steps.flatMap((step) => (step.worker === name && step.tools) || [])];
    const withheld = [...BOUND_TOOLS].flatMap(([tool, needed]) => (granted.includes(needed) ? [] : tool));
    return [
      agentType(name),
      {
        description: `Start only when steplamp says so. ${description}`,
        prompt,
        model,
        effort,
        disallowedTools: [...withheld, ...NEVER_FOR_ROLES],
      },
    ];
  });
  return Object.fromEntries(definitions);
}

export function bindingFor(role: Role | undefined, step: StepSpec, risk: Risk | undefined): Binding {
  const effort = step.effort ?? role?.effort;
  return {
    tools: step.tools ?? role?.tools,
    model: step.model ?? role?.model,
    effort: risk === 'high' ? raised(effort) : effort,
  };
}

function raised(effort: Effort | undefined): Effort {
  return effort && EFFORTS.indexOf(effort) > EFFORTS.indexOf('xhigh') ? effort : 'xhigh';
}
