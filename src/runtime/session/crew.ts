import { agentType, effortFor, ROLE_START_PROMPT, roleOfAgentType } from '../../agents/claude/agents.ts';
import {
  block,
  deny,
  type HookAnswer,
  type HookEvent,
  NO_OPINION,
  permit,
  tell,
} from '../../agents/claude/hook-events.ts';
import { toolName } from '../../agents/claude/tool-names.ts';
import type { Finding } from '../../engine/evidence.ts';
import type { Step } from '../../engine/run.ts';
import { readStatusLine } from '../../engine/status-line.ts';
import { holdingGate, isRoleStep, stepsAwaitingAgent, writes } from '../../engine/steps.ts';
import { clip } from '../../engine/text.ts';
import { stepOfAgent } from '../../engine/work.ts';
import { stepOfLead } from '../guard/write-limits.ts';
import { briefing, openingBrief } from '../runs/briefing.ts';
import { handIn } from '../runs/hand-in.ts';
import { interrupt } from '../runs/interrupts.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { Session } from './session.ts';

const MOST_REMINDERS = 2;
const MOST_BAD_REPORTS = 6;
const FORK = 'fork';
const STATUS_REPLY =
  'Reply with your review. Its last line must be "STATUS: CLEAN", "STATUS: DONE_WITH_CONCERNS — what", or "STATUS: ERRORS_REMAINING — what must be fixed".';

/** Lets the lead start only the roles that are due, binds each agent to its step, and sees that each reports. */
export class Crew {
  /** Agent calls that were let through and whose agents have not started yet. */
  private starting: { toolUseId: string; type: string; worker: string; binding: string }[] = [];
  /** Every agent that was started for a step, with the reminders that it has had. */
  private readonly enlisted = new Map<string, number>();
  private readonly badReports = new Map<string, number>();

  constructor(private readonly session: Session) {}

  /** A pack's reviewer is one of the user's own agents, and may lack our tools. */
  isOutsider({ worker }: Step): boolean {
    return !this.session.setup.roles.has(worker);
  }

  /** The agent that the lead must start for a step, unless one is on its way. */
  typeOf = (step: Step): string | undefined => {
    const run = this.session.follower.live?.run;
    const place = run
      ? stepsAwaitingAgent(run)
          .filter(({ worker }) => worker === step.worker)
          .indexOf(step)
      : 0;
    if (place < this.starting.filter(({ worker }) => worker === step.worker).length) return undefined;
    return this.isOutsider(step) ? step.worker : agentType(step.worker);
  };

  get isAtWork(): boolean {
    return this.starting.length > 0 || (this.session.follower.live?.run.steps.some(({ agent }) => agent) ?? false);
  }

  isEnlisted(agent: string | undefined): boolean {
    return agent !== undefined && this.enlisted.has(agent);
  }

  admit(event: HookEvent, handle: RunHandle | undefined): HookAnswer {
    const type = String(event.tool_input?.subagent_type ?? '');
    if (!handle)
      return roleOfAgentType(type) === undefined
        ? NO_OPINION
        : deny(event, 'That role works only in a run, and none is under way.');
    if (this.isEnlisted(event.agent_id)) return deny(event, 'A role starts no agents. Do the step yourself.');
    const { run } = handle;
    const step =
      event.agent_id === undefined ? stepsAwaitingAgent(run).find((each) => this.typeOf(each) === type) : undefined;
    if (!step) {
      const isOwnHelper = roleOfAgentType(type) === undefined && (stepOfLead(run) || run.gates.length > 0);
      if (isOwnHelper && !event.tool_input?.isolation) return NO_OPINION;
      return deny(
        event,
        `That agent is not due${isOwnHelper ? ' outside this tree' : ' now'}.\n${this.session.nextMove()}`,
      );
    }
    const effort = effortFor(this.session.setup.roles.get(step.worker), step, run.manifest?.value?.risk);
    const binding = JSON.stringify([step.model, effort]);
    // Which of two such agents starts first is a race, and each must get the model that its step asks for.
    if (this.starting.some((other) => other.worker === step.worker && other.binding !== binding))
      return deny(event, 'Start this one in your next message.');
    const forks = this.session.forks && writes(step);
    const ownType = this.isOutsider(step) ? type : agentType(step.worker, step.model);
    const started = forks ? FORK : ownType;
    this.starting.push({ toolUseId: event.tool_use_id ?? '', type: started, worker: step.worker, binding });
    this.session.turn.byPerson = false;
    return permit(event, {
      subagent_type: started,
      description: clip(step.title, 60),
      prompt: this.isOutsider(step) ? 'Review the change that steplamp describes to you.' : ROLE_START_PROMPT,
      ...(!forks && { effort }),
      ...(!this.session.isAttended && !this.session.forks && { run_in_background: false }),
    });
  }

