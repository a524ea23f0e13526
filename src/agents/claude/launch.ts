import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { formatCommand } from '../../engine/argv.ts';
import { Refusal } from '../../engine/errors.ts';
import { learnSecrets } from '../../judge/known-secrets.ts';
import { PRIVATE_DIR, PRIVATE_FILE } from '../../store/files.ts';
import { installLauncher } from '../../workspace/fence/launcher.ts';
import type { AgentSpec } from '../agent.ts';
import type { Cast } from './cast.ts';
import type { Connection } from './endpoint.ts';
import { HTTP_HOOKS, PART_HEADER, PROMPT_HOOKS } from './hook-events.ts';
import { isObject, type Json, mergeJson } from './json-settings.ts';
import { meterEnvironment } from './meter.ts';
import { describeObstacles, findObstacles } from './obstacles.ts';
import { layerProxyingLoopback, proxyExceptions } from './proxy.ts';
import { type Inherited, roleFlags } from './role-flags.ts';
import { sandboxLinks } from './sandbox-links.ts';
import { mergeLayers, type SettingsLayer, settingAt, settingsLayers, variablesIn } from './settings-layers.ts';
import { MCP_SERVER, READY_TOOL, toolName } from './tool-names.ts';
import type { UserFlags } from './user-flags.ts';

export interface Launch extends Cast {
  /** A private folder that lasts as long as this Claude. */
  dir: string;
  root: string;
  env: NodeJS.ProcessEnv;
  endpoint: Pick<Connection, 'url' | 'token'>;
  /** Where the cost of each request is reported. */
  logEndpoint?: Pick<Connection, 'url' | 'token'>;
  /** How to run steplamp itself. */
  self: string[];
  flags: UserFlags;
  /** The ids of mods to keep out. */
  barredMods: string[];
  fork: boolean;
  spec: AgentSpec;
  inherited: Inherited;
}

export const USAGE_FILE = 'usage.json';

/** A held call or question waits for a person, who may be away for days. */
const HOLD_SECONDS = 7 * 24 * 60 * 60;

export function claudeProgram(env: NodeJS.ProcessEnv): string {
  return env.STEPLAMP_CLAUDE || 'claude';
}

/** Writes what Claude Code needs in order to be supervised, and gives its arguments and environment. None of the user's files is edited. */
export function prepareLaunch(launch: Launch): { args: string[]; env: Record<string, string> } {
  const { dir, endpoint, flags, spec, inherited } = launch;
  const { role, resume } = spec;
  const layers = settingsLayers(launch.root, launch.env, flags);
  // Starting anyway would send our token to the proxy.
  if (layerProxyingLoopback(launch.env, layers))
    throw new Refusal(describeObstacles(findObstacles(layers, launch.env)));
  const headers = { authorization: `Bearer ${endpoint.token}` };
  const write = (name: string, content: Json | string): string => {
    const path = join(dir, name);
    mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_DIR });
    writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content), { mode: PRIVATE_FILE });
    return path;
  };
  // Claude Code runs only one of several hooks that have the same address.
  const hooks = Array.from({ length: PROMPT_HOOKS }, (_, part) => {
    const target = {
      url: `${endpoint.url}/hook${part > 0 ? `?${part}` : ''}`,
      headers: { ...headers, [PART_HEADER]: `${part}` },
    };
    return { ...target, file: write(`connection-${part}.json`, target) };
  });
  const server = { type: 'http', url: `${endpoint.url}/mcp`, headers, alwaysLoad: true, timeout: HOLD_SECONDS * 1000 };
  const settings = mergeJson(flags.settings, ourSettings(launch, layers, hooks));
  // The form with `=` keeps a flag that takes several values from swallowing the user's prompt.
  const args = [
    `--mcp-config=${write('mcp.json', { mcpServers: { [MCP_SERVER]: server } })}`,
    `--settings=${write('settings.json', settings)}`,
    ...(Object.keys(flags.agents).length > 0 ? [`--agents=${JSON.stringify(flags.agents)}`] : []),
    // With a name, Claude spends no request on a title.
    ...(role ? [`--name=${role.name}`] : []),
    ...(role && !role.isFork ? [] : [`--plugin-dir=${writeCommands(launch, write)}`]),
    ...(role
      ? roleFlags(role, flags.args, inherited, (prompt) => write('role.md', prompt))
      : [...(resume ? [`--resume=${resume.id}`] : []), ...flags.args]),
  ];
  return {
    args,
    env: {
      ...(launch.env as Record<string, string>),
      ...heldEnvironment(launch),
      ...proxyExceptions(launch.env, layers),
    },
  };
}

