import type { CommandResult } from '../engine/evidence.ts';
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
import { openCopy } from './copy.ts';
import { compareReports, filesWithTests, idsOf, type TestReport, testsOf } from './report.ts';
import { splitChange } from './test-side.ts';

export type EarlierResults = { kind: 'measured'; report: TestReport; outcome: CommandResult['outcome'] } | Unknown;

/** Runs the whole command on `from`, for a tree on which it was not run at the time. */
export function runOnTree({
  workspace,
  argv,
  from,
  to,
  now,
  options,
}: Omit<OtherTreeJob, 'before'>): Promise<EarlierResults> {
  return orUnknown(async (): Promise<EarlierResults> => {
    requireResults(now);
    const runEarlier = openCopy({ workspace, tree: from }, options);
    const earlier = requireEnded(await runEarlier(argv, new Map()));
    const { report, outcome } = earlier;
    if (report.kind !== 'read') throw new CouldNotTell('the command gave no result for each test on the earlier files');
    if (outcome === 'passed' && testsOf(report).length > 0) return { kind: 'measured', report, outcome };

    const skip = filesNotInQuestion(report, now);
    const control = await openCopy({ workspace, tree: to }, options)(argv, new Map(), { skip });
    const unfit = new Set(idsOf(failingInCopy(control, now, skip)));
    // If a test fails on both trees, check that the copy did not just load the current source.
    if (
      compareReports(report, now).alreadyFailing.length > 0 &&
      testsOf(report).some(({ status }) => status === 'passed')
    ) {
      const changed = (await splitChange(workspace, from, to, [argv])).source.map(({ path }) => path);
      await requireCopyIsUsed(runEarlier, { root: workspace.root, argv, changed, usual: earlier, skip: [] });
    }
    if (unfit.size === 0) return { kind: 'measured', report, outcome };
    const tests = report.tests.filter(({ id }) => !unfit.has(id));
    if (!tests.some(({ status }) => status === 'failed'))
      return { kind: 'measured', report: { ...report, tests }, outcome: 'passed' };
    return { kind: 'measured', report: { ...report, tests }, outcome };
  });
}

/** Only a failure can be the copy's fault. One file that passed still runs, to show that the copy works at all. */
function filesNotInQuestion(earlier: TestReport, now: TestReport): string[] {
  const failed = new Set(testsOf(earlier).flatMap(({ file, status }) => (status === 'failed' ? file : [])));
  const [before, files] = [filesWithTests(earlier), filesWithTests(now)];
  if (failed.size === 0 || [...failed].some((file) => !files.has(file))) return [];
  return [...files].filter((file) => before.has(file) && !failed.has(file)).slice(1);
}
