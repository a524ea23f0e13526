import type { TreeId } from '../../engine/evidence.ts';
import { vouchingSteps } from '../../engine/proofs.ts';
import type { ProofRecord } from '../../engine/run.ts';
import { expectsRed } from '../../engine/steps.ts';
import { codeOfTree, isSameCode } from '../../engine/tree-id.ts';
import { findDropped, type OtherTreeJob, runApprovedTests } from '../../evidence/approved-tests.ts';
import type { Unknown } from '../../evidence/control.ts';
import { runNewTestsOnOldSource } from '../../evidence/fixed-tests.ts';
import { compareReports, idsOf, type TestReport } from '../../evidence/report.ts';
import { changedTests, splitChange } from '../../evidence/test-side.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { ProofSetting } from './command-turn.ts';
import { extraRun } from './extra-run.ts';
import { resultsAtPin } from './pinned-results.ts';
import { savedResults } from './saved-results.ts';

export interface CommandComparison {
  /** It gives a result for each test, or did at the start. */
  hasTests: boolean;
  passedAtStart: boolean;
  fixed: string[];
  flaky: string[];
  /** Why it is not known which tests the change fixes. */
  unknown?: string;
  broken: string[];
  gone: string[];
  changedTests: string[];
  /** The pins against which changed tests could not be measured. A person is shown those changes instead. */
  unmeasuredPins: TreeId[];
}

const PURPOSES = { 'approved-tests': 'with the approved tests', 'old-source': 'on the old source' };

/** For one command: finds the tests that were weakened since each pin, and those that the change fixes. */
export async function compareCommand(
  handle: RunHandle,
  setting: ProofSetting,
  proof: ProofRecord,
): Promise<CommandComparison> {
  const { argv, tree } = proof;
  const { run, workspace } = handle;
  const now: TestReport = savedResults(handle, argv, tree)?.report ?? { kind: 'exit-code-only' };
  const found: CommandComparison = {
    hasTests: now.kind === 'read',
    passedAtStart: false,
    fixed: [],
    flaky: [],
    broken: [],
    gone: [],
    changedTests: [],
    unmeasuredPins: [],
  };
  const against = <Result>(
    label: keyof typeof PURPOSES,
    from: TreeId,
    before: TestReport,
    work: (job: OtherTreeJob) => Promise<Result>,
  ): Promise<Result | Unknown> =>
    extraRun(handle, setting, proof, { label, purpose: PURPOSES[label], key: codeOfTree(from) }, (job) =>
      work({ ...job, from, before }),
    );

  // A red step that wrote only tests has already run them on the old source.
  const isRedOnOldSource = run.steps.every((step) => !expectsRed(step) || step.owns === 'tests');
  let old: { pin: TreeId; before: TestReport; areTestsChanged: boolean } | undefined;
  for (const pin of run.pins) {
    const { outcome, report: before } = (await resultsAtPin(handle, setting, { argv, pin, tree, now })) ?? {};
    if (pin === run.pins[0]) found.passedAtStart = outcome === 'passed';
    // As when a linter or a compiler failed before the runner started.
    const stoppedEarly = outcome === 'failed' && before?.kind === 'exit-code-only' && now.kind === 'read';
    if ((before?.kind !== 'read' && !stoppedEarly) || now.kind === 'unreadable') {
      found.unmeasuredPins.push(pin);
      continue;
    }
    const changed = await changedTests(workspace, pin, tree, [argv], [before, now]);
    const { gone: missing, newlySkipped } = compareReports(before, now);
    const gone = changed.length > 0 ? missing : idsOf(findDropped(before, now));
    const isMeasurable = changed.length > 0 && now.kind === 'read';
    const approved = isMeasurable ? await against('approved-tests', pin, before, runApprovedTests) : undefined;
    found.hasTests = true;
    found.changedTests = found.changedTests.concat(changed.map(({ path }) => path));
    found.gone = found.gone.concat(approved?.kind === 'measured' ? approved.dropped : gone, newlySkipped);
    if (approved?.kind === 'measured') found.broken = found.broken.concat(approved.failing);
    if (approved?.kind === 'unknown') found.unmeasuredPins.push(pin);
    if (!stoppedEarly && (pin === run.pins[0] || isRedOnOldSource))
      old = { pin, before, areTestsChanged: changed.length > 0 };
  }

  if (now.kind !== 'read') return found;
  found.gone = found.gone.concat(await goneSinceProven(handle, proof, now));
  if (!old) return { ...found, unknown: 'there are no test results for the starting files' };
  const { nowPassing } = compareReports(old.before, now);
  if (!old.areTestsChanged && nowPassing.length === 0) return found;
  const onOldSource = await against('old-source', old.pin, old.before, fixedTests);
  if (onOldSource.kind === 'measured') return { ...found, fixed: onOldSource.fixed, flaky: onOldSource.flaky };
  return { ...found, fixed: nowPassing, unknown: onOldSource.why };
}

/** The tests that passed when an earlier step was proven, and that a later step has removed. */
async function goneSinceProven(handle: RunHandle, { argv, tree }: ProofRecord, now: TestReport): Promise<string[]> {
  // Steps of tasks are left out: when their proofs ran, parallel tasks' tests may have been half written.
  const steps = vouchingSteps(handle.run).filter((step) => !step.task);
  const gone: string[][] = [];
  for (const from of new Set(steps.flatMap(({ endTree }) => endTree ?? []))) {
    const before = isSameCode(from, tree) ? undefined : savedResults(handle, argv, from)?.report;
    if (!before) continue;
    const { gone: missing, newlySkipped } = compareReports(before, now);
    gone.push(newlySkipped);
    if (missing.length === 0) continue;
    const { tests } = await splitChange(handle.workspace, from, tree, [argv], [before, now]);
    gone.push(idsOf(findDropped(before, now, tests)));
  }
  return gone.flat();
}

/** The tests that the change fixes. The full report is left out, since the result is saved to disk. */
async function fixedTests(
  job: OtherTreeJob,
): Promise<{ kind: 'measured'; fixed: string[]; flaky: string[] } | Unknown> {
  const result = await runNewTestsOnOldSource(job);
  return result.kind === 'measured' ? { kind: result.kind, fixed: result.fixed, flaky: result.flaky } : result;
}
