import { existsSync, mkdirSync, mkdtempSync, rmSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { PRIVATE_DIR } from '../../store/files.ts';
import { type AgentEvent, type AgentListener, type AgentSpec, NEVER, type StartAgent, type Usage } from '../agent.ts';
import type { Endpoint, Routes } from './endpoint.ts';
import { withFenceTickets } from './fence-tickets.ts';
import { type HookAnswer, type HookEvent, PROMPT_HOOKS } from './hook-events.ts';
import { answerHook } from './hooks.ts';
import { readSettings } from './json-settings.ts';
import { claudeProgram, type Launch, prepareLaunch, USAGE_FILE } from './launch.ts';
import { Meter } from './meter.ts';
import type { RunProcess } from './process.ts';
import type { Inherited } from './role-flags.ts';

// The lead starts before the rest of steplamp has loaded, so this file imports nothing large.

export type ClaudeSetup = Omit<Launch, 'endpoint' | 'spec' | 'inherited'> & { endpoint: Endpoint };

interface StatusLineInput {
  context_window?: { used_percentage?: number | null };
  cost?: { total_cost_usd?: number };
  prompt_cache?: { requests?: number };
}

const TOOLS_WAIT_MS = 15_000;

/** Starts the Claudes of one checkout. Each has its own folder and token, which is how its hooks are told apart. */
export function claudeAgents(setup: ClaudeSetup, runProcess: RunProcess): StartAgent {
  const inherited: Inherited = {};
  let leadsFolder: string | undefined;
  return (spec, listener) => {
    if (!spec.role) leadsFolder = spec.cwd;
    // The person's flags may hold relative paths, and Claude finds settings and conversations by its folder.
    const cwd = leadsFolder ?? spec.cwd;
    mkdirSync(setup.dir, { recursive: true, mode: PRIVATE_DIR });
    const dir = mkdtempSync(join(setup.dir, 'agent-'));
    const emit = (event: AgentEvent): void => void listener(event, NEVER).catch(() => {});
    if (!spec.role) inherited.conversation = spec.resume;
    const meter = new Meter(emit);
    const logEndpoint = setup.endpoint.open({ logs: (body) => meter.readLog(body) });
    const metered: AgentListener = async (event, signal) => {
      await meter.holdUntilCharged(event);
      return listener(event, signal);
    };
    const endpoint = setup.endpoint.open(
      routesFor(spec, setup.fork, withFenceTickets(dir, metered), noteChoices(inherited, spec)),
    );
    const lead = inherited.conversation;
    const conversation = lead && existsSync(lead.transcript) ? lead : undefined;
    const { args, env } = prepareLaunch({
      ...setup,
      dir,
      endpoint,
      logEndpoint,
      spec,
      inherited: { ...inherited, conversation },
    });
    const onUsage = (usage: Usage): void => {
      meter.readTotals({ ...usage.totals, usd: usage.costUsd });
      emit({ type: 'usage', usage });
    };
    const watcher = watch(dir, { persistent: false }, (_, name) => {
      const usage = name === USAGE_FILE && readUsage(join(dir, name));
      if (usage) onUsage(usage);
    }).on('error', () => {});
    const agent = runProcess({ file: claudeProgram(setup.env), args, cwd, env }, spec, (event) => {
      if (event.type === 'exited') {
        watcher.close();
        endpoint.close();
        logEndpoint.close();
        rmSync(dir, { recursive: true, force: true });
      }
      if (event.type === 'usage') onUsage(event.usage);
      else emit(event);
    });
    return { ...agent, untilCharged: () => meter.untilTotalled(agent.untilCharged) };
  };
}

/** Later workers get a model that the lead was switched to, and the permission mode last chosen in any pane. */
function noteChoices(inherited: Inherited, { role }: AgentSpec): (hook: HookEvent) => void {
  let ownMode: string | undefined;
  let firstModel: string | undefined;
  return ({ directory, agent_id, permission_mode: mode, model, session_id: id, transcript_path: transcript }) => {
    if (directory) inherited.addedDirs = [...(inherited.addedDirs ?? []), directory];
    if (agent_id !== undefined) return;
    if (mode && mode !== ownMode && (ownMode || !role)) inherited.mode = mode;
    ownMode = mode ?? ownMode;
    if (role) return;
    inherited.conversation = { id, transcript };
    firstModel ??= model;
    // The model is passed on only after the lead has switched it. The settings may hold more than its id, such as a
    // larger context.
    if (model && (model !== firstModel || inherited.model)) inherited.model = model;
  };
}

function routesFor(spec: AgentSpec, fork: boolean, listener: AgentListener, note: (hook: HookEvent) => void): Routes {
  let onListed = (): void => {};
  const listed = new Promise<void>((resolve) => {
    onListed = resolve;
  });
  const report = (areLoaded: boolean): Promise<unknown> => listener({ type: 'tools-checked', areLoaded }, NEVER);
  listed.then(() => report(true)).catch(() => {});
  let toolsChecked: Promise<unknown> | undefined;
  let tools: Promise<Routes['mcp']> | undefined;
  const prompts = new Map<string, { answers: Promise<HookAnswer[]>; left: number }>();

  /** Claude does not wait for our tools by itself, so its first request could go without them. */
  async function answerPrompt(hook: HookEvent, signal: () => AbortSignal): Promise<HookAnswer[]> {
    const isLate = (): Promise<boolean> => setTimeout(TOOLS_WAIT_MS, true, { ref: false });
    toolsChecked ??= Promise.race([listed, isLate()]).then((late) => late && report(false));
    await toolsChecked;
    return answerHook(hook, listener, signal);
  }

  return {
    async hook(hook, part, signal) {
      note(hook);
      if (hook.hook_event_name !== 'UserPromptSubmit') return (await answerHook(hook, listener, signal))[0] ?? {};
      const key = `${hook.prompt_id} ${hook.prompt}`;
      const shared = prompts.get(key) ?? { answers: answerPrompt(hook, signal), left: PROMPT_HOOKS };
      if (--shared.left > 0) prompts.set(key, shared);
      else prompts.delete(key);
      return (await shared.answers)[part] ?? {};
    },
    async mcp(request) {
      tools ??= import('./mcp.ts').then(({ serveTools }) => serveTools(spec.role, fork, listener, onListed));
      return (await tools)(request);
    },
  };
}

/** Context use and cost, as Claude Code gives them to its status line. The file is empty while it is being written. */
function readUsage(path: string): Usage | undefined {
  const { context_window, cost, prompt_cache }: StatusLineInput = readSettings(path);
  return (
    cost && {
      contextPercent: context_window?.used_percentage ?? undefined,
      costUsd: cost.total_cost_usd ?? 0,
      totals: { requests: prompt_cache?.requests ?? 0 },
    }
  );
}