  /** An Agent call is over without its agent having started, or the lead's turn is. */
  forgetStarts(toolUseId?: string): void {
    this.starting = this.starting.filter((each) => toolUseId !== undefined && each.toolUseId !== toolUseId);
  }

  async onStart(event: HookEvent): Promise<HookAnswer> {
    const { agent_id: agent = '', agent_type: type = '' } = event;
    const expected = this.starting.find((each) => each.type === type);
    this.starting = this.starting.filter((each) => each !== expected);
    const worker = expected?.worker ?? roleOfAgentType(type);
    if (worker === undefined) return NO_OPINION;
    this.enlisted.set(agent, 0);
    const handle = this.session.follower.live;
    if (!handle || !stepsAwaitingAgent(handle.run).some((step) => step.worker === worker))
      return tell(event, 'No step needs you. End now.');
    const step = stepOfAgent(handle.issue('steplamp', { type: 'bind-agent', worker, agent }), agent);
    const { store } = this.session;
    if (step?.formerAgent && store.state().paused.includes(step.formerAgent))
      interrupt(store, handle, 'steplamp', { action: 'pause', reason: 'this step was paused, and still is', agent });
    return step ? tell(event, openingBrief(handle, step, await this.briefOf(handle, step))) : NO_OPINION;
  }

  briefOf(handle: RunHandle, step: Step): Promise<string> {
    if (this.isOutsider(step)) return briefing(handle, step, { handBack: STATUS_REPLY });
    // A fork was not started with its role's prompt.
    const isFork = this.session.forks && writes(step);
    return briefing(handle, step, { role: isFork ? this.session.setup.roles.get(step.worker) : undefined });
  }

  /** Why an agent may not end yet, unless it has been told often enough. */
  reminderFor(agent: string | undefined): string | undefined {
    const run = this.session.follower.live?.run;
    const step = run && agent !== undefined ? stepOfAgent(run, agent) : undefined;
    const reminders = this.enlisted.get(agent ?? '') ?? 0;
    if (!run || !step || step.phase !== 'working' || holdingGate(run, step) || reminders >= MOST_REMINDERS)
      return undefined;
    this.enlisted.set(agent ?? '', reminders + 1);
    if (this.isOutsider(step)) return STATUS_REPLY;
    return `${step.title} is still open. Finish it and call ${toolName('report')}; if you cannot, report BLOCKED. ${toolName('brief')} has what is missing.`;
  }

  /** An agent that cannot get a report accepted loses its step, which spends a round. Returns whether it has. */
  countBadReport(agent: string): boolean {
    const count = (this.badReports.get(agent) ?? 0) + 1;
    this.badReports.set(agent, count);
    if (count >= MOST_BAD_REPORTS) this.release((id) => id === agent, { lost: false });
    return count >= MOST_BAD_REPORTS;
  }

  /** An outsider's reply is its report. */
  async takeReply(agent: string | undefined, reply: string): Promise<void> {
    const handle = this.session.follower.live;
    const step = handle && agent !== undefined ? stepOfAgent(handle.run, agent) : undefined;
    const line = readStatusLine(reply);
    if (
      !handle ||
      !step ||
      !line ||
      step.phase !== 'working' ||
      !this.isOutsider(step) ||
      holdingGate(handle.run, step)
    )
      return;
    const summary = line.detail || line.status;
    const findings: Finding[] =
      line.status === 'ERRORS_REMAINING' ? [{ severity: 'critical', title: summary, evidence: clip(reply, 4000) }] : [];
    await handIn(handle, step, { actor: 'role', agent }, { status: line.status, summary, body: reply, findings });
  }

  async onStop(event: HookEvent): Promise<HookAnswer> {
    const { agent_id: agent = '' } = event;
    if (!this.isEnlisted(agent)) return NO_OPINION;
    await this.takeReply(agent, event.last_assistant_message ?? '');
    const reminder = this.reminderFor(agent);
    if (reminder) return block(reminder);
    this.release((id) => id === agent, { lost: false });
    return NO_OPINION;
  }

  release(isGone: (agent: string) => boolean, { lost }: { lost: boolean }): void {
    const handle = this.session.follower.driven;
    for (const { agent } of handle?.run.steps.filter(isRoleStep) ?? []) {
      if (!agent || !isGone(agent.id)) continue;
      handle?.issue('steplamp', { type: 'release-agent', agent: agent.id, lost });
      this.session.calls.endAllOf(agent.id);
    }
  }
}
