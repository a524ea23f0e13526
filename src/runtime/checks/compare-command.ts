import type { TreeId } from '../../engine/evidence.ts';
import type { ProofRecord } from '../../engine/run.ts';
import { expectsRed } from '../../engine/steps.ts';
import { codeOfTree } from '../../engine/tree-id.ts';
import { findDropped, type OtherTreeJob, runApprovedTests } from '../../evidence/approved-tests.ts';
import type { Unknown } from '../../evidence/control.ts';
import { runNewTestsOnOldSource } from '../../evidence/fixed-tests.ts';
import { compareReports, idsOf, type TestReport } from '../../evidence/report.ts';
import { changedTests } from '../../evidence/test-side.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { inTurn, mayRepeat, type ProofSetting } from './command-turn.ts';
import { resultsAtPin } from './pinned-results.ts';
import { remembered, savedResults } from './saved-results.ts';

export interface CommandComparison {
  /** It gives a result for each test, or did at the start. */
  hasTests: boolean;
  passedAtStart: boolean;
  fixed: string[];
  /** Why the fixed tests could not be told. */
  unknown?: string;
  broken: string[];
  gone: string[];
  changedTests: string[];
  /** The pins against which changed tests could not be measured. A person is shown those changes instead. */
  unmeasuredPins: TreeId[];
}

const PURPOSES = { 'approved-tests': 'with the approved tests', 'old-source': 'on the old source' };

const NOT_REPEATED: Unknown = {
  kind: 'unknown',
  why: 'extra runs are turned off, or the command reaches outside this machine',
};

/** Asks of one command whether its tests were weakened since each pin, and which of them show the change. */
export async function compareCommand(
  handle: RunHandle,
  setting: ProofSetting,
  { argv, tree }: ProofRecord,
): Promise<CommandComparison> {
  const { run, workspace } = handle;
  const now: TestReport = savedResults(handle, argv, tree)?.report ?? { kind: 'exit-code-only' };
  const found: CommandComparison = {
    hasTests: now.kind === 'read',
    passedAtStart: false,
    fixed: [],
    broken: [],
    gone: [],
    changedTests: [],
    unmeasuredPins: [],
  };
  const extraRun = async <Result>(
    label: keyof typeof PURPOSES,
    from: TreeId,
    before: TestReport,
    work: (job: OtherTreeJob) => Promise<Result>,
  ): Promise<Result | Unknown> => {
    if (!mayRepeat(handle, argv)) return NOT_REPEATED;
    return remembered(handle, [label, argv, codeOfTree(from), codeOfTree(tree)], () =>
      inTurn(handle, setting, { label, argv, purpose: PURPOSES[label] }, ({ options }) =>
        work({ workspace, argv, from, to: tree, before, now, options }),
      ),
    );
  };

  // A red step that wrote only tests has already run them on the old source.
  const isRedOnOldSource = run.steps.every((step) => !expectsRed(step) || step.owns === 'tests');
  let old: { pin: TreeId; before: TestReport; areTestsChanged: boolean } | undefined;
  for (const pin of run.pins) {
    const { outcome, report: before } = (await resultsAtPin(handle, setting, { argv, pin, tree, now })) ?? {};
    if (pin === run.pins[0]) found.passedAtStart = outcome === 'passed';
    if (before?.kind !== 'read' || now.kind === 'unreadable') {
      found.unmeasuredPins.push(pin);
      continue;
    }
    const changed = await changedTests(workspace, pin, tree, [argv], [before, now]);
    const { gone: missing, newlySkipped } = compareReports(before, now);
    const gone = changed.length > 0 ? missing : idsOf(findDropped(before, now));
    const isMeasurable = changed.length > 0 && now.kind === 'read';
    const approved = isMeasurable ? await extraRun('approved-tests', pin, before, runApprovedTests) : undefined;
    found.hasTests = true;
    found.changedTests = found.changedTests.concat(changed.map(({ path }) => path));
    found.gone = found.gone.concat(approved?.kind === 'measured' ? approved.dropped : gone, newlySkipped);
    if (approved?.kind === 'measured') found.broken = found.broken.concat(approved.failing);
    if (approved?.kind === 'unknown') found.unmeasuredPins.push(pin);
    if (pin === run.pins[0] || isRedOnOldSource) old = { pin, before, areTestsChanged: changed.length > 0 };
  }

  if (now.kind !== 'read') return found;
  if (!old) return { ...found, unknown: 'there are no test results for the starting files' };
  const onOldSource = old.areTestsChanged ? await extraRun('old-source', old.pin, old.before, fixedTests) : undefined;
  if (onOldSource?.kind === 'measured') return { ...found, fixed: onOldSource.fixed };
  return { ...found, fixed: compareReports(old.before, now).nowPassing, unknown: onOldSource?.why };
}

async function fixedTests(job: OtherTreeJob): Promise<{ kind: 'measured'; fixed: string[] } | Unknown> {
  const result = await runNewTestsOnOldSource(job);
  return result.kind === 'measured' ? { kind: result.kind, fixed: result.fixed } : result;
}
