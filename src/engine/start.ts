import { formatCommand } from './argv.ts';
import { CHAIN } from './chain.ts';
import type { CommandOf } from './commands.ts';
import type { Draft } from './draft.ts';
import { Refusal } from './errors.ts';
import { openGate } from './gates.ts';
import type { Argv } from './manifest.ts';
import { approveManifest } from './manifest-changes.ts';
import { latestProof } from './proofs.ts';
import type { Gate, Run } from './run.ts';
import { approvedManifest, isLive, writes } from './steps.ts';
import { listSome } from './text.ts';

/** The step id under which the checks run before any work, since that is part of no step. */
export const START = 'start';

/** True from the approval of a scope until its checks have run on the starting tree. Writes must wait for that. */
export function awaitsStart(run: Run): boolean {
  if (run.startResults !== undefined || run.pipeline === CHAIN || !isLive(run)) return false;
  return !!approvedManifest(run)?.checks.length && usesChecks(run);
}

/** True if the run changes files, and has the manifest's checks prove that. */
export function usesChecks(run: Run): boolean {
  const steps = [...run.steps, ...run.taskSteps];
  return steps.some(writes) && steps.some(({ proof }) => proof === 'checks');
}

export function recordStart(draft: Draft, { run: ran, unusable }: CommandOf<'record-start'>): void {
  if (!awaitsStart(draft.run))
    throw new Refusal('The run changed while its checks ran on the starting files. Try again.');
  draft.emit({ type: 'start-ran', ...ran });
  const wasAsked = (argv: Argv): boolean =>
    draft.run.decisions.some(({ question }) => question === questionAbout(argv));
  const first = unusable.find(({ argv }) => !wasAsked(argv));
  if (!first) return;
  const details = [first.tail.trim()].filter(Boolean);
  openGate(draft, { kind: 'check', question: questionAbout(first.argv), steps: [], check: first.argv, details });
}

/** Drops, replaces or keeps a check that cannot run. In each case the checks run on the starting files again. */
export function decideCheck(draft: Draft, gate: Gate, { keyword, manifest, tree }: CommandOf<'decide'>): void {
  if (keyword === 'APPROVE' && !manifest) throw new Refusal(`No manifest was given for: ${gate.question}`);
  if (manifest) {
    draft.emit({ type: 'manifest-drafted', manifest });
    approveManifest(draft, tree);
  }
  draft.emit({ type: 'start-forgotten' });
}

function questionAbout(argv: Argv): string {
  return `The check \`${formatCommand(argv)}\` cannot run. Drop it, or edit it?`;
}

/** What failed before any work began and has not passed since, one sentence for each check. */
export function failuresAtStart(run: Run): string[] {
  return (run.startResults ?? []).flatMap(({ argv, outcome, tests }) => {
    const latest = latestProof(run, argv);
    if (outcome === 'passed' || latest?.outcome === 'passed') return [];
    const names = (latest?.tests ?? tests)?.alreadyFailing;
    const what = `\`${formatCommand(argv)}\` ${outcome === 'not-run' ? 'could not run' : 'failed'} before any work began`;
    if (names?.length) return `${what}: ${listSome(names, 20)}`;
    return latest?.tests && tests ? [] : `${what}.`;
  });
}
