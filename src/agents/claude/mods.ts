import { readdirSync, readFileSync } from 'node:fs';
import { basename, join, posix, resolve } from 'node:path';
import { unzipSync } from 'fflate';

/** A plugin with an in-process hooks module, which can overrule any hook's denial. */
export interface Mod {
  /** Its key in the `enabledPlugins` setting. */
  id: string;
  path: string;
}

export interface ModSearch {
  /** The folder that Claude starts in. */
  root: string;
  /** `CLAUDE_CONFIG_DIR`, or `~/.claude`. */
  configDir: string;
  /** From `--plugin-dir` and `CLAUDE_CODE_PLUGIN_DIRS`. */
  pluginDirs: string[];
}

/** Reads the disk instead of asking `claude plugin list`, which would slow every start. */
export function findMods({ root, configDir, pluginDirs }: ModSearch): Mod[] {
  const skills = [join(configDir, 'skills'), join(root, '.claude/skills')].flatMap(childrenOf);
  const inline = pluginDirs.map((dir) => resolve(root, dir)).flatMap((dir) => [dir, ...childrenOf(dir)]);
  const mods = [
    ...skills.filter(isMod).map((path) => ({ id: `${nameOf(path)}@skills-dir`, path })),
    ...inline.filter(isMod).map((path) => ({ id: `${nameOf(path)}@inline`, path })),
    ...syncedPlugins(join(configDir, 'plugins/synced'))
      .filter(isMod)
      .map((path) => ({ id: `${nameOf(path)}@synced`, path })),
    ...installedPlugins(join(configDir, 'plugins')).filter(({ path }) => isMod(path)),
  ];
  return mods.filter((mod, index) => mods.findIndex(({ id }) => id === mod.id) === index);
}

/** A plugin from a marketplace on this disk runs from its source folder, which may differ from the installed copy. */
function installedPlugins(dir: string): Mod[] {
  const marketplaces = readJson(join(dir, 'known_marketplaces.json'));
  const plugins = field(readJson(join(dir, 'installed_plugins.json')), 'plugins') ?? {};
  return Object.entries(plugins).flatMap(([id, installs]) =>
    [installs].flat().flatMap((install: unknown) => {
      const marketplace = field(marketplaces, id.slice(id.lastIndexOf('@') + 1), 'installLocation');
      const source = field(install, 'entryDeclarations', 'relativeSource');
      const paths = [field(install, 'installPath'), marketplace && source && join(String(marketplace), String(source))];
      return paths.filter((path) => typeof path === 'string').map((path) => ({ id, path }));
    }),
  );
}

/** Plugins from claude.ai may lie in a folder for each account or organisation. */
function syncedPlugins(dir: string, depth = 3): string[] {
  if (manifestOf(dir) !== undefined || isMod(dir)) return [dir];
  return depth === 0 ? [] : childrenOf(dir).flatMap((child) => syncedPlugins(child, depth - 1));
}

function isMod(dir: string): boolean {
  const declared = [field(manifestOf(dir), 'hooks') ?? [], 'hooks/hooks.json'].flat();
  return declared.some((hooks) => {
    const modules = field(typeof hooks === 'string' ? readPluginJson(dir, hooks) : hooks, 'modules');
    return [modules ?? []].flat().length > 0;
  });
}

function nameOf(dir: string): string {
  return String(field(manifestOf(dir), 'name') ?? basename(dir, '.zip'));
}

function manifestOf(dir: string): unknown {
  return readPluginJson(dir, '.claude-plugin/plugin.json');
}

/** A plugin is a folder, or a .zip that holds its files either directly or in one folder. */
function readPluginJson(plugin: string, file: string): unknown {
  if (!/\.zip$/i.test(plugin)) return readJson(resolve(plugin, file));
  const wanted = posix.normalize(file);
  const filter = ({ name }: { name: string }): boolean => name === wanted || name.replace(/^[^/]+\//, '') === wanted;
  return readJson(plugin, (path) => Object.values(unzipSync(readFileSync(path), { filter }))[0]);
}

function field(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => (inner as Record<string, unknown> | null | undefined)?.[key], value);
}

// An unreadable file is ignored, since Claude Code could not load it either.

function readJson(path: string, read: (path: string) => Uint8Array | undefined = readFileSync): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(read(path)));
  } catch {
    return undefined;
  }
}

function childrenOf(dir: string): string[] {
  try {
    return readdirSync(dir).map((name) => join(dir, name));
  } catch {
    return [];
  }
}
