import { formatCommand } from '../../engine/argv.ts';
import { openDoubts } from '../../engine/doubts.ts';
import type { CommandResult } from '../../engine/evidence.ts';
import { standingInstructions } from '../../engine/instructions.ts';
import { sameCommand } from '../../engine/manifest.ts';
import type { ReportKind } from '../../engine/pipeline.ts';
import { promotionObjections } from '../../engine/promotion.ts';
import { isReview } from '../../engine/reduce-step.ts';
import { type Decision, type Instruction, LEAD, type Run, type Step } from '../../engine/run.ts';
import { failuresAtStart } from '../../engine/start.ts';
import { shownSteps, statusOf } from '../../engine/status.ts';
import { expectsRed, grantedPaths, needsReport, proofOf, taskOf, writes } from '../../engine/steps.ts';
import { clip, listSome, oneLine, visible } from '../../engine/text.ts';
import { isSameCode } from '../../engine/tree-id.ts';
import { toolName } from './tool-names.ts';

export interface Artifact {
  name: string;
  path: string;
  text: string;
}

export interface Briefing {
  artifacts: Artifact[];
  /** How to hand in, for a worker that lacks our tools. */
  handBack?: string;
  /** The JSON Schema of the report, for a worker whose list of tools does not spell it out. */
  reportSchema?: string;
  /** The worker has had a brief for this step, so it gets only what may have changed. */
  isFollowUp?: boolean;
  /** Further sections, by heading. */
  extras: Record<string, string | undefined>;
}

const INLINE_ARTIFACT = 12_000;
/** Claude Code replaces a tool's result of about 50 KB with a short preview. */
const LONGEST_BRIEF = 40_000;

/** These sections stay the same from round to round. */
const SAID_ONCE = new Set([
  'The request',
  'Your role',
  'This project',
  'Project knowledge',
  "The project's style rules",
  "The project's architecture rules",
]);

const OUTCOMES: Record<CommandResult['outcome'], string> = {
  passed: 'passed',
  failed: 'failed',
  timeout: 'ran out of time',
  'not-run': 'could not be started',
};

const HAND_BACK: Record<ReportKind, string> = {
  notes: '',
  manifest: ' and "manifest". Give "checks" if any command can show that the work is right',
  refinement:
    ', "settled" (what the code answered), and at most one "question" that needs the person\'s judgment. With no question and the status CLEAN, the loop ends',
  choice: ', "options" (one line each, with its cost), and a "question" with your recommendation. The person chooses',
  plan: '. To change the scope or the checks, as the person may ask, also give "manifest" with its goal, its allowed_paths and the fields that change',
  criteria:
    ' and "criteria": one entry, with evidence, for each acceptance criterion, or where none is listed, for each thing that the person asked for. Any that is partial or not met sends the work back',
  findings:
    ' and "findings" (an empty list if there are none), each with evidence. A blocker or critical finding sends the work back',
  decision: ' and "decision". It is advice: the person decides',
};

/** What the run is for and where it stands. It is all derived from the journal, so it survives compaction and restarts. */
export function runContext(run: Run): string {
  const manifest = run.manifest?.value;
  const answered = answersIn(run).slice(-8);
  const steps = shownSteps(run).filter((step) => !step.task);
  return sections({
    Goal: quoted(clip(manifest?.goal ?? run.goal, 1500)),
    Scope: scopeOf(run),
    Steps: listSome(
      steps.map((step) => `${oneLine(clip(step.title, 60))} (${statusOf(run, step)})`),
      30,
    ),
    'Decided by the person': bullets(answered.map((decision) => clip(answerOf(decision), 300))),
    'Parked notes': bullets(run.notes.slice(-5).map((note) => clip(note, 200))),
  });
}

