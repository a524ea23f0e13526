import { formatCommand, whyCannotFail } from '../../engine/argv.ts';
import { CHAIN } from '../../engine/chain.ts';
import { SEVERITIES } from '../../engine/evidence.ts';
import type { Run, Step } from '../../engine/run.ts';
import { lampOf, shownSteps, statusOf } from '../../engine/status.ts';
import { expectsRed, proofOf } from '../../engine/steps.ts';
import { clip, listSome, oneLine } from '../../engine/text.ts';
import { redact } from '../../judge/redact.ts';
import { asVerified } from '../../view/summary.ts';
import { diffOfRun } from './run-diff.ts';
import type { RunHandle } from './run-handle.ts';

/** A Markdown receipt for a pull request: what was approved, what was proven, and what was only claimed. */
export async function writeReceipt(handle: RunHandle): Promise<string> {
  handle.refuseIfForeign();
  const { scope } = handle;
  const run = asVerified(handle.store, handle.run);
  const tree = await handle.workspace.snapshot();
  const { files } = await diffOfRun(handle, tree);
  const steps = shownSteps(run);
  const findings = steps
    .flatMap(({ result }) => result?.findings ?? [])
    .toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  const unproven = steps.filter(({ outcome }) => outcome !== 'proven' && outcome !== 'approved');
  const counts = Object.entries(run.verdictCounts).map(([verdict, count]) => `${count} ${verdict}`);
  const sections: Record<string, string[]> = {
    Goal: [...new Set([run.goal, run.manifest?.value?.goal ?? run.goal])].map((goal) => `${text(goal)}\n`),
    Scope: scope
      ? [
          `- Allowed: ${codes(scope.allowed)}`,
          ...(scope.forbidden.length > 0 ? [`- Forbidden: ${codes(scope.forbidden)}`] : []),
          ...(run.amendments.length > 0 ? [`- Added by a person: ${codes(run.amendments)}`] : []),
        ]
      : ['No manifest was approved.'],
    Changes: files.map(
      ({ path, kind, inScope }) => `- ${code(path)} ${kind}${inScope ? '' : ', **outside the scope**'}`,
    ),
    Decisions: [
      ...(isTypedChain(run) ? ['A person typed the steps and their proofs.\n'] : []),
      ...table(
        ['When', 'Who', 'Question', 'Decision'],
        run.decisions.map(({ at, by, via, question, paths, keyword, note }) => [
          time(at),
          by === 'person' ? `a person (${via})` : 'a directive',
          paths?.length ? `${text(question)} (${text(listSome(paths, 20))})` : text(question),
          `${keyword}${note && `: ${text(note)}`}`,
        ]),
      ),
    ],
    Proofs: table(
      ['Step', 'Proof', 'Result', 'Tree'],
      steps.flatMap((step) => (step.outcome === 'proven' ? [proofRow(run, step, tree)] : failureRows(run, step))),
    ),
    'Not proven': unproven.map(
      (step) =>
        `- ${text(step.title)}: **${statusOf(run, step)}**${step.result ? `. Its worker said: ${text(step.result.summary)}` : ''}`,
    ),
    Findings: findings.map(({ severity, title, evidence }) => `- **${severity}** ${text(title)} (${text(evidence)})`),
    Verdicts: [
      ...(run.verdicts.length > 0 ? [`${counts.join(', ')}.\n`] : []),
      ...run.verdicts
        .filter(({ verdict, by }) => verdict !== 'allow' || by !== 'rules')
        .map(
          ({ verdict, by, tool, action, reason }) =>
            `- **${verdict}** (${by === 'model' ? "a model's opinion" : by}) ${text(tool)} ${code(action)}: ${text(reason)}`,
        ),
    ],
    'Parked notes': run.notes.map((note) => `- ${text(note)}`),
  };
  const body = Object.entries(sections).flatMap(([heading, lines]) =>
    lines.length > 0 ? `## ${heading}\n\n${lines.join('\n').trimEnd()}` : [],
  );
  const intro = `${text(lampOf(run))}. Pipeline ${code(run.pipeline)}, run ${code(run.id)}. The files are now at tree ${code(tree.slice(0, 12))}.`;
  return `${[`# ${text(run.title)}`, intro, ...body].join('\n\n')}\n`;
}

/** A chain that Claude proposes opens with a gate. */
function isTypedChain({ pipeline, decisions, pins }: Run): boolean {
  return pipeline === CHAIN && pins.length > 0 && decisions[0]?.kind !== 'chain';
}

function proofRow(run: Run, step: Step, tree: string): string[] {
  const ran = run.proofs.filter((proof) => proof.step === step.id && proof.tree === step.tree).map(({ argv }) => argv);
  const commands = ran.length > 0 ? ran : proofOf(run, step);
  const isHollow = commands.length > 0 && commands.every((argv) => whyCannotFail(argv));
  const isAboutEarlierTree = expectsRed(step) || step.action === 'preflight';
  const result = `${expectsRed(step) ? 'seen to fail' : 'passed'}${isHollow ? ', but **cannot fail**' : ''}${isAboutEarlierTree || step.tree === tree ? '' : ', **stale**'}`;
  return [
    text(step.commit && !step.commitId ? `${step.title} (no commit made)` : step.title),
    commands.length > 0 ? commands.map(commandCell).join(', ') : "steplamp's own checks",
    result,
    code(step.tree?.slice(0, 12) ?? ''),
  ];
}

function failureRows({ proofs }: Run, { id, title }: Step): string[][] {
  return proofs
    .filter(({ step, outcome }) => step === id && outcome !== 'passed')
    .map(({ argv, outcome, tree }) => [text(title), commandCell(argv), `**${outcome}**`, code(tree.slice(0, 12))]);
}

/** Renderers disagree about a `|` between backticks in a table. */
function commandCell(argv: string[]): string {
  const command = formatCommand(argv);
  return command.includes('|') ? `<code>${text(command)}</code>` : code(command);
}

function table(headings: string[], rows: string[][]): string[] {
  return rows.length === 0
    ? []
    : [headings, headings.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
}

function time(at: number): string {
  return `${new Date(at).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}

/** Neither markup, nor a mention or link once the receipt is posted. */
function text(value: string): string {
  return clip(oneLine(redact(value)), 2000)
    .replace(/[\\`*_[\]<>|#~&$]|^[-+=]/g, '\\$&')
    .replace(/^(\d+)([.)])/, '$1\\$2')
    .replace(/@|#(?=\d)|:(?=\/\/)|www(?=\.)/gi, '$&\u2060');
}

function code(value: string): string {
  const content = clip(oneLine(redact(value)), 500);
  const fence = '`'.repeat(Math.max(0, ...(content.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return fence.length > 1 ? `${fence} ${content} ${fence}` : `\`${content}\``;
}

function codes(values: string[]): string {
  return values.map(code).join(', ');
}