/** Gives the folder of the plugin that holds steplamp's slash commands. */
function writeCommands({ dir, pipelines }: Launch, write: (name: string, content: Json | string) => string): string {
  write('plugin/.claude-plugin/plugin.json', { name: MCP_SERVER });
  write('plugin/commands/run.md', slashCommand('Start a supervised run, with the lightest pipeline that fits', ''));
  for (const { name, description } of pipelines)
    write(`plugin/commands/${name}.md`, slashCommand(description, ` with the pipeline "${name}" and`));
  return join(dir, 'plugin');
}

function ourSettings(launch: Launch, layers: SettingsLayer[], targets: { url: string; file: string }[]): Json {
  const held = { timeout: HOLD_SECONDS, onFailure: 'block' };
  const relays = targets.map(({ file }) => ({
    type: 'command',
    command: formatCommand([...launch.self, 'relay-hook', file]),
  }));
  const theirs = mergeLayers(layers);
  const variables = { ...launch.env, ...variablesIn(theirs) };
  learnSecrets(variables);
  // Claude's sandbox sends http hooks through its network filter. Where we cannot add to that, a command relays them.
  const isFilterFixed = settingAt(theirs, 'sandbox', 'network', 'allowManagedDomainsOnly') === true;
  const [first, ...further] = isFilterFixed
    ? relays
    : targets.map(({ file: _, ...target }) => ({ type: 'http', ...target }));
  const listener = { ...first, ...held };
  // By itself Claude sends a prompt without the tools of a server that is still connecting.
  const untilToolsLoad = { type: 'mcp_tool', server: MCP_SERVER, tool: READY_TOOL };
  return {
    disableAllHooks: false,
    // steplamp wakes a role when a usage limit resets, if the project's settings say to.
    autoContinueAtUsageLimit: launch.spec.role && false,
    crossSessionInbound: 'refuse',
    env: {
      ...heldEnvironment(launch),
      ...proxyExceptions(launch.env, layers),
      ...(launch.logEndpoint && meterEnvironment(variables, launch.logEndpoint)),
      ...installLauncher(launch.dir, variables),
    },
    // Set even while the sandbox is off, since /sandbox can switch it on at any time.
    sandbox: {
      network: { allowedDomains: [new URL(launch.endpoint.url).host] },
      filesystem: { denyWrite: sandboxLinks(launch.dir) },
    },
    hooks: {
      ...Object.fromEntries(HTTP_HOOKS.map((name) => [name, [{ hooks: [listener] }]])),
      UserPromptSubmit: [
        { hooks: [listener, ...further.map((hook) => ({ ...hook, timeout: HOLD_SECONDS })), untilToolsLoad] },
      ],
      // A role's handshake is its first prompt, which saves starting a relay.
      SessionStart: [{ matcher: launch.spec.role && 'compact|clear', hooks: [{ ...relays[0], ...held }] }],
    },
    // Extended only if the user has such a list: creating one would block their own http hooks.
    allowedHttpHookUrls: theirs.allowedHttpHookUrls === undefined ? undefined : targets.map(({ url }) => url),
    enabledPlugins: Object.fromEntries(launch.barredMods.map((id) => [id, false])),
    statusLine: statusLine(theirs.statusLine, join(launch.dir, USAGE_FILE)),
  };
}

function heldEnvironment({ spec }: Launch): Record<string, string> {
  return {
    CLAUDE_CODE_DISABLE_AGENT_VIEW: '1',
    CLAUDE_CODE_SIMPLE: '0',
    CLAUDE_CODE_SAFE_MODE: '0',
    CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS: '0',
    CLAUDE_CODE_FORK_SUBAGENT: '0',
    // Claude's clock runs on during a halt, and would take a frozen subagent for a stalled one.
    CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS: `${HOLD_SECONDS * 1000}`,
    // A role leaves nothing in the user's /resume list, and spends no request on a suggestion.
    ...(spec.role && {
      CLAUDE_CODE_SKIP_PROMPT_HISTORY: '1',
      CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: 'false',
    }),
  };
}

/** There is one status line, so ours copies its input and hands it on to the user's. */
function statusLine(theirs: unknown, usageFile: string): Json {
  const copy = formatCommand([usageFile]);
  if (!isObject(theirs) || typeof theirs.command !== 'string') return { type: 'command', command: `cat > ${copy}` };
  return { ...theirs, command: `cat > ${copy}; exec < ${copy}\n${theirs.command}` };
}

function slashCommand(description: string, pipelineClause: string): string {
  return `---
description: ${JSON.stringify(description)}
argument-hint: <task>
disable-model-invocation: true
---
Call ${toolName('start_run')}${pipelineClause} with this task, word for word, then do as its answer says:

$ARGUMENTS
`;
}
