import { isObject, readSettings, settingsFiles } from './json-settings.ts';

/** The commands, addresses or prompts of the Stop hooks in the user's settings files. */
export function stopHooksIn(root: string, env: NodeJS.ProcessEnv): string[] {
  const listed = (value: unknown, key: string): unknown[] => (isObject(value) ? [value[key] ?? []].flat() : []);
  return settingsFiles(root, env)
    .flatMap((path) => listed(readSettings(path).hooks, 'Stop'))
    .flatMap((entry) => listed(entry, 'hooks'))
    .flatMap((hook) => (isObject(hook) ? String(hook.command ?? hook.url ?? hook.prompt ?? hook.type) : []));
}