/** All that one worker needs for one step. */
export function briefFor(run: Run, step: Step, briefing: Briefing): string {
  const { artifacts, extras, handBack, reportSchema, isFollowUp } = briefing;
  const instructions = standingInstructions(run);
  const manifest = run.manifest?.value;
  const task = taskOf(run, step);
  const answers = answersIn(run).slice(-50);
  const parts = {
    'Your step': [oneLine(step.title), step.instructions, endOf(step)].filter(Boolean).join('\n'),
    "The person's instructions": instructions.length > 0 ? instructionsText(instructions) : undefined,
    'Put this right': step.feedback.map(quoted).join('\n\n'),
    'The request': quoted(clip(run.request ?? run.goal, 20_000)),
    Goal: manifest && quoted(manifest.goal),
    'Definition of done': manifest?.definition_of_done && quoted(manifest.definition_of_done),
    'Not goals': bullets(manifest?.non_goals),
    'Expected outputs': bullets(manifest?.expected_outputs),
    "The person's notes": bullets([...(manifest?.director_notes ?? []), ...answers.map(answerOf)]),
    [`Task ${task?.id}`]:
      task && [oneLine(task.title), visible(task.description), bullets(task.criteria)].filter(Boolean).join('\n'),
    Scope: scopeOf(run),
    'What you may write': writable(step),
    Checks: checksText(run),
    'Already failing': alreadyFailingText(run),
    'Doubts about the tests': writes(step) ? undefined : bullets(openDoubts(run).map(({ text }) => text)),
    Proof: proofText(run, step),
    'Why a person must decide': step.report === 'decision' ? bullets(promotionObjections(run, run.tree)) : undefined,
    ...extras,
  };
  const opening = sections(
    Object.fromEntries(Object.entries(parts).filter(([heading]) => !isFollowUp || !SAID_ONCE.has(heading))),
  );
  const ending = sections({
    'Earlier artifacts': artifactsText(artifacts, LONGEST_BRIEF - opening.length),
    'Handing in':
      handBack ?? handBackByTool(run, step) + (reportSchema ? `\nThe report's JSON Schema: ${reportSchema}` : ''),
  });
  return `${opening}\n\n${ending}`;
}

export function instructionsText(instructions: Instruction[]): string {
  const lead =
    'These are their own words, oldest first. Where they differ from the request, the manifest, the plan or the tests, they win: work to them, and review by them. They do not widen the scope. A question or a remark asks for no change.';
  return [
    lead,
    ...instructions.map(({ text, to }) => `${to ? `Typed to ${oneLine(to)}:` : 'To every worker:'}\n${quoted(text)}`),
  ].join('\n');
}

/** Marks text as material, so that nothing in it reads as steplamp's own words. */
export function quoted(text: string): string {
  return visible(text).trimEnd().replace(/^/gm, '> ');
}

/** A reviewer is not given the step's pass condition, which it might take for its aim. */
function endOf(step: Step): string | undefined {
  if (step.gate) return `The person reads what you hand in, and is asked: ${step.gate}`;
  if (isReview(step)) return step.attempt > 1 ? 'The work has been redone since the last review.' : undefined;
  const again = step.attempt > 1 && writes(step) && 'This was worked on before: go on from the files as they are now.';
  return [step.condition && `Finished when: ${step.condition}.`, again].filter(Boolean).join(' ');
}

/** The person's notes and answers at gates that matter to the work. A reason for parking the run is left out. */
function answersIn({ decisions }: Run): Decision[] {
  return decisions.filter(
    ({ kind, keyword, note, by }) => by === 'person' && keyword !== 'BLOCK' && (note || kind === 'question'),
  );
}

function answerOf({ kind, question, keyword, recommended, note }: Decision): string {
  if (kind === 'question') {
    const answer = keyword === 'APPROVE' ? `Agreed: ${recommended ?? 'yes'}` : 'Answer:';
    return [question, answer, note].filter(Boolean).join(' ');
  }
  const did = keyword === 'APPROVE' ? 'approved' : keyword === 'REVERT' ? 'reverted the change' : 'asked for changes';
  return `Asked "${question}", the person ${did}, and said: ${note}`;
}

function sections(parts: Record<string, string | undefined>): string {
  return Object.entries(parts)
    .flatMap(([heading, text]) => (text ? `## ${heading}\n${text}` : []))
    .join('\n\n');
}

function bullets(items: string[] = []): string {
  return items.map((item) => `- ${oneLine(item)}`).join('\n');
}

