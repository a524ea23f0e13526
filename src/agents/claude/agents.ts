import type { Risk } from '../../engine/manifest.ts';
import { EFFORTS, type Effort, type Role, type StepSpec } from '../../engine/pipeline.ts';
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

const NEVER_FOR_ROLES = ['Agent', 'Workflow', 'SendMessage'];

/** Claude Code tells every agent to answer in its last message, which nobody would read. */
const HANDING_IN = `You work on one step of a run that steplamp supervises. Hand it back through ${toolName('report')}, not in your last message, which nobody reads.`;

/** Every role starts on these words, so that whoever starts it cannot coach it. */
export const ROLE_START_PROMPT = `Do the step in steplamp's brief. If none came with this message, ${toolName('brief')} has it.`;

/** An Agent call takes only a few aliases for a model, so a step that names one gets an agent type of its own. */
export function agentType(role: string, model?: string): string {
  return PREFIX + role + (model ? `--${model.toLowerCase().replace(/[^a-z0-9]+/g, '-')}` : '');
}

export function roleOfAgentType(type: string): string | undefined {
  return type.startsWith(PREFIX) ? type.slice(PREFIX.length).split('--')[0] : undefined;
}

/** A tool that any step grants stays in its role's definition, and is refused call by call in the other steps. */
export function agentDefinitions(roles: Iterable<Role>, steps: StepSpec[]): Json {
  const definitions = [...roles].flatMap(({ name, prompt, tools, model, effort }) => {
    const own = steps.filter(({ worker }) => worker === name);
    const granted = [...tools, ...own.flatMap((step) => step.tools ?? [])];
    const withheld = [...BOUND_TOOLS].flatMap(([tool, needed]) => (granted.includes(needed) ? [] : tool));
    const definition = {
      // Each description is in every conversation, with or without a run.
      description: 'Only when steplamp says so',
      prompt: `${prompt}\n\n${HANDING_IN}`,
      effort,
      disallowedTools: [...withheld, ...NEVER_FOR_ROLES],
    };
    return [undefined, ...own.map((step) => step.model)].map((stepModel) => [
      agentType(name, stepModel),
      { ...definition, model: stepModel ?? model },
    ]);
  });
  return Object.fromEntries(definitions);
}

export function effortFor(role: Role | undefined, step: StepSpec, risk: Risk | undefined): Effort | undefined {
  const effort = step.effort ?? role?.effort;
  const isAboveRaised = effort && EFFORTS.indexOf(effort) > EFFORTS.indexOf('xhigh');
  return risk === 'high' && !isAboveRaised ? 'xhigh' : effort;
}
