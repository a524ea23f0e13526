import type { Conversation, RoleSpec } from '../agent.ts';
import { toolName } from './tool-names.ts';
import type { UserFlags } from './user-flags.ts';

/** What a role takes over from the Claudes that the person has been using. */
export interface Inherited {
  /** What the person has added with `/add-dir`. */
  addedDirs?: string[];
  conversation?: Conversation;
  mode?: string;
  model?: string;
}

/** How many values a flag takes. */
type Arity = 0 | 1 | 'many';

/** The user's flags that apply to every worker. The others, and a prompt, are about the lead's own conversation. */
const SHARED_FLAGS: ReadonlyMap<string, Arity> = new Map([
  ...withArity(0, '--dangerously-skip-permissions --allow-dangerously-skip-permissions --strict-mcp-config'),
  ...withArity(0, '--restricted --chrome --no-chrome --verbose --ax-screen-reader --disable-slash-commands'),
  ...withArity(0, '--exclude-dynamic-system-prompt-sections'),
  ...withArity(1, '--model --fallback-model --effort --permission-mode --setting-sources --plugin-dir --plugin-url'),
  ...withArity(1, '--append-system-prompt --append-system-prompt-file --autocompact --max-budget-usd'),
  ...withArity(1, '--permission-prompt-tool --permission-prompts'),
  ...withArity('many', '--add-dir --mcp-config --betas --allowedTools --allowed-tools'),
  ...withArity('many', '--disallowedTools --disallowed-tools'),
] as const);

/** A fork must send the same system prompt and tools as the lead, or it shares no cache. */
const FORK_FLAGS: ReadonlyMap<string, Arity> = new Map([
  ...SHARED_FLAGS,
  ...withArity(1, '--agent --system-prompt --system-prompt-file'),
  ...withArity('many', '--tools'),
]);

const HANDING_IN = `You work on one step of a run that steplamp supervises. Its brief comes with your first message, and ${toolName('brief')} gives it again. Hand the step back through ${toolName('report')}, not in your last message. The person may be watching, and may type to you.`;

/** The arguments that make a Claude a role's worker. Of two values for one flag, Claude takes the later. */
export function roleFlags(
  role: RoleSpec,
  userArgs: string[],
  { conversation, mode, model: leadsModel, addedDirs = [] }: Inherited,
  writePrompt: (text: string) => string,
): string[] {
  const flag = (name: string, value: string | undefined): string[] => (value ? [`--${name}=${value}`] : []);
  const shared = [
    ...keep(userArgs, role.isFork ? FORK_FLAGS : SHARED_FLAGS),
    ...flag('permission-mode', mode),
    ...addedDirs.flatMap((dir) => flag('add-dir', dir)),
  ];
  if (role.isFork) {
    const history = conversation ? [`--resume=${conversation.id}`, '--fork-session'] : [];
    return [...shared, ...flag('model', leadsModel), ...history];
  }
  const chosen = role.model === 'inherit' ? undefined : role.model;
  const limit = keep(userArgs, new Map([['--tools', 'many']]));
  if (role.prompt === undefined)
    return [...shared, ...limit, ...flag('agent', role.name), ...flag('model', chosen), ...flag('effort', role.effort)];
  // A role gets no tool that the person's own `--tools` withholds.
  const permitted = limit.flatMap((arg) => arg.split(/[=,\s]+/));
  const isPermitted = (tool: string): boolean =>
    limit.length === 0 || permitted.includes('default') || permitted.includes(tool);
  // `--tools` names only built-in tools. ToolSearch keeps the user's MCP tools out of each request until one is needed.
  const builtIn = [...role.tools.filter((tool) => !tool.startsWith('mcp__') && isPermitted(tool)), 'ToolSearch'];
  return [
    ...shared,
    ...flag('model', chosen ?? leadsModel),
    ...flag('effort', role.effort),
    `--tools=${builtIn.join(',')}`,
    `--system-prompt-file=${writePrompt([role.prompt, ...namedServers(role.tools), HANDING_IN].join('\n\n'))}`,
  ];
}

/** Claude defers MCP tools until a model asks for them, so a role is told which ones are meant for it. */
export function namedServers(tools: readonly string[]): string[] {
  const names = tools.filter((tool) => tool.startsWith('mcp__')).map((tool) => tool.replace(/__\*$/, ''));
  if (names.length === 0) return [];
  return [
    `You have been given the MCP tools whose names start with ${names.join(' or ')}. Use them where they help. If they are not listed, load them with ToolSearch.`,
  ];
}

/** The user's flags for the lead of a further checkout: all but the prompt and the choice of conversation. */
export function forAnotherLead(flags: UserFlags): UserFlags {
  return { ...flags, args: keep(flags.args, FORK_FLAGS), choosesConversation: false };
}

function keep(args: string[], arities: ReadonlyMap<string, Arity>): string[] {
  let valuesLeft = 0;
  return args.filter((arg) => {
    if (valuesLeft === 1 || (valuesLeft > 0 && !arg.startsWith('-'))) return valuesLeft-- > 0;
    const arity = arities.get(arg.split('=', 1)[0] ?? '');
    valuesLeft = arg.includes('=') ? 0 : arity === 'many' ? Number.POSITIVE_INFINITY : (arity ?? 0);
    return arity !== undefined;
  });
}

function withArity(arity: Arity, names: string): [string, Arity][] {
  return names.split(' ').map((name) => [name, arity]);
}
