import type { Reply } from '../../agents/agent.ts';
import { readSettings } from '../../agents/claude/json-settings.ts';
import type { Checkout } from '../checkout.ts';

/** The settings that can add, change or switch off hooks. */
const HOOK_KEYS = ['hooks', 'disableAllHooks', 'allowedHttpHookUrls', 'enabledPlugins', 'env'];

/**
 * Returns the handler for a changed settings file. During an approved run, it refuses a change to hooks and shows it to
 * the person.
 */
export function watchHookSettings(checkout: Checkout): (path: string) => Reply {
  const known = new Map(checkout.setup.claude.layers.map(({ path }) => [path, hookSettingsIn(path)]));
  const shown = new Map<string, string>();
  return (path) => {
    const now = hookSettingsIn(path);
    const handle = checkout.live;
    if (now === (known.get(path) ?? hookSettingsIn('')) || !handle || handle.run.pins.length === 0) {
      known.set(path, now);
      return {};
    }
    if (shown.get(path) !== now) handle.issue('steplamp', { type: 'see-settings', path });
    shown.set(path, now);
    return { refusal: 'Hook changes are not applied during a run, only at the next start.' };
  };
}

function hookSettingsIn(path: string): string {
  const settings = readSettings(path);
  return JSON.stringify(HOOK_KEYS.map((key) => settings[key]));
}
