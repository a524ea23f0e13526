import type { Agent, AgentListener } from '../../agents/agent.ts';
import { inPanes } from '../../agents/claude/in-pane.ts';
import type { UserFlags } from '../../agents/claude/user-flags.ts';
import { maskInHurry } from '../../judge/known-secrets.ts';
import type { ProjectSetup } from '../../runtime/runs/project-setup.ts';
import { requirePerson } from '../../runtime/runs/who-is-asking.ts';
import { claimant } from '../../store/claim.ts';
import { namesIn } from '../../store/files.ts';
import { Store } from '../../store/store.ts';
import type { Host, HostEvents } from '../../terminal/host.ts';
import { type PreparedClaude, prepareClaude } from './prepare-claude.ts';
import type { AppRequest, ClaudeRequest } from './request.ts';

export interface HeadStart {
  host: Host;
  loadSetup(): Promise<ProjectSetup>;
  claude?: PreparedClaude & {
    /**
     * Attaches a listener to the lead. Absent if another steplamp drives the run: no lead starts until the person
     * chooses.
     */
    adoptLead?(listener: AgentListener): Agent;
    notice?: string;
  };
}

/** Starts the pane's program before most of steplamp has loaded, so that the two start up in parallel. */
export async function takeHeadStart(given: Host, request: AppRequest): Promise<HeadStart> {
  const host = keepingEarlyEvents(given);
  maskInHurry();
  const store = new Store(request.cwd);
  // Keys on this screen count as a person's decisions, so Claude must not be able to open it.
  requirePerson(store);
  const loadSetup = setupLoader(store);
  if (namesIn(store.project.home).some((name) => /^config\./i.test(name))) {
    const { keys, sidebar_width } = (await loadSetup()).config;
    host.configure({ keys, sidebarWidth: sidebar_width });
  }
  if (request.kind === 'wrap') {
    if (store.state().halt) host.freeze();
    const [file = '', ...args] = request.program;
    host.start({ file, args, cwd: request.cwd, env: store.env as Record<string, string> });
  }
  if (request.kind !== 'claude') return { host, loadSetup };
  return { host, loadSetup, claude: await startLead(given, store, request, loadSetup) };
}

function setupLoader(store: Store): HeadStart['loadSetup'] {
  let setup: Promise<ProjectSetup> | undefined;
  return () => {
    setup ??= import('../../runtime/runs/project-setup.ts').then(({ ProjectSetup }) => new ProjectSetup(store));
    return setup;
  };
}

/** Starts the lead of one checkout, unless another steplamp drives its run. */
export async function startLead(
  host: Host,
  store: Store,
  request: ClaudeRequest,
  loadSetup: HeadStart['loadSetup'],
  flags?: UserFlags,
): Promise<NonNullable<HeadStart['claude']>> {
  const claude = await prepareClaude(store, request, loadSetup, inPanes(host, store.project.root), flags);
  const run = claude.reopened;
  if (run && claimant(store.driverClaim(run.id)) !== undefined) return claude;
  const { spec, notice } = claude.leadFor(run);
  if (store.state().halt) host.freeze();
  // The lead's events wait here until the supervisor has loaded.
  let adopt: (listener: AgentListener) => void = () => {};
  const adopted = new Promise<AgentListener>((resolve) => {
    adopt = resolve;
  });
  const lead = claude.startAgent(spec, async (event, signal) => (await adopted)(event, signal));
  const adoptLead = (listener: AgentListener): Agent => {
    adopt(listener);
    return lead;
  };
  return { ...claude, adoptLead, notice };
}

/**
 * Wraps the host so that a halt, activity or exit event that comes before its first listener is delivered to it later.
 */
function keepingEarlyEvents(host: Host): Host {
  const early = new Map<keyof HostEvents, unknown[] | undefined>();
  for (const name of ['halt', 'activity', 'exit'] as const) {
    early.set(name, undefined);
    host.on(name, (...args: unknown[]) => void (early.has(name) && early.set(name, args)));
  }
  const on: Host['on'] = (name, listener) => {
    const missed = early.get(name);
    early.delete(name);
    host.on(name, listener);
    if (missed) setImmediate(() => listener(...(missed as Parameters<typeof listener>)));
  };
  return Object.create(host, { on: { value: on } });
}
