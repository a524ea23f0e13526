import { isObject } from './json-settings.ts';
import { mergeLayers, type SettingsLayer } from './settings-layers.ts';

/** The commands, addresses or prompts of the user's hooks: those for one event, or all of them. */
export function hooksIn(layers: SettingsLayer[], event?: string): string[] {
  const { hooks } = mergeLayers(layers);
  return Object.entries(isObject(hooks) ? hooks : {})
    .flatMap(([name, entries]): unknown[] => (name === (event ?? name) ? [entries].flat() : []))
    .flatMap((entry): unknown[] => (isObject(entry) ? [entry.hooks].flat() : []))
    .flatMap((hook) => (isObject(hook) ? String(hook.command ?? hook.url ?? hook.prompt ?? hook.type) : []));
}
