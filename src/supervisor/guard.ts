import { BOUND_TOOLS } from '../claude/agents.ts';
import { deny, type HookAnswer, type HookEvent, NO_OPINION, permit } from '../claude/hook-events.ts';
import { toolName } from '../claude/tool-names.ts';
import { formatCommand } from '../engine/argv.ts';
import type { Verdict } from '../engine/evidence.ts';
import { LEAD, type Run, type Step } from '../engine/run.ts';
import { stepOfAgent } from '../engine/work.ts';
import { judgeCall } from '../judge/judge.ts';
import type { JudgeContext, Ruling, ToolCall } from '../judge/ruling.ts';
import type { OpenCall } from './open-calls.ts';
import { reviewCall } from './review-call.ts';
import { noticeEdits } from './run-files.ts';
import type { RunHandle } from './run-handle.ts';
import type { Session } from './session.ts';
import { type Limit, limitFor, nothing, stepOfLead } from './write-limits.ts';

type Signal = () => AbortSignal;

const OUR_TOOLS = toolName('');
const FILE_TOOLS = ['Write', 'Edit', 'NotebookEdit'];
const WHILE_HALTED = ['brief', 'note', 'halt'].map(toolName);
const SCHEDULED =
  'Scheduled prompts are off during a run, since they could pass for the person. Do the work now, or leave a note.';

const NOT_DURING_A_RUN: ReadonlyMap<string, string> = new Map([
  ['CronCreate', SCHEDULED],
  ['ScheduleWakeup', SCHEDULED],
  ['AskUserQuestion', `During a run, ask with ${toolName('ask')}, so that the question and its answer are kept.`],
  ['Workflow', 'During a run, steplamp says which agents start.'],
  ['SendMessage', `steplamp briefs each agent. To stop one or hear from it, use ${toolName('interrupt')}.`],
  ['EnterWorktree', 'The run is about this tree. Work here.'],
]);

/** The answer to a call that is about to run. */
export async function guardCall(session: Session, event: HookEvent, signal: Signal): Promise<HookAnswer> {
  const { calls, halts } = session;
  const open: OpenCall = { caller: event.agent_id ?? LEAD, input: event.tool_input ?? {}, wasDenied: true };
  calls.open(event.tool_use_id ?? '', open);
  try {
    await session.untilNotFrozen(signal);
    const refusal = refusalOf(session, event);
    const answer = refusal ? deny(event, refusal) : await answerFor(session, event, open, signal);
    if (halts.current) await session.untilNotFrozen(signal);
    open.wasDenied = isDenial(answer);
    return answer;
  } catch (error) {
    calls.end(event.tool_use_id);
    throw error;
  }
}

export function toolCallOf({ tool_name = '', tool_input = {}, cwd }: HookEvent): ToolCall {
  return { tool: tool_name, input: tool_input, cwd };
}

/** The step that the caller works on, and what the judge must know to hold it to that. */
export function standingOf(
  session: Session,
  agent: string | undefined,
): { handle?: RunHandle; step?: Step; context: JudgeContext } {
  const handle = session.follower.live;
  const isRole = session.crew.isEnlisted(agent);
  const step = handle && (isRole ? stepOfAgent(handle.run, agent ?? '') : stepOfLead(handle.run));
  const limit = limitNow(session, handle?.run, step, isRole);
  return {
    handle,
    step,
    context: { ...session.setup.judgeContext, scope: handle?.scope, branch: handle?.run.branch, limit },
  };
}

function limitNow(session: Session, run: Run | undefined, step: Step | undefined, isRole: boolean): Limit | undefined {
  if (session.halts.current)
    return nothing('The project is halted, so you may only read until the person releases it.');
  if (isRole && !step) return nothing('Your step is over. End now.');
  if (run) return limitFor(run, step);
  return session.turn.standsDown
    ? nothing('The person set the run aside. Write nothing until they ask you to; end your turn.')
    : undefined;
}

/** Refusals that need no judge. */
function refusalOf(session: Session, { tool_name: tool = '', agent_id: agent }: HookEvent): string | undefined {
  const interruption = agent === undefined ? undefined : session.outbox.takeFor(agent);
  if (interruption) return interruption;
  const startsWork =
    tool === 'Agent' || NOT_DURING_A_RUN.has(tool) || (tool.startsWith(OUR_TOOLS) && !WHILE_HALTED.includes(tool));
  if (session.halts.current && startsWork)
    return 'The project is halted, so you may only read until the person releases it.';
  const handle = session.follower.live;
  if (!handle) return undefined;
  const offLimits = NOT_DURING_A_RUN.get(tool);
  if (offLimits && !(tool === 'AskUserQuestion' && handle.livePluginFolders().length > 0)) return offLimits;
  const needed = BOUND_TOOLS.get(tool);
  const step = needed && agent !== undefined ? stepOfAgent(handle.run, agent) : undefined;
  const tools = step && (step.tools ?? session.setup.roles.get(step.worker)?.tools);
  return needed && tools && !tools.includes(needed)
    ? `Your role does not have ${tool}. Put what you need in your report.`
    : undefined;
}

