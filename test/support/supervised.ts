import { onTestFinished } from 'vitest';
import { TOOLS } from '../../src/agents/claude/tool-schemas.ts';
import { HaltKeeper } from '../../src/app/halt-keeper.ts';
import { statusOf } from '../../src/engine/status.ts';
import { stepOf, stepsAwaitingAgent } from '../../src/engine/steps.ts';
import { Follower } from '../../src/runtime/follower.ts';
import { decideGate } from '../../src/runtime/runs/gate-decisions.ts';
import { ProjectSetup } from '../../src/runtime/runs/project-setup.ts';
import { startRun } from '../../src/runtime/runs/start-run.ts';
import { routeHooks } from '../../src/runtime/session/hook-router.ts';
import { Session } from '../../src/runtime/session/session.ts';
import { runTool } from '../../src/runtime/session/tools.ts';
import { yamlFile } from './flows.ts';
import { scratchDir } from './scratch.ts';

const signal = new AbortController().signal;

const GOOD_FIELDS = {
  findings: { findings: [] },
  criteria: { criteria: [{ text: 'It works', result: 'met', evidence: 'seen' }] },
  decision: { decision: 'PROMOTE' },
};

/** The whole supervisor, in this process, with the test in Claude's place: it sends the hooks and calls the tools. */
export function supervise(project) {
  // A call that needs the model judge is refused, since there is no model.
  project.env.STEPLAMP_CLAUDE = 'false';
  const follower = new Follower(new ProjectSetup(project.store()), true);
  const halts = new HaltKeeper(follower, { freeze() {}, thaw() {}, async cancelTurn() {} });
  const pane = { marker: 'none', type: async () => false };
  const session = new Session({ follower, halts, pane, dir: scratchDir(), isAttended: false, forks: false });
  onTestFinished(() => follower.close());
  const route = routeHooks(session);
  let serial = 0;

  const claude = {
    session,
    get run() {
      return follower.driven.run;
    },
    status: (id) => statusOf(claude.run, stepOf(claude.run, id)),
    hook: (name, fields = {}) =>
      route(
        { hook_event_name: name, session_id: 's', transcript_path: '', cwd: project.root, ...fields },
        () => signal,
      ),
    /** Resolves to `allow`, `deny`, or nothing where steplamp has no opinion. */
    async tries(tool_name, tool_input, fields = {}) {
      const call = { tool_name, tool_input, tool_use_id: `call-${++serial}`, ...fields };
      const answer = await claude.hook('PreToolUse', call);
      session.calls.end(call.tool_use_id);
      return answer.hookSpecificOutput?.permissionDecision;
    },
    async start(pipeline, manifest) {
      const request = { task: 'Do it', pipeline, manifestPath: yamlFile(manifest) };
      await follower.bringForward('person', () => startRun(follower.setup, 'person', request));
      await session.driver.settle();
    },
    async decide(keyword = 'APPROVE', note = '') {
      const [{ id, hash }] = claude.run.gates;
      await decideGate(follower.driven, { gate: id, hash, keyword, note, via: 'cli' });
      await session.driver.settle();
    },
    /** Resolves to the id of the step's agent, which is started if there is none. */
    async agentOf(id) {
      while (!stepOf(claude.run, id).agent) {
        const agent_type = `steplamp-${stepOf(claude.run, id).worker}`;
        if (!stepsAwaitingAgent(claude.run).some((step) => step.id === id)) throw new Error(`${id} is not due`);
        await claude.hook('SubagentStart', { agent_id: `agent-${++serial}`, agent_type });
      }
      return stepOf(claude.run, id).agent.id;
    },
    /** Hands a step in, by default with a good report. */
    async reports(id, fields = {}) {
      const call = {
        agent_id: await claude.agentOf(id),
        tool_name: 'mcp__steplamp__report',
        tool_use_id: `call-${++serial}`,
      };
      const given = { status: 'CLEAN', summary: 'Done.', ...GOOD_FIELDS[stepOf(claude.run, id).report], ...fields };
      await claude.hook('PreToolUse', call);
      return runTool(session, 'report', TOOLS.report.inputSchema.parse(given), call.tool_use_id, signal);
    },
  };
  return claude;
}
