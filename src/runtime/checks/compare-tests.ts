import type { Comparison, TreeId } from '../../engine/evidence.ts';
import { type Argv, sameCommand } from '../../engine/manifest.ts';
import { latestProof, vouchingCommands, vouchingSteps } from '../../engine/proofs.ts';
import type { ProofRecord, Run } from '../../engine/run.ts';
import { distinct, expectsRed } from '../../engine/steps.ts';
import { isSameCode } from '../../engine/tree-id.ts';
import { removedLines } from '../../evidence/removed-lines.ts';
import { splitChange } from '../../evidence/test-side.ts';
import { weakenedProofs } from '../../workspace/pins.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { ProofSetting } from './command-turn.ts';
import { type CommandComparison, compareCommand } from './compare-command.ts';
import { outsideInputs } from './outside-inputs.ts';
import { MOST_NAMES } from './run-proof.ts';
import { testAwareSource } from './test-aware.ts';
import { testlessCommands } from './testless.ts';
import { uncommittedInputs } from './uncommitted.ts';

const MOST_LINES = 6;

/** The comparison in flight for each run's folder. The next one waits, and then finds its extra runs done. */
const inFlight = new Map<string, Promise<unknown>>();

/** Compares the tests at `tree` with those that were approved. `fresh` are results that the journal does not have yet. */
export function compareTests(
  handle: RunHandle,
  setting: ProofSetting,
  tree: TreeId,
  fresh: ProofRecord[] = [],
): Promise<Comparison> {
  const comparison = (inFlight.get(handle.dir) ?? Promise.resolve()).then(() => compare(handle, setting, tree, fresh));
  const settled = comparison.catch(() => {});
  inFlight.set(handle.dir, settled);
  return comparison;
}

async function compare(
  handle: RunHandle,
  setting: ProofSetting,
  tree: TreeId,
  fresh: ProofRecord[],
): Promise<Comparison> {
  const { run, workspace } = handle;
  const commands = distinct([...vouchingCommands(run), ...fresh.map(({ argv }) => argv)]);
  const proofs = commands.flatMap(
    (argv) => fresh.find((proof) => sameCommand(proof.argv, argv)) ?? latestProof(run, argv) ?? [],
  );
  const covered = coveredByChecks(run, proofs);
  const measured = new Map<Argv, CommandComparison>();
  for (const proof of proofs.filter((each) => !covered.includes(each)))
    measured.set(proof.argv, await compareCommand(handle, setting, proof));
  const results = [...measured.values()];
  const hasTests = results.some((each) => each.hasTests);

  const doubted: Argv[] = [];
  const modified = new Set<string>();
  for (const argv of commands) {
    const proof = proofs.find((each) => sameCommand(each.argv, argv));
    const own = proof && measured.get(proof.argv);
    const { unmeasuredPins = run.pins, gone = [], broken = [] } = own ?? {};
    // If another command has per-test results, one without them (a linter) is not put in doubt by changed test files.
    const mayRunTests = !hasTests || (!!own && (own.hasTests || argv.some((word) => /test|spec/i.test(word))));
    const changes = await Promise.all(
      unmeasuredPins.map((pin) => weakenedProofs(workspace, pin, tree, [argv], { withTests: mayRunTests })),
    );
    for (const { path } of changes.flat()) modified.add(path);
    if (changes.flat().length + gone.length + broken.length > 0) doubted.push(argv);
  }

  const all = (pick: (each: CommandComparison) => string[]): string[] => [...new Set(results.flatMap(pick))];
  const broken = all((each) => each.broken);
  const changedTests = all((each) => each.changedTests);
  const flaky = all((each) => each.flaky);
  const notFixed = new Set([...broken, ...flaky, ...run.flaky, ...fresh.flatMap(({ tests }) => tests?.flaky ?? [])]);
  const fixed = all((each) => each.fixed).filter((id) => !notFixed.has(id));
  const unknown = fixed.length > 0 ? undefined : results.find((each) => each.unknown)?.unknown;
  const { tests, source } = await splitChange(workspace, proofs.length > 0 ? run.baseline : tree, tree, commands);
  const testAware = await testAwareSource(handle, setting, proofs, source);
  const uncommitted = await uncommittedInputs(handle, setting, proofs, [...tests, ...source]);
  const outside = await outsideInputs(handle, setting, proofs, [...tests, ...source], uncommitted);
  const withoutResults = proofs.filter(({ argv }) => !measured.get(argv)?.hasTests);
  const testless = await testlessCommands(handle, setting, withoutResults, hasTests);
  const isShown = fixed.length > 0 || run.steps.some((step) => expectsRed(step) && step.outcome === 'proven');
  const isKnown = !unknown && (hasTests || tests.length === 0) && results.every((each) => each.passedAtStart);
  const { assertions, others } = await removedLines(workspace, run.pins, tree, [...changedTests, ...modified]);
  const removed = [...assertions, ...(doubted.length > 0 ? others : [])];
  const unshown = removed.length > MOST_LINES ? [`and ${removed.length - MOST_LINES} more removed lines`] : [];
  return {
    tree,
    provenOn: (proofs.find((proof) => isSameCode(proof.tree, tree)) ?? proofs.at(-1))?.tree ?? tree,
    fixed: fixed.slice(0, MOST_NAMES),
    flaky: flaky.length > 0 ? flaky.slice(0, MOST_NAMES) : undefined,
    unknown,
    passedBefore: (source.length > 0 && isKnown && !isShown) || undefined,
    broken: broken.slice(0, MOST_NAMES),
    gone: all((each) => each.gone).slice(0, MOST_NAMES),
    changedTests,
    removedLines: removed.length > 0 ? [...removed.slice(0, MOST_LINES), ...unshown] : undefined,
    modified: [...modified],
    uncommitted: uncommitted.slice(0, MOST_NAMES),
    testAware,
    outside: outside.length > 0 ? outside.slice(0, MOST_NAMES) : undefined,
    testless: testless.length > 0 ? testless : undefined,
    doubted: uncommitted.length + outside.length + testAware.length > 0 ? commands : doubted,
  };
}

/** The project's checks run the tests that each task's proof picks out, so those need no extra runs of their own. */
function coveredByChecks(run: Run, proofs: ProofRecord[]): ProofRecord[] {
  const isAmong = (commands: Argv[], { argv }: ProofRecord): boolean =>
    commands.some((each) => sameCommand(each, argv));
  const checks = run.approvedManifest?.value?.checks ?? [];
  if (!proofs.some((proof) => proof.tests && isAmong(checks, proof))) return [];
  const taskSteps = vouchingSteps(run).filter(({ proof }) => proof === 'task');
  const ofTasks = vouchingCommands(run, taskSteps);
  return proofs.filter((proof) => proof.tests && isAmong(ofTasks, proof) && !isAmong(checks, proof));
}
