import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { BUILT_IN_CAST, type Cast, castOf } from '../../agents/claude/cast.ts';
import { openEndpoint, type Routes } from '../../agents/claude/endpoint.ts';
import { claudeConfigDir } from '../../agents/claude/json-settings.ts';
import { claudeProgram, prepareLaunch } from '../../agents/claude/launch.ts';
import { findMods } from '../../agents/claude/mods.ts';
import { readUserFlags, type UserFlags } from '../../agents/claude/user-flags.ts';
import type { Run } from '../../engine/run.ts';
import type { ProjectSetup } from '../../runtime/runs/project-setup.ts';
import { openLaunchDir } from '../../store/launches.ts';
import { PACKAGE_ROOT } from '../../store/package-root.ts';
import type { Store } from '../../store/store.ts';
import type { Program } from '../../terminal/host.ts';
import type { ClaudeRequest } from './request.ts';

// Claude starts before the rest of the supervisor has loaded, so this file imports nothing large.

export const SELF = [process.execPath, join(PACKAGE_ROOT, 'bin/steplamp.js')];

export interface PreparedClaude {
  /** A private folder that lasts as long as this process. */
  dir: string;
  flags: UserFlags;
  barredMods: string[];
  /** The command, which reopens the run's conversation if it has one. `notice` says why it could not. */
  commandFor(run: Run | undefined): { program: Program; notice?: string };
  /** Claude's hooks wait until this is called. */
  serve(routes: Routes): void;
  close(): void;
}

/** Opens the hook server, and gives the `claude` command that is tied to it. */
export async function prepareClaude(
  store: Store,
  request: ClaudeRequest,
  loadSetup: () => Promise<ProjectSetup>,
): Promise<PreparedClaude> {
  const { cwd, claudeArgs, fork = false } = request;
  const { project, env: given } = store;
  const flags = readUserFlags(claudeArgs, cwd);
  const dir = openLaunchDir(store.stateDir);
  let serve: PreparedClaude['serve'] = () => {};
  const routes = new Promise<Routes>((resolve) => {
    serve = resolve;
  });
  const endpoint = await openEndpoint(routes);
  const pluginDirs = [...flags.pluginDirs, ...(given.CLAUDE_CODE_PLUGIN_DIRS?.split(delimiter).filter(Boolean) ?? [])];
  const mods = [...new Set([project.root, cwd])].flatMap((root) =>
    findMods({ root, configDir: claudeConfigDir(given), pluginDirs }),
  );
  const allowedMods = mods.length > 0 ? (await loadSetup()).config.allow_mods : [];
  const barredMods = [...new Set(mods.map(({ id }) => id))].filter((id) => !allowedMods.includes(id));
  const cast = await loadCast(store, loadSetup);
  const { args, env } = prepareLaunch({
    dir,
    root: project.root,
    env: given,
    endpoint,
    self: SELF,
    flags,
    ...cast,
    barredMods,
    fork,
  });
  const program = { file: claudeProgram(given), args, cwd, env };

  function commandFor(run: Run | undefined): ReturnType<PreparedClaude['commandFor']> {
    const last = run?.session;
    if (!last || flags.choosesConversation) return { program };
    if (existsSync(last.transcript)) return { program: { ...program, args: [`--resume=${last.id}`, ...args] } };
    return {
      program,
      notice: `The run's conversation is gone (no ${last.transcript}), so this is a new one. The run itself is whole.`,
    };
  }
  return { dir, flags, barredMods, commandFor, serve, close: endpoint.close };
}

async function loadCast({ project }: Store, loadSetup: () => Promise<ProjectSetup>): Promise<Cast> {
  const hasOwn = ['roles', 'pipelines'].some((folder) => existsSync(join(project.home, folder)));
  if (!hasOwn) return JSON.parse(readFileSync(join(PACKAGE_ROOT, BUILT_IN_CAST), 'utf8'));
  const { roles, pipelines } = await loadSetup();
  return castOf(roles, pipelines);
}
