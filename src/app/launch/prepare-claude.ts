import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { AgentSpec, StartAgent } from '../../agents/agent.ts';
import { BUILT_IN_CAST, type Cast, castOf } from '../../agents/claude/cast.ts';
import { claudeAgents } from '../../agents/claude/claude-agent.ts';
import { openEndpoint } from '../../agents/claude/endpoint.ts';
import { claudeConfigDir, mergeJson } from '../../agents/claude/json-settings.ts';
import { findMods } from '../../agents/claude/mods.ts';
import type { RunProcess } from '../../agents/claude/process.ts';
import { readUserFlags, type UserFlags } from '../../agents/claude/user-flags.ts';
import { LEAD, type Run } from '../../engine/run.ts';
import { asksForForks } from '../../engine/team-request.ts';
import type { ProjectSetup } from '../../runtime/runs/project-setup.ts';
import { openLaunchDir } from '../../store/launches.ts';
import { PACKAGE_ROOT } from '../../store/package-root.ts';
import type { Store } from '../../store/store.ts';
import type { ClaudeRequest } from './request.ts';

// Claude starts before the rest of the supervisor has loaded, so this file imports nothing large.

export const SELF = [process.execPath, join(PACKAGE_ROOT, 'bin/steplamp.js')];

/** These tools are an eighth of each request and no run uses them, so `run` and `resume` start Claude without them. */
const WITHOUT_UNUSED_TOOLS = { permissions: { deny: ['Workflow', 'ListAgents'] } };

export interface PreparedClaude {
  /** A private folder that lasts as long as this process. */
  dir: string;
  flags: UserFlags;
  barredMods: string[];
  forks: boolean;
  /** The unfinished run that this launch picks up. */
  reopened?: Run;
  startAgent: StartAgent;
  /** The lead reopens the run's conversation if it has one. `notice` says why it cannot. */
  leadFor(run: Run | undefined): { spec: AgentSpec; notice?: string };
  close(): void;
}

/** Opens the hook server, and returns what is needed to start Claudes whose hooks call it. */
export async function prepareClaude(
  store: Store,
  request: ClaudeRequest,
  loadSetup: () => Promise<ProjectSetup>,
  runProcess: RunProcess,
  flags = readUserFlags(request.claudeArgs, request.cwd),
): Promise<PreparedClaude> {
  const { cwd } = request;
  const reopened = runToReopen(store, request);
  // It is settled before the lead starts, since the lead must list the tools that its forks need.
  const fork = request.fork || asksForForks(request.start?.task ?? reopened?.goal);
  const { project, env: given } = store;
  const dir = openLaunchDir(store.stateDir);
  const endpoint = await openEndpoint();
  const pluginDirs = [...flags.pluginDirs, ...(given.CLAUDE_CODE_PLUGIN_DIRS?.split(delimiter).filter(Boolean) ?? [])];
  const mods = [...new Set([project.root, cwd])].flatMap((root) =>
    findMods({ root, configDir: claudeConfigDir(given), pluginDirs }),
  );
  const allowedMods = mods.length > 0 ? (await loadSetup()).config.allow_mods : [];
  const barredMods = [...new Set(mods.map(({ id }) => id))].filter((id) => !allowedMods.includes(id));
  const cast = await loadCast(store, loadSetup);
  const settings = request.start || request.resume ? mergeJson(flags.settings, WITHOUT_UNUSED_TOOLS) : flags.settings;
  const setup = {
    dir,
    root: project.root,
    env: given,
    endpoint,
    self: SELF,
    flags: { ...flags, settings },
    ...cast,
    barredMods,
    fork,
  };

  function leadFor(run: Run | undefined): ReturnType<PreparedClaude['leadFor']> {
    const spec = { id: LEAD, label: LEAD, cwd };
    const last = run?.session;
    if (!last || flags.choosesConversation) return { spec };
    if (existsSync(last.transcript)) return { spec: { ...spec, resume: last } };
    return {
      spec,
      notice: `The run's conversation is gone (no ${last.transcript}), so a new conversation was started. The run keeps its progress.`,
    };
  }
  const startAgent = claudeAgents(setup, runProcess);
  return { dir, flags, barredMods, forks: fork, reopened, startAgent, leadFor, close: endpoint.close };
}

function runToReopen(store: Store, { start, resume }: ClaudeRequest): Run | undefined {
  const id = resume ? store.requireRun(resume.run) : store.state().foreground;
  if (start || id === undefined) return undefined;
  const run = store.readRun(id);
  return run.ended || (run.parked && !resume) || store.journalOf(id).isForeign ? undefined : run;
}

async function loadCast({ project }: Store, loadSetup: () => Promise<ProjectSetup>): Promise<Cast> {
  const hasOwn = existsSync(join(project.home, 'pipelines'));
  if (!hasOwn) return JSON.parse(readFileSync(join(PACKAGE_ROOT, BUILT_IN_CAST), 'utf8'));
  return castOf((await loadSetup()).pipelines);
}
