import { onTestFinished } from 'vitest';
import { answerHook } from '../../src/agents/claude/hooks.ts';
import { TOOLS } from '../../src/agents/claude/tool-schemas.ts';
import { statusOf } from '../../src/engine/status.ts';
import { stepOf } from '../../src/engine/steps.ts';
import { Checkout } from '../../src/runtime/checkout.ts';
import { HaltKeeper } from '../../src/runtime/halt-keeper.ts';
import { decideGate } from '../../src/runtime/runs/gate-decisions.ts';
import { ProjectSetup } from '../../src/runtime/runs/project-setup.ts';
import { startRun } from '../../src/runtime/runs/start-run.ts';
import { Supervisor } from '../../src/runtime/supervisor.ts';
import { yamlFile } from './flows.ts';
import { until } from './scratch.ts';

const { signal } = new AbortController();

const GOOD_FIELDS = {
  findings: { findings: [] },
  criteria: { criteria: [{ text: 'It works', result: 'met', evidence: 'seen' }] },
  decision: { decision: 'PROMOTE' },
};

/** The whole supervisor, in this process, with the test in each Claude's place: it sends the hooks and calls the tools. */
export function supervise(project, { isAttended = false } = {}) {
  // A call that needs the model judge is refused, since there is no model.
  project.env.STEPLAMP_CLAUDE = 'false';
  const checkout = new Checkout(new ProjectSetup(project.store()), true);
  const halts = new HaltKeeper(checkout, { freeze() {}, thaw() {}, async cancelTurn() {} });
  const agents = [];
  const startAgent = (spec, listener) => {
    agents.push(playedAgent(spec, listener, project.root));
    return agents.at(-1);
  };
  const supervisor = new Supervisor({ checkout, halts, startAgent, marker: 'none', isAttended, forks: false });
  supervisor.startLead((listener) => startAgent({ id: 'lead' }, listener));
  onTestFinished(async () => {
    await supervisor.close();
    checkout.close();
  });
  const [lead] = agents;

  const claude = {
    supervisor,
    checkout,
    lead,
    /** Every agent that has been started, the lead first. */
    agents,
    get run() {
      return checkout.driven.run;
    },
    status: (id) => statusOf(claude.run, stepOf(claude.run, id)),
    hook: lead.hook,
    tries: lead.tries,
    /** Resolves once steplamp has nothing of its own left to do. */
    async settle() {
      const { driver } = supervisor.runtime;
      do await driver.settle();
      while (
        await checkout.changes.waitFor(
          () => !driver.isMeasuring,
          () => signal,
        )
      );
    },
    async start(pipeline, manifest) {
      if (isAttended) await lead.hook('SessionStart');
      const request = { task: 'Do it', pipeline, manifestPath: manifest && yamlFile(manifest) };
      await checkout.bringForward('person', () => startRun(checkout.setup, 'person', request));
      supervisor.go('START the run.');
      await claude.settle();
    },
    async decide(keyword = 'APPROVE', note = '') {
      const [{ id, hash }] = claude.run.gates;
      await decideGate(checkout.driven, { gate: id, hash, keyword, note, via: 'cli' });
      await claude.settle();
    },
    /** Resolves to the agent that has the step, once it has been given all that was sent to it. */
    async agentOf(id) {
      const isLeads = stepOf(claude.run, id).worker === 'lead';
      const find = () => {
        supervisor.update();
        const worker = isLeads ? supervisor.lead : supervisor.workers.find(({ role }) => role?.step === id);
        return (isLeads || worker?.isBusy || !worker?.turn.awaitsMove) && worker?.agent;
      };
      const agent = await until(find, () => `a worker for ${id}`, 20_000);
      await agent.hears();
      return agent;
    },
    /** Hands a step in, by default with a good report. Resolves to the tool's result. */
    async reports(id, fields = {}) {
      const agent = await claude.agentOf(id);
      const given = { status: 'CLEAN', summary: 'Done.', ...GOOD_FIELDS[stepOf(claude.run, id).report], ...fields };
      const result = await agent.calls('report', given);
      await claude.settle();
      return result;
    },
  };
  return claude;
}

let serial = 0;

function playedAgent(spec, listener, cwd) {
  const emit = (event) => listener(event, () => signal);
  const agent = {
    spec,
    emit,
    /** The prompts that steplamp has sent, and that have not been taken in yet. */
    inbox: spec.role ? [spec.role.opening] : [],
    /** All that hooks have added to its conversation. */
    heard: '',
    isEnded: false,
    crashes: () => emit({ type: 'exited', code: 1, lastLines: ['Segmentation fault'], wasEnded: false }),
    send: async (text) => agent.inbox.push(text) > 0,
    mark: (mark) => Object.assign(agent, { marked: mark }),
    untilUnwatched: async () => {},
    async end() {
      agent.isEnded = true;
      await emit({ type: 'exited', code: 0, lastLines: [], wasEnded: true });
    },
    close: () => agent.end(),
    async hook(name, fields = {}) {
      const event = { hook_event_name: name, session_id: 's', transcript_path: '', cwd, ...fields };
      const answers = await answerHook(event, listener, () => signal);
      agent.heard += answers.map((answer) => answer.hookSpecificOutput?.additionalContext ?? '').join('');
      return answers[0];
    },
    /** Takes in the prompts that wait. */
    async hears() {
      for (const prompt of agent.inbox.splice(0)) await agent.hook('UserPromptSubmit', { prompt });
      return agent.heard;
    },
    /** The person types a prompt into its pane. */
    async isTold(text) {
      await emit({ type: 'typed', text, startedAt: Date.now() });
      return agent.hook('UserPromptSubmit', { prompt: text });
    },
    /** Resolves to `allow`, `deny`, or nothing where steplamp has no opinion. */
    async tries(tool_name, tool_input, fields = {}) {
      const call = { tool_name, tool_input, tool_use_id: `call-${++serial}`, ...fields };
      const { permissionDecision, permissionDecisionReason } =
        (await agent.hook('PreToolUse', call)).hookSpecificOutput ?? {};
      agent.refusal = permissionDecisionReason;
      if (permissionDecision !== 'deny') await agent.hook('PostToolUse', call);
      return permissionDecision;
    },
    /** Calls one of steplamp's tools, as a batch of its own. */
    async calls(name, input = {}) {
      const callId = `call-${++serial}`;
      await agent.hook('PreToolUse', { tool_name: `mcp__steplamp__${name}`, tool_use_id: callId });
      try {
        return (await emit({ type: 'tool', name, input: TOOLS[name].inputSchema.parse(input), callId })).context[0];
      } finally {
        agent.afterBatch = await agent.hook('PostToolBatch');
      }
    },
  };
  return agent;
}
