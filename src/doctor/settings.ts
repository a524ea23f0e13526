import { dirname, join } from 'node:path';
import { isObject, type Json, readJsonObject } from '../agents/claude/json-settings.ts';
import type { Mod } from '../agents/claude/mods.ts';
import { messageOf } from '../engine/errors.ts';
import { namesIn } from '../store/files.ts';
import { failed, ok, type Result, warning } from './finding.ts';

const MANAGED_NAME = 'managed-settings.json';
const SWITCHES = ['disableAllHooks', 'allowManagedHooksOnly'];
const HOOKLESS_MODES = ['CLAUDE_CODE_SIMPLE', 'CLAUDE_CODE_SAFE_MODE'];
const ASK = 'Managed settings outrank steplamp. Ask whoever manages this machine to';

/** Looks through Claude Code's settings files for what would switch our hooks off. */
export function checkSettings(files: string[], mods: Mod[]): Result[] {
  const results = files.flatMap((path) =>
    path.endsWith(MANAGED_NAME)
      ? [path, ...dropInsBeside(path)].flatMap((each) => lookAt(each, (settings) => ofManaged(each, settings, mods)))
      : lookAt(path, (settings) => ofOrdinary(path, settings)),
  );
  return results.length > 0 ? results : [ok("Nothing in Claude Code's settings switches hooks off.")];
}

export function checkMods(mods: Mod[], allowed: string[]): Result[] {
  if (mods.length === 0) return [ok('No plugin can overrule a hook.')];
  return mods.map(({ id, path }) =>
    allowed.includes(id)
      ? warning(
          `${id} (${path}) is allowed, and can overrule a denial. steplamp would halt only afterwards.`,
          'Take it out of allow_mods in .steplamp/config.yaml.',
        )
      : warning(
          `${id} (${path}) can overrule a denial, so steplamp starts Claude without it.`,
          'To keep it on, add it to allow_mods in .steplamp/config.yaml, then run "steplamp trust".',
        ),
  );
}

function dropInsBeside(path: string): string[] {
  const dir = join(dirname(path), 'managed-settings.d');
  return namesIn(dir).flatMap((name) => (name.endsWith('.json') ? join(dir, name) : []));
}

function lookAt(path: string, judge: (settings: Json) => Result[]): Result[] {
  try {
    return judge(readJsonObject(path) ?? {});
  } catch (error) {
    return [warning(messageOf(error), `Repair ${path}. Until then, none of its settings apply.`)];
  }
}

function ofManaged(path: string, settings: Json, mods: Mod[]): Result[] {
  const culprits = [...SWITCHES.filter((key) => settings[key] === true), ...hooklessModes(settings)];
  const plugins = isObject(settings.enabledPlugins) ? settings.enabledPlugins : {};
  return [
    ...culprits.map((key) => failed(`${path} sets ${key}, which stops steplamp's hooks.`, `${ASK} remove it.`)),
    ...mods
      .filter(({ id }) => plugins[id] === true)
      .map(({ id }) => failed(`${path} forces the mod ${id} on, and it can overrule a denial.`, `${ASK} remove it.`)),
  ];
}

function ofOrdinary(path: string, settings: Json): Result[] {
  const culprits = [...(settings.disableAllHooks === true ? ['disableAllHooks'] : []), ...hooklessModes(settings)];
  return culprits.map((key) =>
    warning(
      `${path} sets ${key}. steplamp overrides it, so your other hooks run as well.`,
      'Remove the hooks that you do not want, rather than switching all of them off.',
    ),
  );
}

function hooklessModes({ env }: Json): string[] {
  return HOOKLESS_MODES.filter((name) => isObject(env) && /^(?:1|true|yes|on)$/i.test(String(env[name])));
}
