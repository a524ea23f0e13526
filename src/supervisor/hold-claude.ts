import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { agentDefinitions } from '../claude/agents.ts';
import { type Endpoint, openEndpoint } from '../claude/endpoint.ts';
import { claudeConfigDir } from '../claude/json-settings.ts';
import { prepareLaunch } from '../claude/launch.ts';
import { findMods } from '../claude/mods.ts';
import type { UserFlags } from '../claude/user-flags.ts';
import { claudeProgram } from '../claude/version.ts';
import { PACKAGE_ROOT } from '../store/package-root.ts';
import type { Program } from '../terminal/host.ts';
import { routeHooks } from './hook-router.ts';
import type { Session } from './session.ts';

export const SELF = [process.execPath, join(PACKAGE_ROOT, 'bin/steplamp.js')];

export interface HeldClaude {
  endpoint: Endpoint;
  program: Program;
  barredMods: string[];
}

/** Opens the hook server, and gives the `claude` command that is tied to it. */
export async function holdClaude(session: Session, flags: UserFlags, cwd: string): Promise<HeldClaude> {
  const { store, setup, dir, forks } = session;
  const { root } = store.project;
  let tools: Promise<(request: Request) => Promise<Response>> | undefined;
  const endpoint = await openEndpoint({
    hook: routeHooks(session),
    mcp: async (request) => {
      tools ??= serveOurTools(session);
      return (await tools)(request);
    },
  });
  const mods = findMods({ root, configDir: claudeConfigDir(store.env), pluginDirs: flags.pluginDirs });
  const barredMods = mods.map(({ id }) => id).filter((id) => !setup.allowedMods.includes(id));
  const pipelines = [...setup.pipelines.values()];
  const agents = agentDefinitions(
    setup.roles.values(),
    pipelines.flatMap(({ steps, taskSteps }) => [...steps, ...taskSteps]),
  );
  const { args, env } = prepareLaunch({
    dir,
    root,
    env: session.childEnv,
    endpoint,
    self: SELF,
    flags,
    agents,
    pipelines,
    barredMods,
    fork: forks,
  });
  return { endpoint, barredMods, program: { file: claudeProgram(store.env), args, cwd, env } };
}

/** The arguments that reopen the run's conversation, or why it cannot be. */
export function resumeArguments({ follower }: Session, flags: UserFlags): { args: string[]; notice?: string } {
  const last = follower.live?.run.session;
  if (!last || flags.choosesConversation) return { args: [] };
  if (existsSync(last.transcript)) return { args: [`--resume=${last.id}`] };
  return {
    args: [],
    notice: `The run's conversation is gone (no ${last.transcript}), so this is a new one. The run itself is whole.`,
  };
}

// Loaded late, since Claude's first prompt need not wait for it.
async function serveOurTools(session: Session): Promise<(request: Request) => Promise<Response>> {
  const [{ serveTools }, { runTool }] = await Promise.all([import('../claude/mcp.ts'), import('./tools.ts')]);
  return serveTools((...call) => runTool(session, ...call));
}
