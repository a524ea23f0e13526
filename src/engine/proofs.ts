import { formatCommand } from './argv.ts';
import type { CommandResult, TreeId } from './evidence.ts';
import { type Argv, sameCommand } from './manifest.ts';
import type { ProofRecord, Run, Step } from './run.ts';
import { commandsOf, distinct, expectsRed, proofOf } from './steps.ts';
import { listSome } from './text.ts';
import { isSameCode } from './tree-id.ts';

export function passed({ outcome }: CommandResult): boolean {
  return outcome === 'passed';
}

export function isOfTask({ steps }: Run, { step }: ProofRecord): boolean {
  return steps.some(({ id, proof }) => id === step && proof === 'task');
}

/** True if the command failed, and every failing test also failed before the work began. */
export function hasOnlyOldFailures({ outcome, tests }: CommandResult): boolean {
  return outcome === 'failed' && !!tests && tests.failed > 0 && tests.newFailures === 0 && !tests.cutShort;
}

/** True if the command passed, or has no new failures and a person accepted the old ones. */
export function isAcceptable(run: Run, proof: CommandResult): boolean {
  return (
    passed(proof) || (hasOnlyOldFailures(proof) && run.acceptedFailures.some((argv) => sameCommand(argv, proof.argv)))
  );
}

export function latestProof(run: Run, argv: Argv): ProofRecord | undefined {
  return run.proofs.find((proof) => sameCommand(proof.argv, argv));
}

/** The commands of a step that must still pass at the end. */
export function repeatable(run: Run, step: Step): Argv[] {
  if (expectsRed(step)) return [];
  return step.action === 'policy' ? commandsOf(run, step) : proofOf(run, step);
}

/** The finished steps whose commands must still pass at the end of the run. Failed and skipped steps are left out. */
export function vouchingSteps(run: Run): Step[] {
  return run.steps.filter(
    (step) =>
      (step.outcome === 'proven' || step.outcome === 'claimed' || step.outcome === 'approved') &&
      repeatable(run, step).length > 0,
  );
}

export function vouchingCommands(run: Run, steps = vouchingSteps(run)): Argv[] {
  return distinct(steps.flatMap((step) => repeatable(run, step)));
}

/** True if the step was checked on `tree`, and none of its commands has failed on that tree since. */
export function isProofCurrent(run: Run, step: Step, tree: TreeId): boolean {
  const failsNow = (argv: Argv): boolean => {
    const proof = latestProof(run, argv);
    return !!proof && isSameCode(proof.tree, tree) && !isAcceptable(run, proof);
  };
  return isSameCode(step.tree, tree) && hasRunAll(run, step) && !repeatable(run, step).some(failsNow);
}

/** False if the checks were edited after the step was checked. */
export function hasRunAll(run: Run, step: Step): boolean {
  return repeatable(run, step).every((argv) => step.proofs?.some((proof) => sameCommand(proof.argv, argv)));
}

export function staleProofs(run: Run, tree: TreeId): Step[] {
  if (isSameCode(run.acceptedTree, tree)) return [];
  return vouchingSteps(run).filter((step) => !isProofCurrent(run, step, tree));
}

/** The commands that must run again on `tree`. A command that several steps share runs once, under the last of them. */
export function staleCommands(run: Run, tree: TreeId): { step: string; argv: Argv }[] {
  const jobs = staleProofs(run, tree).flatMap((step) => repeatable(run, step).map((argv) => ({ step: step.id, argv })));
  return [...new Map(jobs.map((job) => [JSON.stringify(job.argv), job])).values()].filter(({ argv }) => {
    const proof = latestProof(run, argv);
    return !proof || !isSameCode(proof.tree, tree) || !isAcceptable(run, proof);
  });
}

export function describeFailure({ argv, outcome, exitCode, tail, tests }: CommandResult): string {
  const how = {
    passed: 'passed',
    failed: `exited with ${exitCode ?? 'a signal'}`,
    timeout: 'ran out of time',
    'not-run': 'could not be run',
  };
  const named = (heading: string, names: string[] = []): string[] =>
    names.length > 0 ? [`${heading}: ${listSome(names, 20)}`] : [];
  return [
    `\`${formatCommand(argv)}\` ${how[outcome]}${tail.trim() ? `:\n${tail.trimEnd()}` : '.'}`,
    ...named('Failing', tests?.failing),
    ...named('Already failing before the work began', tests?.alreadyFailing),
  ].join('\n');
}
