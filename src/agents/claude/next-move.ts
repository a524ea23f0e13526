import { formatCommand } from '../../engine/argv.ts';
import { LEAD, type Run, type Step } from '../../engine/run.ts';
import { lampOf, shownSteps, statusOf } from '../../engine/status.ts';
import { isOpen, leadStep, needsReport, proofOf, stepsAwaitingAgent } from '../../engine/steps.ts';
import { clip, oneLine } from '../../engine/text.ts';
import { quoted } from './brief.ts';
import { toolName } from './tool-names.ts';

export const STANDING_RULES = `steplamp supervises this session. It holds writes to the scope that the person approved, runs each step's proof itself, and tells you the next move. Only the person opens a gate or releases a halt. If they ask something on the side, just answer. Park a side problem with ${toolName('note')} instead of fixing it.`;

export function withoutRun(pipelines: { name: string; description: string }[]): string {
  return [
    'steplamp supervises this session. No run is under way, so work as usual.',
    `For a large task with several verifiable steps, propose a chain with ${toolName('start_chain')}.`,
    `When the person asks for a supervised run or one of these pipelines, call ${toolName('start_run')}:`,
    ...pipelines.map(({ name, description }) => `- ${name}: ${oneLine(description)}`),
  ].join('\n');
}

export function hasLeadMove(run: Run): boolean {
  return leadStep(run) !== undefined || stepsAwaitingAgent(run).length > 0;
}

/** Where the run stands, and the one thing for the lead to do about it. */
export function nextMove(run: Run, agentTypeOf: (step: Step) => string | undefined): string {
  return `[steplamp] ${lampOf(run)}\n${moves(run, agentTypeOf).join('\n')}`;
}

function moves(run: Run, agentTypeOf: (step: Step) => string | undefined): string[] {
  if (run.ended === 'abandoned') return ['Next: the person abandoned the run. Stop work on it, and end your turn.'];
  if (run.parked) return ['Next: the run is parked. Stop work on it, and end your turn.'];
  if (run.ended)
    return [
      `Next: the run is over. Tell the person briefly what was done or found, what is only claimed, and what is left open. ${toolName('brief')} has the full reports.`,
      ...outcomeOf(run),
    ];
  const own = leadStep(run);
  const awaiting = stepsAwaitingAgent(run);
  const starts = awaiting.flatMap((step) => {
    const type = agentTypeOf(step);
    return type ? `- subagent_type "${type}", for ${oneLine(step.title)}` : [];
  });
  if (own || starts.length > 0) {
    const start =
      'Next: start these with the Agent tool, all in one message. steplamp briefs them, so any prompt will do. Do not do their work.';
    return [...(starts.length > 0 ? [start, ...starts] : []), ...(own ? [ownMove(run, own)] : [])];
  }
  const [gate] = run.gates;
  if (gate)
    return [
      `Next: end your turn. The person is being asked, in the sidebar: "${oneLine(gate.question)}" Their decision comes as a message; you cannot give it.`,
    ];
  const working = run.steps.filter((step) => isOpen(step) && step.agent && step.worker !== LEAD);
  return [
    `Next: end your turn. ${working.length + awaiting.length > 0 ? 'Agents are at work, and you will hear when one ends.' : 'steplamp is checking, and will tell you the result.'}`,
  ];
}

/** The agents did the work, so this is all that the lead knows of it. */
function outcomeOf(run: Run): string[] {
  const steps = shownSteps(run).filter((step) => !step.task || step.outcome === 'skipped' || step.outcome === 'failed');
  const findings = run.steps.flatMap(({ result }) => result?.findings ?? []);
  return [
    ...steps
      .slice(-20)
      .map((step) => [`${step.title} (${statusOf(run, step)})`, step.result?.summary].filter(Boolean).join(': ')),
    ...findings.slice(-10).map(({ severity, title }) => `Open finding (${severity}): ${title}`),
    ...run.notes.slice(-5).map((note) => `Parked note: ${note}`),
  ].map((line) => quoted(clip(oneLine(line), 200)));
}

function ownMove(run: Run, step: Step): string {
  const title = `"${oneLine(step.title)}"`;
  if (needsReport(step) || step.task || step.publishes || step.returns > 0 || run.pack)
    return `Next: do ${title} yourself. Call ${toolName('brief')} for what it needs and how to hand it in.`;
  const proof = proofOf(run, step).map((argv) => `\`${formatCommand(argv)}\``);
  const ending =
    proof.length > 0
      ? `steplamp will run ${proof.join(' and ')}`
      : 'it has no proof, so it will be recorded as your claim';
  return `Next: do ${title} yourself, then call ${toolName('step_done')}; ${ending}.${step.instructions ? ` ${oneLine(step.instructions)}` : ''}`;
}
