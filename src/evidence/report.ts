export type TestStatus = 'passed' | 'failed' | 'skipped';

export interface TestResult {
  /** Such as `test/sum.test.js > sum > adds`. The second test of the same name ends in ` (2)`. */
  id: string;
  /** From the project's root. Empty where the runner does not say. */
  file: string;
  status: TestStatus;
  /** Not one test, but a file, package or suite that failed to load, compile or finish. */
  isSuite?: true;
}

export type TestReport =
  | {
      kind: 'read';
      runners: string[];
      tests: TestResult[];
      /** A runner started and never reached its end, as after `process.exit(0)`. */
      cutShort: boolean;
      /** The file of each outermost Python module that the tests loaded, by its name. */
      modules?: Record<string, string>;
    }
  /** No known runner took part: the command is a linter, say. */
  | { kind: 'exit-code-only' }
  | { kind: 'unreadable'; why: string };

/** Lists of ids. */
export interface ReportChanges {
  /** Ran before, and are not listed now. A renamed test is both gone and added. */
  gone: string[];
  newlySkipped: string[];
  /** Fail now and did not before. A new test that fails is among them. */
  broken: string[];
  alreadyFailing: string[];
  nowPassing: string[];
  added: string[];
}

export const ID_SEPARATOR = ' > ';

export function testsOf(report: TestReport): TestResult[] {
  return report.kind === 'read' ? report.tests : [];
}

export function countTests(report: TestReport): Record<TestStatus, number> {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const { status } of testsOf(report)) counts[status]++;
  return counts;
}

export function compareReports(before: TestReport, after: TestReport): ReportChanges {
  const [was, is] = [statusesIn(before), statusesIn(after)];
  const ran = testsOf(before).filter(({ status, isSuite }) => status !== 'skipped' && !isSuite);
  const now = testsOf(after);
  const [failedBefore, failsNow] = [failsIn(before), failsIn(after)];
  return {
    // The tests of a file that does not load are broken with it, not gone.
    gone: idsOf(ran.filter((test) => !is.has(test.id) && !failsNow(test))),
    newlySkipped: idsOf(ran.filter(({ id }) => is.get(id) === 'skipped')),
    broken: idsOf(now.filter(({ id, status }) => status === 'failed' && was.get(id) !== 'failed')),
    alreadyFailing: idsOf(now.filter(({ id, status }) => status === 'failed' && was.get(id) === 'failed')),
    nowPassing: idsOf(now.filter((test) => test.status === 'passed' && failedBefore(test))),
    added: idsOf(now.filter(({ id, isSuite }) => !isSuite && !was.has(id))),
  };
}

/** Tells whether a test failed in a report, by itself or because its file or package did not load. */
export function failsIn(report: TestReport): (test: TestResult) => boolean {
  const statuses = statusesIn(report);
  const unloaded = new Set(testsOf(report).flatMap(({ file, isSuite }) => (isSuite ? file : [])));
  return ({ id, file }) => {
    if (statuses.has(id)) return statuses.get(id) === 'failed';
    const folder = file.includes('/') ? file.slice(0, file.lastIndexOf('/')) : '.';
    return unloaded.has(file) || unloaded.has(folder) || unloaded.has('');
  };
}

export function statusesIn(report: TestReport): Map<string, TestStatus> {
  return new Map(testsOf(report).map(({ id, status }) => [id, status]));
}

export function idsOf(tests: readonly TestResult[]): string[] {
  return tests.map(({ id }) => id);
}

export function filesWithTests(...reports: TestReport[]): Set<string> {
  return new Set(reports.flatMap(testsOf).flatMap(({ file }) => file || []));
}