async function answerFor(session: Session, event: HookEvent, open: OpenCall, signal: Signal): Promise<HookAnswer> {
  const { crew, follower } = session;
  const tool = event.tool_name ?? '';
  if (tool.startsWith(OUR_TOOLS)) return permit(event);
  if (tool === 'Agent') {
    await session.untilNotPaused(open.caller, signal);
    return crew.admit(event, follower.live);
  }
  if (tool === 'SubagentHandback') {
    await crew.takeReply(event.agent_id, String(event.tool_input?.message ?? ''));
    const reminder = crew.reminderFor(event.agent_id);
    return reminder ? deny(event, reminder) : NO_OPINION;
  }
  return judged(session, event, open, signal);
}

async function judged(session: Session, event: HookEvent, open: OpenCall, signal: Signal): Promise<HookAnswer> {
  const call = toolCallOf(event);
  let { handle, step, context } = standingOf(session, event.agent_id);
  let ruling = judgeCall(call, context);
  const acts = ruling.mayWrite || ruling.class !== 'read_only';
  // While the call waited, or since the last look at the manifest, the ground may have moved.
  const judgeAgain = (): void => {
    if (handle) noticeEdits(handle);
    const now = standingOf(session, event.agent_id);
    if (now.context.limit?.why !== context.limit?.why || now.context.scope !== context.scope)
      ruling = judgeCall(call, now.context);
    ({ handle, step, context } = now);
  };
  if (acts) {
    await session.untilNotPaused(open.caller, signal);
    judgeAgain();
  }
  session.calls.noteAction(open.caller, `${call.tool} ${ruling.action}`);

  let verdict =
    byRules(call, ruling) ??
    heldBack(session, handle?.run, call, ruling) ??
    (await reviewCall(session, call, ruling, signal()));
  if (verdict.verdict === 'allow') verdict = heldBack(session, handle?.run, call, ruling) ?? verdict;
  if (verdict.verdict === 'allow' && handle && ruling.mayWrite) {
    const isShell = !FILE_TOOLS.includes(call.tool);
    if (isShell && typeof call.input.command === 'string') await session.calls.takeShell(open, signal);
    if (session.writes.hasUnseenEdit(ruling.writes)) await session.writes.look();
    await session.untilNotPaused(open.caller, signal);
    judgeAgain();
    if (ruling.verdict === 'block') verdict = byRules(call, ruling) ?? verdict;
    else {
      const mayWrite = context.limit?.mayWrite ?? ((): boolean => true);
      open.writing = {
        step: step?.id ?? '',
        knownWrites: ruling.writes,
        isShell,
        mayWrite,
        startedAt: Date.now(),
        isOver: false,
      };
      session.writes.begin(open.writing);
    }
  }
  session.verdicts.record(handle, verdict);
  open.judged = { ruling, context };
  if (verdict.verdict !== 'allow') return deny(event, verdict.reason);
  return verdict.by === 'person' || ruling.withinScope || isApprovedCommand(handle, call) ? permit(event) : NO_OPINION;
}

function byRules({ tool }: ToolCall, { verdict, action, reason, class: kind }: Ruling): Verdict | undefined {
  return verdict === 'review' || verdict === 'escalate'
    ? undefined
    : { tool, action, class: kind, verdict, reason, by: 'rules' };
}

/** Nothing leaves the machine during a halt, or ahead of the step whose job that is. */
function heldBack(session: Session, run: Run | undefined, { tool }: ToolCall, ruling: Ruling): Verdict | undefined {
  if (ruling.class === 'read_only') return undefined;
  const isOutward = ruling.class !== 'reversible_write';
  const publishing = isOutward ? run?.steps.find(({ publishes, phase }) => publishes && phase === 'queued') : undefined;
  const reason = session.halts.current
    ? 'The project is halted, so you may only read until the person releases it.'
    : publishing &&
      `${ruling.reason} Nothing like that runs before "${publishing.title}". Say in your report that it is needed.`;
  return reason
    ? { tool, action: ruling.action, class: ruling.class, verdict: 'block', reason, by: 'rules' }
    : undefined;
}

function isApprovedCommand(handle: RunHandle | undefined, { tool, input, cwd }: ToolCall): boolean {
  if (!handle || tool !== 'Bash' || cwd !== handle.store.project.root || input.dangerouslyDisableSandbox) return false;
  return handle.run.approvedCommands.some((argv) => formatCommand(argv) === input.command);
}

function isDenial(answer: HookAnswer): boolean {
  return (answer.hookSpecificOutput as { permissionDecision?: string } | undefined)?.permissionDecision === 'deny';
}
