import type { Argv } from '../engine/manifest.ts';
import { isTestFile } from '../engine/test-files.ts';
import type { OtherTreeJob } from './approved-tests.ts';
import {
  CouldNotTell,
  failingInCopy,
  orUnknown,
  requireCopyIsUsed,
  requireEnded,
  requireResults,
  type Unknown,
} from './control.ts';
import { type Overlay, openCopy, type RunInCopy } from './copy.ts';
import {
  compareReports,
  failsIn,
  filesWithTests,
  idsOf,
  statusesIn,
  type TestReport,
  type TestResult,
  testsOf,
} from './report.ts';
import { splitChange } from './test-side.ts';

export type FixedTests =
  | {
      kind: 'measured';
      /** Tests that pass now, and fail on the old source. */
      fixed: string[];
      /** Today's tests on the old source. */
      report: TestReport;
    }
  | Unknown;

interface Trial {
  root: string;
  run: RunInCopy;
  argv: Argv;
  oldSource: Overlay;
  now: TestReport;
  /** The old tests on the old source, where that is known. */
  before: TestReport;
  skip: string[];
}

const MOST_UNLOADED_FILES = 5;

/** Runs the tests of `to` on the source of `from`. */
export function runNewTestsOnOldSource({
  workspace,
  argv,
  from,
  to,
  before,
  now,
  options,
}: OtherTreeJob): Promise<FixedTests> {
  return orUnknown(async (): Promise<FixedTests> => {
    requireResults(now);
    const { tests, source } = await splitChange(workspace, from, to, [argv], [before, now]);
    if (source.length === 0) return { kind: 'measured', fixed: [], report: now };
    if (tests.length === 0 && before.kind === 'read')
      return { kind: 'measured', fixed: compareReports(before, now).nowPassing, report: before };

    // A file that did not change has its results from the start, unless a helper or a setting did.
    const owners = filesWithTests(now);
    const isNarrow = before.kind === 'read' && tests.every(({ path, kind }) => owners.has(path) || kind === 'deleted');
    const changed = new Set(tests.map(({ path }) => path));
    const known = filesWithTests(before);
    const skip = isNarrow ? [...owners].filter((file) => !changed.has(file) && known.has(file)) : [];
    const oldSource = new Map(source.map((file) => [file.path, file.before]));
    const run = openCopy({ workspace, tree: to }, options);
    return measure({ root: workspace.root, run, argv, oldSource, now, before, skip });
  });
}

async function measure(trial: Trial): Promise<FixedTests> {
  const { root, run, argv, oldSource, now, before, skip } = trial;
  const skipped = new Set(skip);
  const first = requireEnded(await run(argv, oldSource, { skip }));
  // With no result at all, a build step before the runner failed: the tests do not compile against the old source.
  const unbuilt: TestResult = { id: '(did not build)', file: '', status: 'failed', isSuite: true };
  const isUnbuilt = first.outcome === 'failed' && testsOf(first.report).length === 0;
  if (!isUnbuilt) requireResults(first.report);
  const measured = isUnbuilt ? [unbuilt] : await withFilesHeldBack(trial, first.report);
  const report: TestReport = {
    kind: 'read',
    runners: now.kind === 'read' ? now.runners : [],
    tests: [
      ...measured.filter(({ file }) => !skipped.has(file)),
      ...testsOf(before).filter(({ file }) => skipped.has(file)),
    ],
    cutShort: false,
  };

  const [fails, statuses, statusesBefore] = [failsIn(report), statusesIn(report), statusesIn(before)];
  const isRemoved = (file: string): boolean => oldSource.has(file) && !oldSource.get(file);
  const suspects = testsOf(now).filter((test) => {
    if (test.status !== 'passed') return false;
    if (statuses.has(test.id)) return fails(test);
    // It did not get to run. If it passed at the start, that is the fault of a new test beside it.
    return (fails(test) || isRemoved(test.file)) && statusesBefore.get(test.id) !== 'passed';
  });
  if (suspects.length === 0) {
    if (!isUnbuilt && !measured.some(({ isSuite }) => isSuite))
      await requireCopyIsUsed(run, { root, argv, changed: [...oldSource.keys()], usual: first, skip });
    return { kind: 'measured', fixed: [], report };
  }
  if (suspects.every(({ file }) => skipped.has(file))) return { kind: 'measured', fixed: idsOf(suspects), report };

  const unfit = new Set(failingInCopy(await run(argv, new Map(), { skip }), now, skip));
  const fixed = suspects.filter((test) => !unfit.has(test));
  if (fixed.length === 0)
    throw new CouldNotTell('the tests that fail on the old source fail in an unchanged copy of the project too');
  return { kind: 'measured', fixed: idsOf(fixed), report };
}

/** Mocha stops at the first file that does not load. The others get their turn once that file is taken away. */
async function withFilesHeldBack({ run, argv, oldSource, skip }: Trial, first: TestReport): Promise<TestResult[]> {
  const unloaded: TestResult[] = [];
  let report = first;
  while (report.kind === 'read' && report.cutShort && unloaded.length < MOST_UNLOADED_FILES) {
    const stopper = report.tests.find(({ isSuite, file }) => isSuite && isTestFile(file));
    if (!stopper) break;
    unloaded.push(stopper);
    const without = new Map([...oldSource, ...unloaded.map(({ file }) => [file, undefined] as const)]);
    report = requireEnded(await run(argv, without, { skip })).report;
  }
  return [...unloaded, ...testsOf(report)];
}
