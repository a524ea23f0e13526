import { BOUND_TOOLS } from '../../agents/claude/agents.ts';
import { deny, type HookAnswer, type HookEvent, NO_OPINION, permit } from '../../agents/claude/hook-events.ts';
import { toolName } from '../../agents/claude/tool-names.ts';
import { formatCommand } from '../../engine/argv.ts';
import { LEAD } from '../../engine/run.ts';
import { stepOfAgent } from '../../engine/work.ts';
import { isFileTool } from '../../judge/tools.ts';
import type { Session } from '../session/session.ts';
import { type Hearing, hear } from './hearing.ts';
import type { OpenCall } from './open-calls.ts';
import { HALTED } from './standing.ts';

type Signal = () => AbortSignal;

const OUR_TOOLS = toolName('');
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
  const { calls } = session;
  const open: OpenCall = { caller: event.agent_id ?? LEAD, input: event.tool_input ?? {}, wasDenied: true };
  calls.open(event.tool_use_id ?? '', open);
  try {
    await session.untilNotFrozen(signal);
    const refusal = refusalOf(session, event);
    const answer = refusal ? deny(event, refusal) : await answerFor(session, event, open, signal);
    open.wasDenied = isDenial(answer);
    return answer;
  } catch (error) {
    calls.end(event.tool_use_id);
    throw error;
  }
}

/** Refusals that need no judge. */
function refusalOf(session: Session, { tool_name: tool = '', agent_id: agent }: HookEvent): string | undefined {
  const interruption = agent && session.outbox.takeFor(agent);
  if (interruption) return interruption;
  const startsWork =
    tool === 'Agent' || NOT_DURING_A_RUN.has(tool) || (tool.startsWith(OUR_TOOLS) && !WHILE_HALTED.includes(tool));
  if (session.halts.current && startsWork) return HALTED;
  return offDuringRun(session, tool) ?? (agent && withheldFrom(session, agent, tool));
}

function offDuringRun({ follower }: Session, tool: string): string | undefined {
  const why = NOT_DURING_A_RUN.get(tool);
  const handle = why && follower.live;
  if (!handle) return undefined;
  // Another plugin asks its own gates' questions with this tool.
  return tool === 'AskUserQuestion' && handle.livePluginFolders().length > 0 ? undefined : why;
}

function withheldFrom({ follower, setup }: Session, agent: string, tool: string): string | undefined {
  const needed = BOUND_TOOLS.get(tool);
  const run = needed && follower.live?.run;
  const step = run && stepOfAgent(run, agent);
  const tools = step && (step.tools ?? setup.roles.get(step.worker)?.tools);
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
  const hearing = await hear(session, event, open, signal);
  const { handle, step, context, call, ruling, verdict } = hearing;
  open.judged = { ruling, context };
  session.calls.noteAction(open, `${call.tool} ${ruling.action}`);
  session.verdicts.record(handle, verdict);
  if (verdict.verdict !== 'allow') return deny(event, verdict.reason);
  if (handle && ruling.mayWrite) {
    const isShell = !isFileTool(call.tool);
    open.writing = session.writes.begin({ step, knownWrites: ruling.writes, isShell, limit: context.limit });
  }
  return isApproved(hearing, event) ? permit(event) : NO_OPINION;
}

/** Only what a person approved skips Claude's own dialog. They did not approve leaving its plan mode or its sandbox. */
function isApproved({ handle, call, ruling, verdict }: Hearing, { permission_mode }: HookEvent): boolean {
  if (permission_mode === 'plan' || call.input.dangerouslyDisableSandbox) return false;
  if (verdict.by !== 'rules') return verdict.by === 'person';
  if (ruling.withinScope) return true;
  // The script behind an approved command can be rewritten.
  const staysLocal = ruling.class !== 'external_facing';
  if (!handle || !staysLocal || call.tool !== 'Bash' || call.cwd !== handle.store.project.root) return false;
  return handle.run.approvedCommands.some((argv) => formatCommand(argv) === call.input.command);
}

function isDenial(answer: HookAnswer): boolean {
  return (answer.hookSpecificOutput as { permissionDecision?: string } | undefined)?.permissionDecision === 'deny';
}
