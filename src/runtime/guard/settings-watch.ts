import { block, type HookAnswer, type HookEvent, NO_OPINION } from '../../agents/claude/hook-events.ts';
import { readSettings, settingsFiles } from '../../agents/claude/json-settings.ts';
import type { Follower } from '../follower.ts';

/** The settings that can add, change or switch off hooks. */
const HOOK_KEYS = ['hooks', 'disableAllHooks', 'allowedHttpHookUrls', 'enabledPlugins', 'env'];

/** Gives the handler for ConfigChange: during an approved run, a change to hooks is kept out and shown to the person. */
export function watchHookSettings(follower: Follower): (event: HookEvent) => HookAnswer {
  const { project, env } = follower.store;
  const known = new Map(settingsFiles(project.root, env).map((path) => [path, hookSettingsIn(path)]));
  const shown = new Map<string, string>();
  return ({ file_path: path = '', source = '' }) => {
    if (!source.endsWith('_settings')) return NO_OPINION;
    const now = hookSettingsIn(path);
    const handle = follower.live;
    if (now === (known.get(path) ?? hookSettingsIn('')) || !handle || handle.run.pins.length === 0) {
      known.set(path, now);
      return NO_OPINION;
    }
    if (shown.get(path) !== now) handle.issue('steplamp', { type: 'see-settings', path });
    shown.set(path, now);
    return block('steplamp keeps changes to hooks out of a run. They apply from the next start.');
  };
}

function hookSettingsIn(path: string): string {
  const settings = readSettings(path);
  return JSON.stringify(HOOK_KEYS.map((key) => settings[key]));
}
