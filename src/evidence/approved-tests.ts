import { posix } from 'node:path';
import type { TreeId } from '../engine/evidence.ts';
import type { Argv } from '../engine/manifest.ts';
import { listSome } from '../engine/text.ts';
import { textOf } from '../workspace/file-version.ts';
import type { Versions } from '../workspace/snapshot/history.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { CouldNotTell, failingInCopy, orUnknown, requireEnded, requireResults, type Unknown } from './control.ts';
import { type CopyOptions, openCopy } from './copy.ts';
import { withoutRenamed } from './renames.ts';
import {
  compareReports,
  countTests,
  failsIn,
  filesWithTests,
  idsOf,
  statusesIn,
  type TestReport,
  type TestResult,
  testsOf,
} from './report.ts';
import type { TestRun } from './run-tests.ts';
import { splitChange } from './test-side.ts';

export interface OtherTreeJob {
  workspace: Workspace;
  argv: Argv;
  /** The earlier tree (a pin, or the run's start). `before` is the command's results on it. */
  from: TreeId;
  before: TestReport;
  /** The tree that was just checked, and the command's results on it. */
  to: TreeId;
  now: TestReport;
  options: CopyOptions;
}

export type ApprovedTests =
  | { kind: 'not-needed' }
  | {
      kind: 'measured';
      /** Approved tests that do not pass on the new source, unless they fail in their new form too. */
      failing: string[];
      /** Tests that are skipped or no longer run, and were not just renamed or moved. */
      dropped: string[];
    }
  | Unknown;

/** These give each test file a process or a context of its own, so one file cannot make another pass. */
const ISOLATING_RUNNERS = ['node:test', 'jest', 'vitest', 'go'];

/** Runs the tests and test settings of `from` on the source of `to`. */
export function runApprovedTests(job: OtherTreeJob): Promise<ApprovedTests> {
  return orUnknown(async (): Promise<ApprovedTests> => {
    const { workspace, argv, from, to, before, now, options } = job;
    const { tests: changed } = await splitChange(workspace, from, to, [argv], [before, now]);
    if (changed.length === 0) return { kind: 'not-needed' };
    requireResults(now);
    const skip = unaffectedFiles(before, now, changed);
    const files = new Set(testsOf(before).map(({ file }) => file));
    if (skip.length > 0 && skip.length === files.size)
      return { kind: 'measured', failing: [], dropped: idsOf(findDropped(before, now, changed)) };

    const run = openCopy({ workspace, tree: to }, options);
    const approved = requireEnded(await run(argv, new Map(changed.map((file) => [file.path, file.before])), { skip }));
    const known = withUnreached(before, approved);
    const { newlySkipped } = compareReports(known, now);
    const dropped = [...idsOf(findDropped(known, now, changed)), ...newlySkipped];
    const suspects = findSuspects(approved, job, skip, changed);
    if (suspects.length === 0) return { kind: 'measured', failing: [], dropped };

    const control = await run(argv, new Map(), { skip });
    const unfit = new Set(idsOf(failingInCopy(control, now, skip)));
    const failsAnyway = failsIn(control.report);
    const isUnfit = (test: TestResult): boolean =>
      unfit.has(test.id) || failsAnyway(test) || (test.id === WHOLE_COMMAND && control.outcome !== 'passed');
    const failing = suspects.filter((test) => !isUnfit(test));
    // A test that cannot run in a copy matters only if the change could have reached it.
    const owners = filesWithTests(before, now);
    const unsure = suspects.filter(({ file }) =>
      changed.some(({ path, kind }) => path === file || (kind !== 'added' && !owners.has(path))),
    );
    if (failing.length === 0 && unsure.length > 0)
      throw new CouldNotTell(`these do not pass even in an unchanged copy: ${listSome(idsOf(unsure), 3)}`);
    return { kind: 'measured', failing: idsOf(failing), dropped };
  });
}

/**
 * A lint or compile error in the old source kept some tests, or all, from running at the time. The `approved` run shows
 * which there were.
 */
function withUnreached(before: TestReport, { report, outcome }: TestRun): TestReport {
  if (before.kind === 'read') {
    const [listed, failedBefore] = [statusesIn(before), failsIn(before)];
    return {
      ...before,
      tests: [...before.tests, ...testsOf(report).filter((test) => !listed.has(test.id) && failedBefore(test))],
    };
  }
  if (report.kind !== 'read' || (outcome !== 'passed' && countTests(report).failed === 0))
    throw new CouldNotTell('the command stops before it has run the approved tests');
  return report;
}

const WHOLE_COMMAND = 'the command itself, with its approved scripts and settings';

function findSuspects(
  approved: TestRun,
  { before, now }: OtherTreeJob,
  skip: string[],
  changed: Versions[],
): TestResult[] {
  const [statuses, statusesNow, skipped] = [statusesIn(approved.report), statusesIn(now), new Set(skip)];
  const fails = failsIn(approved.report);
  const ranBefore = testsOf(before).filter(
    ({ status, isSuite, file }) => status !== 'skipped' && !isSuite && !skipped.has(file),
  );
  const unloaded = ranBefore.filter((test) => !statuses.has(test.id) && fails(test));
  const failed = [
    ...testsOf(approved.report).filter(
      ({ status, isSuite }) => status === 'failed' && !(isSuite && unloaded.length > 0),
    ),
    ...unloaded,
  ].filter(({ id }) => statusesNow.get(id) !== 'failed');
  // Tests that did not run are named only where no failure explains that.
  const suspects =
    failed.length > 0
      ? failed
      : ranBefore.filter(({ id }) => statuses.get(id) !== 'passed' && statusesNow.get(id) === 'passed');

  // A script may run checks of its own beside the runner. But old tests may also just miss a coverage threshold.
  const owners = filesWithTests(before, now);
  const isScriptChanged = changed.some(({ path, kind }) => kind !== 'added' && !owners.has(path));
  const isUnexplained = approved.outcome === 'failed' && ![...statuses.values()].includes('failed');
  return suspects.length === 0 && isScriptChanged && isUnexplained
    ? [{ id: WHOLE_COMMAND, file: '', status: 'failed' }]
    : suspects;
}

/** The tests that ran and no longer do, and were not renamed or moved. `changed` are the test files that differ. */
export function findDropped(before: TestReport, now: TestReport, changed: Versions[] = []): TestResult[] {
  const { gone, added } = compareReports(before, now);
  const [isGone, isAdded] = [new Set(gone), new Set(added)];
  const byPath = new Map(changed.map((file) => [file.path, file]));
  return withoutRenamed(
    testsOf(before).filter(({ id }) => isGone.has(id)),
    testsOf(now).filter(({ id, status }) => isAdded.has(id) && status !== 'skipped'),
    (file) => textOf(byPath.get(file)?.before),
    (file) => textOf(byPath.get(file)?.after),
  );
}

/** The approved test files that the changed tests cannot have touched. */
function unaffectedFiles(before: TestReport, now: TestReport, changed: Versions[]): string[] {
  const owners = filesWithTests(before, now);
  const runners = now.kind === 'read' ? now.runners : [];
  if (!runners.every((runner) => ISOLATING_RUNNERS.includes(runner)) || !changed.every(({ path }) => owners.has(path)))
    return [];
  // Go's unit is the package.
  const unitOf = (path: string): string => (path.endsWith('.go') ? posix.dirname(path) : path);
  const touched = new Set(changed.map(({ path }) => unitOf(path)));
  return [...filesWithTests(before)].filter((file) => !touched.has(unitOf(file)));
}
