import { resolve } from 'node:path';
import type { Call } from '../../agents/agent.ts';
import { toolName } from '../../agents/claude/tool-names.ts';
import { runsOnlyApproved } from '../../engine/approved-check.ts';
import { HALTED } from '../../engine/permissions.ts';
import { judgeCall } from '../../judge/judge.ts';
import type { Ruling } from '../../judge/ruling.ts';
import { whyNotHere } from './moved-session.ts';
import type { Situation } from './situation.ts';

/** The judge's ruling, with the verdict, reason and rule of the first entry in `RULES` that applies. */
export interface Answer extends Ruling {
  /** A person has approved this very call, so Claude's own dialog need not ask them again. */
  isApproved?: boolean;
}

type Rule = (call: Omit<Call, 'id'>, situation: Situation, ruling: Ruling) => Partial<Answer> | undefined | false;

const WHILE_HALTED = ['brief', 'note', 'halt'].map(toolName);
const STARTS_A_RUN = ['start_run', 'start_chain'].map(toolName);
const SCHEDULED =
  'Scheduled prompts are off during a run, since they could pass for the person. Do the work now, or leave a note.';

const NOT_DURING_A_RUN: ReadonlyMap<string, string> = new Map([
  ['CronCreate', SCHEDULED],
  ['ScheduleWakeup', SCHEDULED],
  ['AskUserQuestion', `During a run, ask with ${toolName('ask')}, so that the question and its answer are kept.`],
  ['Workflow', 'During a run, steplamp starts the workers.'],
  ['SendMessage', `steplamp briefs each worker. To stop one or hear from it, use ${toolName('interrupt')}.`],
  [
    'EnterWorktree',
    'The run is about this tree, so work here. For a second task, the person can use: steplamp run TASK --worktree',
  ],
]);

/** The tool that a role must be given in order to use each of these. A fork is offered them all. */
const NEEDED_TOOL: ReadonlyMap<string, string> = new Map([
  ...['Bash', 'Edit', 'Write', 'WebFetch', 'WebSearch', 'Agent'].map((tool) => [tool, tool] as const),
  ['Monitor', 'Bash'],
  ['NotebookEdit', 'Edit'],
]);

/** In order. The first that gives an answer decides; if none does, the judge's own verdict stands. */
const RULES: Rule[] = [
  function startsWorkWhileHalted({ tool }, { isHalted }) {
    const startsWork =
      tool === 'Agent' || NOT_DURING_A_RUN.has(tool) || (isOwnTool(tool) && !WHILE_HALTED.includes(tool));
    return isHalted && startsWork && block('run.halted', HALTED);
  },

  function sessionHasMoved({ tool, cwd }, { isInRun, setup }, { mayWrite }) {
    const needsCheckout = STARTS_A_RUN.includes(tool) || (isInRun && mayWrite && tool !== 'ExitWorktree');
    const why = needsCheckout && setup && whyNotHere(setup, cwd);
    return why ? block('run.moved', why) : undefined;
  },

  function ownTool({ tool }) {
    return isOwnTool(tool) && { verdict: 'allow', isApproved: true };
  },

  function offDuringRun({ tool, input }, { isInRun, handle }) {
    const why = NOT_DURING_A_RUN.get(tool === 'Agent' && input.isolation ? 'EnterWorktree' : tool);
    if (!isInRun || !why) return undefined;
    // Another plugin asks its own gates' questions with this tool.
    const isFree = tool === 'AskUserQuestion' && (!handle || handle.livePluginFolders().length > 0);
    return !isFree && block('run.tool-off', why);
  },

  function withheldFromRole({ tool }, { isRole, step, handle }) {
    const needed = NEEDED_TOOL.get(tool);
    const tools = isRole && needed && step && (step.tools ?? handle?.setup.roles.get(step.worker)?.tools);
    if (!tools || tools.includes(needed)) return undefined;
    return block('run.role-tools', `Your role does not have ${tool}. Put what you need in your report.`);
  },

  function refusedByJudge(_call, _situation, { verdict }) {
    return (verdict === 'block' || verdict === 'revise') && {};
  },

  function actsWhileHalted(_call, { isHalted }, ruling) {
    return isHalted && ruling.class !== 'read_only' && block('run.halted', HALTED);
  },

  function aheadOfPublishing(_call, { handle }, ruling) {
    if (ruling.class === 'read_only' || ruling.class === 'reversible_write') return undefined;
    const step = handle?.run.steps.find(({ publishes, phase }) => publishes && phase === 'queued');
    const advice = `Nothing like that runs before "${step?.title}". Say in your report that it is needed.`;
    return step && block('run.before-publishing', `${ruling.reason} ${advice}`);
  },

  function approvedByPerson(call, { handle }, ruling) {
    if (ruling.verdict !== 'allow' || !handle || !mayBeApproved(call)) return undefined;
    const { tool, input, cwd } = call;
    const isReport = tool === 'Read' && resolve(cwd, String(input.file_path)).startsWith(`${handle.dir}/`);
    // The script behind an approved command can be rewritten to reach outside.
    const isCheck =
      tool === 'Bash' &&
      ruling.class !== 'external_facing' &&
      runsOnlyApproved(String(input.command), cwd, handle.store.project.root, handle.run.approvedCommands);
    return (ruling.withinScope || isReport || isCheck) && { isApproved: true };
  },
];

/** The verdict on a call, before any model or person is asked. It has no side effects, so `explain` uses it too. */
export function answerCall(call: Omit<Call, 'id'>, situation: Situation): Answer {
  const ruling = judgeCall(call, situation.context);
  for (const rule of RULES) {
    const answer = rule(call, situation, ruling);
    if (answer) return { ...ruling, ...answer };
  }
  return ruling;
}

/** False for a call made in plan mode or outside Claude's sandbox. Claude's own dialog must still ask about those. */
export function mayBeApproved({ isPlanning, input }: Omit<Call, 'id'>): boolean {
  return !isPlanning && !input.dangerouslyDisableSandbox;
}

export function isOwnTool(tool: string): boolean {
  return tool.startsWith(toolName(''));
}

/** True if an earlier review still applies: same verdict, same reason. */
export function isSameRuling(reviewed: Ruling, ruling: Ruling): boolean {
  return reviewed.verdict === ruling.verdict && reviewed.reason === ruling.reason;
}

function block(rule: string, reason: string): Partial<Answer> {
  return { verdict: 'block', rule, reason };
}