function scopeOf(run: Run): string | undefined {
  const manifest = run.manifest?.value;
  if (!manifest) return undefined;
  const siblings = manifest.target_repos.flatMap((repo) => repo.allowed_paths.map((path) => `${repo.path}/${path}`));
  const allowed = oneLine(listSome([...manifest.allowed_paths, ...siblings, ...grantedPaths(run)], 40));
  const forbidden =
    manifest.forbidden_paths.length > 0 ? `\nForbidden: ${oneLine(listSome(manifest.forbidden_paths, 40))}` : '';
  return `Allowed${run.approvedManifest ? '' : ', once the person approves'}: ${allowed}${forbidden}`;
}

function writable(step: Step): string {
  if (!writes(step)) return 'Nothing, through the shell either. Scratch files may go in the temp folder.';
  const paths = { manifest: 'Anything in the scope.', tests: 'Only test files within the scope.' };
  const own =
    typeof step.owns === 'string'
      ? paths[step.owns]
      : `Only ${oneLine(step.owns.join(', '))}. Others may be at work in this tree: leave their files alone, even if broken.`;
  const committing = step.publishes ? '' : ' Do not commit.';
  return `${own} If you must write more, ask with ${toolName('widen_scope')}.${committing}`;
}

function checksText(run: Run): string | undefined {
  const checks = run.approvedManifest?.value?.checks ?? run.manifest?.value?.checks ?? [];
  const lines = checks.map((argv) => {
    const last = run.proofs.find((proof) => sameCommand(proof.argv, argv));
    const when = isSameCode(last?.tree, run.tree) ? 'on the files as they are now' : 'before the latest changes';
    return `\`${formatCommand(argv)}\`${last ? `: ${OUTCOMES[last.outcome]} when steplamp ran it, ${when}` : ''}`;
  });
  const permission = run.approvedManifest
    ? "\nYou may run these in the project's root unasked, also with 2>&1 or | tail."
    : '';
  return lines.length > 0 ? bullets(lines) + permission : undefined;
}

/** Spares a worker from chasing a failure that is not its own. */
export function alreadyFailingText(run: Run): string | undefined {
  const failures = failuresAtStart(run);
  const advice = 'Fix what is part of the task. Leave the rest, and say so when you hand in.';
  return failures.length > 0 ? `${quoted(failures.join('\n'))}\n${advice}` : undefined;
}

function proofText(run: Run, step: Step): string | undefined {
  const commands = proofOf(run, step).map((argv) => `\`${formatCommand(argv)}\``);
  if (commands.length === 0) return undefined;
  const rule = expectsRed(step)
    ? 'A new test must fail.'
    : 'All must pass. You are shown any failure, so you need not run them first.';
  return `When you hand in, steplamp runs ${commands.join(' and ')}. ${rule} Add tests freely. If one is removed, skipped or weakened, the person is shown it.`;
}

export function artifactsText(artifacts: Artifact[], space = LONGEST_BRIEF): string {
  let room = space;
  const entries = artifacts.toReversed().map(({ name, path, text }) => {
    if (text.length > Math.min(INLINE_ARTIFACT, room)) return `### ${name}\nToo long to paste. Read ${path}`;
    room -= text.length;
    return `### ${name}\n${quoted(text)}`;
  });
  return entries.reverse().join('\n\n');
}

function handBackByTool(run: Run, step: Step): string {
  // A refinement counts its questions, and so takes them only in its report.
  const asking =
    step.report === 'refinement' ? '' : ` If only the person can answer something, use ${toolName('ask')}.`;
  if (step.worker === LEAD && !needsReport(step) && !step.publishes) return `Call ${toolName('step_done')}.${asking}`;
  const tasks = step.report === 'plan' && run.taskSteps.length > 0 ? ', "tasks", and "securityAudit"' : '';
  const body =
    step.report === 'manifest'
      ? '(your sources, as path:line, and what you assumed)'
      : `(it becomes ${step.artifact ?? 'the artifact'})`;
  return `Call ${toolName('report')} with "status", "summary", "body" ${body}${tasks}${HAND_BACK[step.report ?? 'notes']}.${asking}`;
}
