import { existsSync } from 'node:fs';
import type { Mod } from '../agents/claude/mods.ts';
import { hooklessModes, type Obstacle } from '../agents/claude/obstacles.ts';
import { type SettingsLayer, settingAt } from '../agents/claude/settings-layers.ts';
import { messageOf } from '../engine/errors.ts';
import { oneLine } from '../engine/text.ts';
import { ownBindings } from '../terminal/input/claude-keys.ts';
import { failed, ok, type Result, warning } from './finding.ts';

/** Looks through Claude Code's settings for what would keep steplamp's hooks or tools from working. */
export function checkSettings(layers: SettingsLayer[], obstacles: Obstacle[], mods: Mod[]): Result[] {
  const results = [
    ...obstacles.map(({ cause, fix }) => failed(cause, fix)),
    ...layers.flatMap((layer) => {
      if (layer.problem) return warning(layer.problem, `Repair ${layer.path}. Until then, none of its settings apply.`);
      return layer.source === 'managed' ? forcedMods(layer, mods) : overridden(layer);
    }),
  ];
  return results.length > 0 ? results : [ok("Nothing in Claude Code's settings stops steplamp's hooks or tools.")];
}

/** Says nothing if the file is sound, or if there is none. */
export function checkKeybindings(file: string): Result[] {
  try {
    if (existsSync(file)) ownBindings(file);
    return [];
  } catch (error) {
    const detail = `Cannot use ${file}: ${oneLine(messageOf(error))}.`;
    return [warning(detail, "Repair it. Until then, steplamp types into Claude with Claude's default keys.")];
  }
}

export function checkMods(mods: Mod[], allowed: string[]): Result[] {
  if (mods.length === 0) return [ok('No plugin can overrule a hook.')];
  return mods.map(({ id, path }) =>
    allowed.includes(id)
      ? warning(
          `${id} (${path}) is allowed, and can run a call that steplamp denied. steplamp would notice and halt only after the call.`,
          'Take it out of allow_mods in .steplamp/config.yaml.',
        )
      : warning(
          `${id} (${path}) can overrule a denial, so steplamp starts Claude without it.`,
          'To keep it on, add it to allow_mods in .steplamp/config.yaml, then run "steplamp trust".',
        ),
  );
}

function forcedMods({ path, settings }: SettingsLayer, mods: Mod[]): Result[] {
  return mods
    .filter(({ id }) => settingAt(settings, 'enabledPlugins', id) === true)
    .map(({ id }) =>
      failed(
        `${path} forces the mod ${id} on, and it can overrule a denial.`,
        'Ask whoever manages this machine to remove it.',
      ),
    );
}

function overridden({ path, settings }: SettingsLayer): Result[] {
  const culprits = [...(settings.disableAllHooks === true ? ['disableAllHooks'] : []), ...hooklessModes(settings)];
  return culprits.map((key) =>
    warning(
      `${path} sets ${key}. steplamp overrides it, so your other hooks run as well.`,
      'Remove the hooks that you do not want, rather than switching all of them off.',
    ),
  );
}
