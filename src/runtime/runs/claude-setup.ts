import { spawnSync } from 'node:child_process';
import { homedir } from 'node:os';
import { basename, resolve } from 'node:path';
import { claudeConfigDir, type Json } from '../../agents/claude/json-settings.ts';
import { findObstacles, type Obstacle } from '../../agents/claude/obstacles.ts';
import {
  listAt,
  mergeLayers,
  type SettingsLayer,
  settingAt,
  settingsLayers,
} from '../../agents/claude/settings-layers.ts';
import type { UserFlags } from '../../agents/claude/user-flags.ts';
import { formatCommand } from '../../engine/argv.ts';
import { isWithin } from '../../engine/paths.ts';
import { followLinks } from '../../judge/paths/disk.ts';
import { notesUnder } from '../../judge/paths/notes.ts';
import type { TrustCheck } from '../../store/formats/config-trust.ts';
import type { Store } from '../../store/store.ts';

/** What steplamp takes from the user's own settings of Claude Code. It is read once, before the agent can edit them. */
export interface ClaudeSetup {
  layers: SettingsLayer[];
  obstacles: Obstacle[];
  /** The folders beside the project that the person lets Claude work in. `/add-dir` adds to it. */
  addedDirs: string[];
  /** The folders that the person has moved the session to with `/cd`. */
  movedTo: string[];
  /** Where Claude Code keeps its plans and memory. */
  notesDirs: string[];
  /** Present if Claude's own sandbox is on. `isTrusted` is false where a clone has widened it. */
  sandbox?: { writable: string[]; isTrusted: boolean };
  /** The settings for the user's model provider, to pass to a Claude that does not read them itself. */
  provider: Json;
}

const PROVIDER_VALUES = ['env', 'modelOverrides'];
const PROVIDER_COMMANDS = [
  'apiKeyHelper',
  'awsAuthRefresh',
  'awsCredentialExport',
  'gcpAuthRefresh',
  'customHeadersHelper',
  'proxyAuthHelper',
];

export function readClaudeSetup(store: Store, flags: UserFlags | undefined, isTrusted: TrustCheck): ClaudeSetup {
  const { project, env } = store;
  const { root } = project;
  const layers = settingsLayers(root, env, flags);
  const absolute = (path: string): string =>
    resolve(root, path.replace(/^~(?=\/|$)/, () => env.HOME || homedir()).replace(/\/\*+$/, ''));
  const isInProject = (path: string): boolean => isWithin(followLinks(path), root);

  /** The folders that a setting names, less those that came with the project and are not yet trusted. */
  function folders(named: (settings: Json) => string[], use: string, isHarmless = isInProject) {
    const all = layers.flatMap((layer) => named(layer.settings).map((path) => ({ layer, path })));
    const kept = all.filter(
      ({ layer, path }) =>
        isHarmless(absolute(path)) || !cameWithProject(layer, store) || isTrusted(`let Claude ${use} ${path}`),
    );
    return { paths: kept.map(({ path }) => absolute(path)), isWhole: kept.length === all.length };
  }

  const added = folders((settings) => listAt(settings, 'permissions', 'additionalDirectories'), 'work in');
  const notes = folders(
    ({ plansDirectory, autoMemoryDirectory }) =>
      [plansDirectory, autoMemoryDirectory].filter((path) => typeof path === 'string'),
    'keep its plans or memory in',
    (path) => isInProject(path) && /plans?$/i.test(basename(path)),
  ).paths;
  const widened = folders(
    (settings) => listAt(settings, 'sandbox', 'filesystem', 'allowWrite'),
    'write from its sandbox to',
  );
  const hasSandbox = settingAt(mergeLayers(layers), 'sandbox', 'enabled') === true;
  return {
    layers,
    obstacles: findObstacles(layers, env),
    movedTo: [],
    addedDirs: [...(flags?.addedDirs ?? []), ...added.paths],
    notesDirs: [...notesUnder(resolve(claudeConfigDir(env))), ...notes],
    sandbox: hasSandbox ? { writable: widened.paths, isTrusted: widened.isWhole } : undefined,
    provider: providerIn(mergeLayers(layers.filter(({ source }) => source !== 'managed')), root),
  };
}

/** Local settings are the person's own, unless someone has committed them. */
function cameWithProject({ source, path }: SettingsLayer, { project, env }: Store): boolean {
  if (source !== 'local') return source === 'project';
  return spawnSync('git', ['ls-files', '--error-unmatch', path], { cwd: project.root, env }).status === 0;
}

/** A helper may be a script of the project's, named from its root. */
function providerIn(settings: Json, root: string): Json {
  const commands = PROVIDER_COMMANDS.filter((key) => typeof settings[key] === 'string');
  return Object.fromEntries([
    ...PROVIDER_VALUES.map((key) => [key, settings[key]]),
    ...commands.map((key) => [key, `${formatCommand(['cd', root])} && ${settings[key]}`]),
  ]);
}
