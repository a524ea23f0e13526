import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { formatCommand } from '../../engine/argv.ts';
import { Refusal } from '../../engine/errors.ts';
import { learnSecrets } from '../../judge/known-secrets.ts';
import { PRIVATE_DIR, PRIVATE_FILE } from '../../store/files.ts';
import { installLauncher } from '../../workspace/fence/launcher.ts';
import type { Cast } from './cast.ts';
import type { Endpoint } from './endpoint.ts';
import { HTTP_HOOKS } from './hook-events.ts';
import { isObject, type Json, mergeJson } from './json-settings.ts';
import { describeObstacles, findObstacles } from './obstacles.ts';
import { layerProxyingLoopback, proxyExceptions } from './proxy.ts';
import { mergeLayers, type SettingsLayer, settingAt, settingsLayers, variablesIn } from './settings-layers.ts';
import { MCP_SERVER, toolName } from './tool-names.ts';
import type { UserFlags } from './user-flags.ts';

export interface Launch extends Cast {
  /** A private folder that lasts as long as this launch. */
  dir: string;
  root: string;
  env: NodeJS.ProcessEnv;
  endpoint: Pick<Endpoint, 'url' | 'token'>;
  /** How to run steplamp itself. */
  self: string[];
  flags: UserFlags;
  /** The ids of mods to keep out. */
  barredMods: string[];
  fork: boolean;
}

export const USAGE_FILE = 'usage.json';

const LONGEST_ARGUMENT = 120 * 1024;

/** A held call or question waits for a person, who may be away for days. */
const HOLD_SECONDS = 7 * 24 * 60 * 60;

export function claudeProgram(env: NodeJS.ProcessEnv): string {
  return env.STEPLAMP_CLAUDE || 'claude';
}

/** Writes what Claude Code needs to be held, and gives its arguments and environment. None of the user's files is edited. */
export function prepareLaunch(launch: Launch): { args: string[]; env: Record<string, string> } {
  const { dir, endpoint, flags } = launch;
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
  const hook = { url: `${endpoint.url}/hook`, headers };
  const server = { type: 'http', url: `${endpoint.url}/mcp`, headers, alwaysLoad: true, timeout: HOLD_SECONDS * 1000 };
  const settings = mergeJson(flags.settings, ourSettings(launch, layers, hook, write('connection.json', hook)));
  write('plugin/.claude-plugin/plugin.json', { name: MCP_SERVER });
  write('plugin/commands/run.md', slashCommand('Start a supervised run, with the lightest pipeline that fits', ''));
  for (const { name, description } of launch.pipelines) {
    write(`plugin/commands/${name}.md`, slashCommand(description, ` with the pipeline "${name}" and`));
  }
  // The form with `=` keeps a flag that takes several values from swallowing the user's prompt.
  const args = [
    `--mcp-config=${write('mcp.json', { mcpServers: { [MCP_SERVER]: server } })}`,
    `--plugin-dir=${join(dir, 'plugin')}`,
    `--agents=${inlineAgents({ ...flags.agents, ...launch.agents })}`,
    `--settings=${write('settings.json', settings)}`,
    ...flags.args,
  ];
  return {
    args,
    env: {
      ...(launch.env as Record<string, string>),
      ...heldEnvironment(launch.fork),
      ...proxyExceptions(launch.env, layers),
    },
  };
}

/** An interactive Claude takes agents only on its command line. */
function inlineAgents(agents: Json): string {
  const text = JSON.stringify(agents);
  if (Buffer.byteLength(text) > LONGEST_ARGUMENT)
    throw new Refusal('The roles add up to over 120 KB. Shorten those in .steplamp/roles.');
  return text;
}

function ourSettings(launch: Launch, layers: SettingsLayer[], hook: { url: string }, connectionFile: string): Json {
  const held = { timeout: HOLD_SECONDS, onFailure: 'block' };
  const relay = { type: 'command', command: formatCommand([...launch.self, 'relay-hook', connectionFile]), ...held };
  const theirs = mergeLayers(layers);
  const variables = { ...launch.env, ...variablesIn(theirs) };
  learnSecrets(variables);
  // Claude's sandbox sends http hooks through its network filter. Where we cannot add to that, a command relays them.
  const isFilterFixed = settingAt(theirs, 'sandbox', 'network', 'allowManagedDomainsOnly') === true;
  const listener = isFilterFixed ? relay : { type: 'http', ...hook, ...held };
  return {
    disableAllHooks: false,
    crossSessionInbound: 'refuse',
    env: {
      ...heldEnvironment(launch.fork),
      ...proxyExceptions(launch.env, layers),
      ...installLauncher(launch.dir, variables),
    },
    // Set even while the sandbox is off, since /sandbox can switch it on at any time.
    sandbox: { network: { allowedDomains: [new URL(hook.url).host] } },
    hooks: {
      ...Object.fromEntries(HTTP_HOOKS.map((name) => [name, [{ hooks: [listener] }]])),
      SessionStart: [{ hooks: [relay] }],
    },
    // Starting such a list would shut out the user's own http hooks.
    allowedHttpHookUrls: theirs.allowedHttpHookUrls === undefined ? undefined : [hook.url],
    enabledPlugins: Object.fromEntries(launch.barredMods.map((id) => [id, false])),
    statusLine: statusLine(theirs.statusLine, join(launch.dir, USAGE_FILE)),
  };
}

function heldEnvironment(fork: boolean): Record<string, string> {
  return {
    CLAUDE_CODE_DISABLE_AGENT_VIEW: '1',
    CLAUDE_CODE_SIMPLE: '0',
    CLAUDE_CODE_SAFE_MODE: '0',
    CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS: '0',
    CLAUDE_CODE_STOP_HOOK_BLOCK_CAP: '0',
    CLAUDE_CODE_FORK_SUBAGENT: fork ? '1' : '0',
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
