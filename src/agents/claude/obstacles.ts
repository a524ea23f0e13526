import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isObject, type Json } from './json-settings.ts';
import { layerProxyingLoopback } from './proxy.ts';
import { listAt, managedPlaces, mergeLayers, type SettingsLayer, variablesIn } from './settings-layers.ts';
import { MCP_SERVER } from './tool-names.ts';

/** A setting that steplamp cannot override, and that keeps it from supervising Claude. */
export interface Obstacle {
  blocks: 'hooks' | 'tools' | 'launch';
  /** Names the file and the setting. */
  cause: string;
  fix: string;
  /** Claude still lists the tools, so nothing else would show this problem. */
  isUnseen?: boolean;
}

const HOOKLESS_MODES = ['CLAUDE_CODE_SIMPLE', 'CLAUDE_CODE_SAFE_MODE'];

const EFFECTS: Record<Obstacle['blocks'], string> = {
  hooks: "stops steplamp's hooks",
  tools: "keeps steplamp's tools from Claude",
  launch: 'refuses the flags that steplamp starts Claude with',
};
const ADMIT = `add {"serverName": "${MCP_SERVER}"} to it, or {"serverUrl": "http://127.0.0.1:*/*"} if it lists URLs`;

/**
 * The settings that may explain why hooks or tools failed. It is only a diagnosis: "guarded" needs them seen to work.
 */
export function findObstacles(
  layers: SettingsLayer[],
  env: NodeJS.ProcessEnv,
  managedDir = managedPlaces().dir,
): Obstacle[] {
  const managed = layers.filter(({ source }) => source === 'managed');
  const policy = mergeLayers(managed);
  const setBy = (key: string, among = managed): SettingsLayer | undefined =>
    among.findLast(({ settings }) => settings[key] !== undefined);
  const locks = (surface: string): boolean =>
    policy.strictPluginOnlyCustomization === true || listAt(policy, 'strictPluginOnlyCustomization').includes(surface);
  const allowing = policy.allowManagedMcpServersOnly === true ? managed : layers;
  const denying = layers.find(({ settings }) => entriesOf(settings.deniedMcpServers).some(isOurServer));
  const denial = obstacle(
    'tools',
    layers.find(deniesOurTools),
    'permissions.deny',
    'take out the rule that covers mcp__steplamp',
  );

  const found = [
    ...['disableAllHooks', 'allowManagedHooksOnly'].map(
      (key) => policy[key] === true && obstacle('hooks', setBy(key), key),
    ),
    ...managed.flatMap((layer) => hooklessModes(layer.settings).map((name) => obstacle('hooks', layer, name))),
    (locks('hooks') || locks('mcp')) &&
      obstacle(
        locks('hooks') ? 'hooks' : 'tools',
        setBy('strictPluginOnlyCustomization'),
        'strictPluginOnlyCustomization',
        'leave hooks and mcp out of it',
      ),
    policy.disableSideloadFlags === true && obstacle('launch', setBy('disableSideloadFlags'), 'disableSideloadFlags'),
    !admitsUs(mergeLayers(allowing).allowedMcpServers) &&
      obstacle('tools', setBy('allowedMcpServers', allowing), 'allowedMcpServers', ADMIT),
    obstacle('tools', denying, 'deniedMcpServers', 'take out the entry that covers steplamp'),
    denial && { ...denial, isUnseen: true },
    obstacle('tools', layerProxyingLoopback(env, layers), 'no_proxy', 'add 127.0.0.1 to it'),
  ];
  const serverList = join(managedDir, 'managed-mcp.json');
  if (existsSync(serverList)) {
    const fix = 'Ask whoever manages this machine to list those servers under managedMcpServers instead.';
    found.push({ blocks: 'launch', cause: `${serverList} exists, so Claude Code takes no other MCP server.`, fix });
  }
  return found.filter((each) => typeof each === 'object');
}

export function describeObstacles(obstacles: Obstacle[]): string {
  return obstacles.map(({ cause, fix }) => `${cause} ${fix}`).join(' ');
}

export function hooklessModes(settings: Json): string[] {
  return HOOKLESS_MODES.filter((name) => /^(?:1|true|yes|on)$/i.test(variablesIn(settings)[name] ?? ''));
}

function obstacle(
  blocks: Obstacle['blocks'],
  layer: SettingsLayer | undefined,
  setting: string,
  remedy = 'remove it',
): Obstacle | undefined {
  if (!layer) return undefined;
  const fix = layer.source === 'managed' ? `Ask whoever manages this machine to ${remedy}.` : `To fix that, ${remedy}.`;
  return { blocks, cause: `${layer.path} sets ${setting}, which ${EFFECTS[blocks]}.`, fix };
}

/** Once the list names any URL, an http server is admitted only by its URL. */
function admitsUs(allowed: unknown): boolean {
  const entries = entriesOf(allowed);
  const byUrl = entries.filter(({ serverUrl }) => serverUrl !== undefined);
  return !Array.isArray(allowed) || (byUrl.length > 0 ? byUrl : entries).some(isOurServer);
}

function isOurServer({ serverName, serverUrl }: Json): boolean {
  return (
    serverName === MCP_SERVER ||
    /^(?:\*$|(?:http|\*):\/\/(?:\*|127\.0\.0\.1|127\.[\d.]*\*)(?::\*)?(?:\*|\/\*|\/mcp)?$)/.test(String(serverUrl))
  );
}

function deniesOurTools({ settings }: SettingsLayer): boolean {
  return listAt(settings, 'permissions', 'deny').some((rule) => /^mcp__(?:\*|steplamp(?:__\*)?)$/.test(rule));
}

function entriesOf(list: unknown): Json[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}
