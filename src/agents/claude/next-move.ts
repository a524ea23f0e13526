import { formatCommand } from '../../engine/argv.ts';
import { CHAIN } from '../../engine/chain.ts';
import { describeTests, resultOf } from '../../engine/result.ts';
import type { Run, Step } from '../../engine/run.ts';
import { lampOf, shownSteps, statusOf } from '../../engine/status.ts';
import { leadStep, needsReport, proofOf } from '../../engine/steps.ts';
import { clip, listSome, oneLine } from '../../engine/text.ts';
import { stepsNeedingWorker } from '../../engine/workers.ts';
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

/** Where the run stands, and the one thing for the lead to do about it. */
export function nextMove(run: Run): string {
  return `[steplamp] ${lampOf(run)}\n${moves(run).join('\n')}`;
}

function moves(run: Run): string[] {
  if (run.ended === 'abandoned') return ['Next: the person abandoned the run. Stop work on it, and end your turn.'];
  if (run.parked) return ['Next: the run is parked. Stop work on it, and end your turn.'];
  if (run.ended)
    return [
      `Next: the run is over. Tell the person briefly what was done or found, what is only claimed, and what is left open. ${toolName('brief')} has the full reports.`,
      ...outcomeOf(run),
    ];
  const own = leadStep(run);
  if (own) return [ownMove(run, own)];
  const [gate] = run.gates;
  if (gate)
    return [
      `Next: end your turn. The person is being asked, in the sidebar: "${oneLine(gate.question)}" Their decision comes as a message; you cannot give it.`,
    ];
  const working = stepsNeedingWorker(run).map(({ title }) => oneLine(title));
  const who = working.length > 0 ? `Other workers have ${listSome(working)}` : 'steplamp is checking';
  return [`Next: end your turn. ${who}. You will be told when a step is yours, or the run is over.`];
}

/** Other workers did the work, so this is all that the lead knows of it. */
function outcomeOf(run: Run): string[] {
  const steps = shownSteps(run).filter((step) => !step.task || step.outcome === 'skipped' || step.outcome === 'failed');
  const findings = run.steps.flatMap(({ result }) => result?.findings ?? []);
  const { tests, remarks } = resultOf(run, run.tree);
  return [
    ...steps
      .slice(-20)
      .map((step) => [`${step.title} (${statusOf(run, step)})`, step.result?.summary].filter(Boolean).join(': ')),
    ...(tests ? [`Tests: ${describeTests(tests).join(', ')}`] : []),
    ...(tests?.fixed.length ? [`Fail without the change, pass with it: ${listSome(tests.fixed, 3)}`] : []),
    ...(tests?.alreadyFailing.length ? [`Already failing: ${listSome(tests.alreadyFailing, 3)}`] : []),
    ...remarks,
    ...findings.slice(-10).map(({ severity, title }) => `Open finding (${severity}): ${title}`),
    ...run.notes.slice(-5).map((note) => `Parked note: ${note}`),
  ].map((line) => quoted(clip(oneLine(line), 200)));
}

function ownMove(run: Run, step: Step): string {
  const title = `"${oneLine(step.title)}"`;
  if (run.pipeline !== CHAIN && (needsReport(step) || step.publishes))
    return `Next: do ${title} yourself, as its brief says, then call ${toolName('report')}.`;
  const proof = proofOf(run, step).map((argv) => `\`${formatCommand(argv)}\``);
  const ending =
    proof.length > 0
      ? `steplamp will run ${proof.join(' and ')}`
      : 'it has no proof, so it will be recorded as your claim';
  return `Next: do ${title} yourself, then call ${toolName('step_done')}; ${ending}.${run.pipeline === CHAIN && step.instructions ? ` ${oneLine(step.instructions)}` : ''}`;
}
