import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../engine/errors.ts';
import { namesIn } from '../../store/files.ts';
import { claudeConfigDir, isObject, type Json, mergeJson, parseJsonObject, readJsonObject } from './json-settings.ts';
import type { UserFlags } from './user-flags.ts';

/** One place that Claude Code takes settings from. */
export interface SettingsLayer {
  source: 'user' | 'project' | 'local' | 'flag' | 'managed';
  path: string;
  settings: Json;
  /** Why it could not be read. Claude Code then goes on without it. */
  problem?: string;
}

export interface ManagedPlaces {
  /** Holds `managed-settings.json`, its drop-ins and `managed-mcp.json`. */
  dir: string;
  /** What device management installs on a Mac, the weakest first. */
  plists: string[];
}

const PLIST = 'com.anthropic.claudecode.plist';

export function managedPlaces(): ManagedPlaces {
  if (process.platform !== 'darwin') return { dir: '/etc/claude-code', plists: [] };
  const plists = ['', userInfo().username].map((user) => join('/Library/Managed Preferences', user, PLIST));
  return { dir: '/Library/Application Support/ClaudeCode', plists };
}

/** The settings that a Claude started in `root` with these flags will read, the weakest first. */
export function settingsLayers(
  root: string,
  env: NodeJS.ProcessEnv,
  flags?: Pick<UserFlags, 'settings' | 'settingSources'>,
  managed = managedPlaces(),
): SettingsLayer[] {
  const own = [
    readLayer('user', join(claudeConfigDir(env), 'settings.json')),
    readLayer('project', join(root, '.claude/settings.json')),
    readLayer('local', join(root, '.claude/settings.local.json')),
  ];
  return [
    ...own.filter(({ source }) => flags?.settingSources?.includes(source) ?? true),
    { source: 'flag', path: '--settings', settings: flags?.settings ?? {} },
    ...managedLayers(env, managed),
  ];
}

export function mergeLayers(layers: SettingsLayer[]): Json {
  return layers.map(({ settings }) => settings).reduce(mergeJson, {});
}

/** The value at a path of keys, such as `sandbox`, `enabled`. */
export function settingAt(settings: Json, ...keys: string[]): unknown {
  return keys.reduce<unknown>((inner, key) => (isObject(inner) ? inner[key] : undefined), settings);
}

export function listAt(settings: Json, ...keys: string[]): string[] {
  const list = settingAt(settings, ...keys);
  return Array.isArray(list) ? list.filter((each) => typeof each === 'string') : [];
}

/** The `env` block, whose variables outrank those that Claude Code was started with. */
export function variablesIn({ env }: Json): Record<string, string> {
  return Object.fromEntries(Object.entries(isObject(env) ? env : {}).map(([name, value]) => [name, String(value)]));
}

/** Of files, device management and the organisation's server, only the strongest that is present counts, unless it says to merge. */
function managedLayers(env: NodeJS.ProcessEnv, { dir, plists }: ManagedPlaces): SettingsLayer[] {
  const dropInDir = join(dir, 'managed-settings.d');
  const dropIns = ifListable(dropInDir).filter((name) => name.endsWith('.json') && !name.startsWith('.'));
  const files = [join(dir, 'managed-settings.json'), ...dropIns.sort().map((name) => join(dropInDir, name))];
  const kinds = [
    files.map((path) => readLayer('managed', path)),
    plists.filter(existsSync).map((path) => readLayer('managed', path, () => readPlist(path, env))),
    [readLayer('managed', join(claudeConfigDir(env), 'remote-settings.json'))],
  ].filter((layers) => layers.some(({ settings, problem }) => problem || Object.keys(settings).length > 0));
  const strongest = kinds.at(-1) ?? [];
  return mergeLayers(strongest).managedSourcesBehavior === 'merge' ? kinds.flat() : strongest;
}

function readLayer(source: SettingsLayer['source'], path: string, read = readJsonObject): SettingsLayer {
  try {
    return { source, path, settings: read(path) ?? {} };
  } catch (error) {
    return { source, path, settings: {}, problem: messageOf(error) };
  }
}

function readPlist(path: string, env: NodeJS.ProcessEnv): Json {
  const { stdout } = spawnSync('plutil', ['-convert', 'json', '-o', '-', path], { env, encoding: 'utf8' });
  return parseJsonObject(stdout ?? '', path);
}

function ifListable(dir: string): string[] {
  try {
    return namesIn(dir);
  } catch {
    return [];
  }
}
