import { resolve } from 'node:path';
import { expandHome } from '../../store/formats/scope-path.ts';
import { isObject, readSettings, settingsFiles } from './json-settings.ts';
import type { UserFlags } from './user-flags.ts';

/** The folders beside the project that the person lets Claude work in, by flag or by setting. */
export function addedDirectories(root: string, env: NodeJS.ProcessEnv, flags: UserFlags): string[] {
  const listed = [...settingsFiles(root, env).map(readSettings), flags.settings].flatMap(
    ({ permissions }): unknown[] =>
      isObject(permissions) && Array.isArray(permissions.additionalDirectories)
        ? permissions.additionalDirectories
        : [],
  );
  return [...flags.addedDirs, ...listed.map((dir) => resolve(root, expandHome(String(dir))))];
}
