import { mergeLayers, type SettingsLayer, variablesIn } from './settings-layers.ts';

const LOOPBACK = '127.0.0.1';
const PROXIES = ['http_proxy', 'HTTP_PROXY', 'https_proxy', 'HTTPS_PROXY', 'all_proxy', 'ALL_PROXY'];

/** The user's exceptions to their proxy, with loopback added, so that steplamp's token never goes through it. */
export function proxyExceptions(env: NodeJS.ProcessEnv, layers: SettingsLayer[]): Record<string, string> {
  const { no_proxy, NO_PROXY } = { ...env, ...variablesIn(mergeLayers(layers)) };
  const hosts = [no_proxy, NO_PROXY].flatMap(hostsIn);
  const list = hosts.includes('*') ? '*' : [...new Set([...hosts, LOOPBACK])].join(',');
  return { no_proxy: list, NO_PROXY: list };
}

/** The managed settings whose own exceptions outrank ours and leave loopback to a proxy. */
export function layerProxyingLoopback(env: NodeJS.ProcessEnv, layers: SettingsLayer[]): SettingsLayer | undefined {
  const variables = { ...env, ...variablesIn(mergeLayers(layers)) };
  // Claude Code reads the lower-case name first, and we set both.
  const layer = layers.findLast(({ source, settings }) => source === 'managed' && variablesIn(settings).no_proxy);
  const isExempt = hostsIn(variables.no_proxy).some((host) => host === '*' || host.startsWith('127.'));
  return PROXIES.some((name) => variables[name]) && !isExempt ? layer : undefined;
}

function hostsIn(list = ''): string[] {
  return list.split(/[\s,]+/).filter(Boolean);
}
