import { existsSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isWithin } from '../engine/paths.ts';
import { attempt } from './disk.ts';
import { currentBranch, stateBases } from './sherpa/places.ts';

// This module loads no parser, so that a verb can ask it before it imports runs.ts.

export const AGENT_RUNS = '.agent-runs';
export const TEAM_SESSION = 'team-session';
export const SHERPA_PLANS = '.sherpa';

/** Where the other plugins keep this project's runs, whether or not the folders exist yet. Absolute. */
export function pluginFolders(root: string, env: NodeJS.ProcessEnv): string[] {
  const branch = currentBranch(root) ?? '';
  return [
    ...projectFolders(root),
    ...linkedSession(root),
    ...stateBases(root, env).map(({ dir }) => join(dir, branch)),
  ];
}

/** False when there is certainly nothing to list. */
export function mayHavePluginRuns(root: string, env: NodeJS.ProcessEnv): boolean {
  const places = [...projectFolders(root), ...stateBases(root, env).map(({ dir }) => dir), env.BUILD_LOG_FILE ?? ''];
  return places.some((place) => existsSync(place));
}

function projectFolders(root: string): string[] {
  return [AGENT_RUNS, TEAM_SESSION, SHERPA_PLANS].map((name) => join(root, name));
}

/**
 * Old versions of claude-plugin-pnpm make `team-session` a link into the temp folder. Only such a target counts as the
 * plugin's folder, since plugin folders are exempt from the scope.
 */
function linkedSession(root: string): string[] {
  const real = (path: string): string | undefined => attempt(() => realpathSync.native(path));
  const target = existsSync(join(root, TEAM_SESSION)) ? real(join(root, TEAM_SESSION)) : undefined;
  if (!target || isWithin(target, root) || isWithin(root, target)) return [];
  return [tmpdir(), '/tmp'].some((temp) => target.startsWith(`${real(temp)}/`)) ? [target] : [];
}
