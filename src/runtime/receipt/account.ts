import { formatCommand } from '../../engine/argv.ts';
import { CHAIN } from '../../engine/chain.ts';
import { describeSpent } from '../../engine/cost.ts';
import { SEVERITIES } from '../../engine/evidence.ts';
import { describeFence } from '../../engine/fence-status.ts';
import { standingInstructions } from '../../engine/instructions.ts';
import type { RunResult, StepResult } from '../../engine/result.ts';
import type { Decision, Run } from '../../engine/run.ts';
import { type Cost, costOfStep } from '../../engine/spending.ts';
import { expectsRed, writes } from '../../engine/steps.ts';
import { listSome, plural } from '../../engine/text.ts';
import { leadingMessage, subjectOf, titleOf } from '../delivery/commit-message.ts';
import { bullets, code, folded, joinBlocks, paragraphs, section, text } from './markdown.ts';

// The parts of a receipt that only the run's journal knows, and that `verify` therefore cannot check.
// `most` is the length at which each list is cut.

/** What changed and why, in the words of whoever wrote the commit message, or else of the builders. */
export function summaryOf(run: Run, most: number): string {
  const goal = run.manifest?.value?.goal ?? run.goal;
  const body = leadingMessage(run)?.trim().split('\n').slice(1).join('\n').trim();
  const built = run.steps.flatMap((step) =>
    writes(step) && step.owns !== 'tests' ? (step.result?.summary ?? []) : [],
  );
  const later = run.commits.slice(1).filter(({ step, isMerge }) => !step && !isMerge);
  return joinBlocks(
    body
      ? paragraphs(body.slice(0, most * 200))
      : bullets(
          [...new Set(built)].map((summary) => text(summary)),
          most,
        ),
    later.length > 0 &&
      `Added later:\n\n${bullets(
        later.map(({ message }) => text(subjectOf(message))),
        most,
      )}`,
    goal.trim().replace(/\.$/, '') !== titleOf(run) && `**Goal:** ${text(goal)}`,
  );
}

export function concernsOf(
  run: Run,
  { steps, doubts, remarks, tests }: RunResult,
  { outside, leftOut }: { outside: string[]; leftOut: string[] },
  most: number,
): string {
  const findings = steps
    .flatMap(({ step }) => step.result?.findings ?? [])
    .toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  const items = [
    ...outside.map((path) => `${code(path)} changed, **outside the scope**.`),
    ...leftOut.map((name) => `${code(name)} fails without the change, but that test is **not committed**.`),
    ...steps.flatMap(({ step, status }) =>
      status === 'failed' || (status === 'skipped' && step.action !== 'promote')
        ? `${text(step.title)}: **${status}**.`
        : [],
    ),
    ...(tests?.broken.map((name) => `**Broken:** ${code(name)}`) ?? []),
    ...doubts.map((doubt) => `${text(doubt.text)}${doubt.accepted ? ' (A person accepted this.)' : ''}`),
    ...findings.map(({ severity, title, evidence }) => `**${severity}** ${text(title)} (${text(evidence, 500)})`),
    ...steps.flatMap(({ step: { title, result } }) =>
      result?.status === 'DONE_WITH_CONCERNS' ? `Concerns from ${text(title)}: ${text(result.summary)}` : [],
    ),
    ...remarks.map((remark) => text(remark)),
    ...new Set(run.proofs.flatMap(({ fence }) => (fence && fence.state !== 'on' ? text(describeFence(fence)) : []))),
    ...run.notes.map((note) => `Parked for later: ${text(note)}`),
  ];
  return section('Open findings and concerns', bullets(items, most));
}

export function decisionsOf(run: Run, most: number): string {
  const entries = [
    ...run.decisions.map((decision) => ({ at: decision.at, line: describeDecision(decision) })),
    ...standingInstructions(run).map((said) => ({ at: said.at, line: `Told the workers: ${text(said.text)}` })),
    ...run.reopenings.map(({ at, note }) => ({ at, line: `Reopened the run${note ? `: ${text(note)}` : '.'}` })),
  ].sort((first, second) => first.at - second.at);
  // A chain that Claude proposes opens with a gate.
  const isTyped = run.pipeline === CHAIN && run.pins.length > 0 && run.decisions[0]?.kind !== 'chain';
  const lines = entries.map(
    ({ at, line }) => `${new Date(at).toISOString().slice(0, 16).replace('T', ' ')} UTC · ${line}`,
  );
  return section(
    'Decisions and instructions',
    isTyped && 'A person typed the steps and their proofs.',
    bullets(lines, most),
  );
}

function describeDecision({ by, via, question, paths, keyword, note }: Decision): string {
  const about = paths?.length ? ` (${text(listSome(paths, 20))})` : '';
  const who = by === 'person' ? `a person (${via})` : 'a directive';
  return `${text(question)}${about} **${keyword}** by ${who}${note ? `: ${text(note)}` : ''}`;
}

export function stepsOf(run: Run, { steps, lamp }: RunResult, most: number): string {
  const counts = Object.entries(run.verdictCounts).map(([verdict, count]) => `${count} ${verdict}`);
  const notable = run.verdicts
    .filter(({ verdict, by }) => verdict !== 'allow' || by !== 'rules')
    .map(
      ({ verdict, by, tool, action, reason }) =>
        `**${verdict}** (${by === 'model' ? "a model's opinion" : by}) ${text(tool)} ${code(action)}: ${text(reason, 300)}`,
    );
  return folded(
    'Steps and verdicts',
    `${text(lamp)}. Pipeline ${code(run.pipeline)}, run ${code(run.id)}.`,
    run.proofs.length > 0 && run.proofs.every(({ fence }) => fence?.state === 'on') && 'Commands ran inside the fence.',
    bullets(
      steps.map((step) => describeStep(step, costOfStep(run.cost, step.step.id))),
      most * 4,
    ),
    run.verdicts.length > 0 && `Verdicts on tool calls: ${counts.join(', ')}.`,
    bullets(notable, most),
  );
}

function describeStep({ step, status, stale, detail, proofs }: StepResult, cost: Cost | undefined): string {
  const results = proofs.map(
    ({ argv, outcome }) =>
      `${code(formatCommand(argv))} ${expectsRed(step) && outcome === 'failed' ? 'seen to fail' : outcome}`,
  );
  const said = status === 'claimed' && step.result ? [`Its worker said: ${text(step.result.summary, 300)}`] : [];
  const state = [status, ...(stale ? ['**stale**'] : []), ...(detail ? [text(detail)] : [])].join(', ');
  return `${text(step.title, 200)}: ${[state, ...results, ...(cost ? [text(`${describeSpent(cost)}, ${plural(cost.requests, 'request')}`)] : []), ...said].join(' · ')}`;
}
