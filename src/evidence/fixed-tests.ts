import { posix } from 'node:path';
import type { Argv } from '../engine/manifest.ts';
import { isTestFile } from '../engine/test-files.ts';
import type { ChangeSource } from '../workspace/pins.ts';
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
import { failsIn, filesWithTests, idsOf, statusesIn, type TestReport, type TestResult, testsOf } from './report.ts';
import { splitChange } from './test-side.ts';

export type FixedTests =
  | {
      kind: 'measured';
      /** Tests that pass now, and fail on the old source. */
      fixed: string[];
      /** Unchanged tests that failed on the old source before, and pass on it this time. */
      flaky: string[];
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
  /** Whether a test is the same as when `before` was taken. */
  isUnchanged(test: TestResult): boolean;
}

const MOST_UNLOADED_FILES = 5;
const LISTS_DEPENDENCIES = /^(?:package\.json|pyproject\.toml|requirements.*\.txt|.*[.-]lock(?:\.\w+)?)$/;

/** Runs the tests of `to` on the source of `from`. */
export function runNewTestsOnOldSource(job: OtherTreeJob): Promise<FixedTests> {
  return findFixedTests(job, openCopy({ workspace: job.workspace, tree: job.to }, job.options));
}

/** The same, given a way to run a command on the files of `to`. */
export function findFixedTests(
  { workspace, argv, from, to, before, now }: Omit<OtherTreeJob, 'workspace' | 'options'> & { workspace: ChangeSource },
  run: RunInCopy,
): Promise<FixedTests> {
  return orUnknown(async (): Promise<FixedTests> => {
    requireResults(now);
    const { tests, source, prose } = await splitChange(workspace, from, to, [argv], [before, now]);
    const failedBefore = failsIn(before);
    const turned = testsOf(now).filter((test) => test.status === 'passed' && failedBefore(test));
    const none = { kind: 'measured' as const, fixed: [], flaky: [] };
    if (source.length === 0 && (turned.length === 0 || prose.length === 0)) return { ...none, report: now };
    if (tests.length === 0 && before.kind === 'read' && turned.length === 0) return { ...none, report: before };

    // A file that did not change has its results from the start, unless a helper or a setting did. One failure may
    // have been chance, though, so a test that has turned green must fail on the old source once more.
    const owners = filesWithTests(now);
    const isNarrow = before.kind === 'read' && tests.every(({ path, kind }) => owners.has(path) || kind === 'deleted');
    const changed = new Set(tests.map(({ path }) => path));
    const known = filesWithTests(before);
    const needed = new Set([...changed, ...turned.map(({ file }) => file)]);
    const skip = isNarrow ? [...owners].filter((file) => !needed.has(file) && known.has(file)) : [];
    const oldSource = new Map([...source, ...prose].map((file) => [file.path, file.before]));
    const isUnchanged = ({ file }: TestResult): boolean => isNarrow && !changed.has(file);
    return measure({ root: workspace.root, run, argv, oldSource, now, before, skip, isUnchanged });
  });
}

async function measure(trial: Trial): Promise<FixedTests> {
  const { root, run, argv, oldSource, now, before, skip, isUnchanged } = trial;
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
    // The test did not run. If it passed at the start, a new test in its file broke the file, so it is not counted as
    // fixed.
    return (fails(test) || isRemoved(test.file)) && statusesBefore.get(test.id) !== 'passed';
  });
  const failedBefore = failsIn(before);
  const hasTurned = (test: TestResult): boolean => test.status === 'passed' && isUnchanged(test) && failedBefore(test);
  const flipped = idsOf(testsOf(now).filter((test) => hasTurned(test) && statuses.get(test.id) === 'passed'));
  // The copy has today's dependencies, so a test that needed the new ones passes there too.
  const hasNewDependencies = [...oldSource.keys()].some((path) => LISTS_DEPENDENCIES.test(posix.basename(path)));
  const found = (fixed: TestResult[]): FixedTests =>
    hasNewDependencies
      ? { kind: 'measured', fixed: [...idsOf(fixed), ...flipped], flaky: [], report }
      : { kind: 'measured', fixed: idsOf(fixed), flaky: flipped, report };
  if (suspects.length === 0 && !isUnbuilt && !measured.some(({ isSuite }) => isSuite)) {
    // The control uses the whole suite, since a flaky test may load no source at all.
    const asked = flipped.length > 0 ? { usual: { ...first, report }, skip: [] } : { usual: first, skip };
    await requireCopyIsUsed(run, { root, argv, changed: [...oldSource.keys()], ...asked });
  }
  if (suspects.every(hasTurned)) return found(suspects);

  const unfit = new Set(failingInCopy(await run(argv, new Map(), { skip }), now, skip));
  const fixed = suspects.filter((test) => !unfit.has(test));
  if (fixed.length === 0)
    throw new CouldNotTell('the tests that fail on the old source fail in an unchanged copy of the project too');
  return found(fixed);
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
