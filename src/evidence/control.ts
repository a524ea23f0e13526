import { posix } from 'node:path';
import { convertPathToPattern, glob } from 'tinyglobby';
import { messageOf } from '../engine/errors.ts';
import type { Argv } from '../engine/manifest.ts';
import { isTestFile } from '../engine/test-files.ts';
import type { RunInCopy } from './copy.ts';
import { countTests, statusesIn, type TestReport, type TestResult, testsOf } from './report.ts';
import type { TestRun } from './run-tests.ts';
import { asFile } from './test-side.ts';

// A run in a copy of the project can mislead in two ways. The copy may lack something, so that correct code fails. Or
// its tests may load the original's source, so that they pass whatever the copy holds. A control run rules out each.

/** Shown as "could not tell". */
export interface Unknown {
  kind: 'unknown';
  why: string;
}

export class CouldNotTell extends Error {}

export const CODE_FILE = /\.(?:[cm]?[jt]sx?|vue|svelte|py|go|rs|java|kt|scala|rb|php|c|cc|cpp|h|cs|swift|exs?|sh)$/;
const TOOLING = /(?:^|\/)(?:\.|scripts?\/|tools\/|[^/]*(?:config|setup)[^/]*$)/;
const MOST_BROKEN_FILES = 500;

/** Turns any error in the copy into "could not tell", so that it never fails the run. */
export async function orUnknown<Result>(measure: () => Promise<Result>): Promise<Result | Unknown> {
  try {
    return await measure();
  } catch (error) {
    const why = messageOf(error);
    return { kind: 'unknown', why: error instanceof CouldNotTell ? why : `the project could not be copied: ${why}` };
  }
}

export function requireResults(...reports: TestReport[]): void {
  if (reports.some(({ kind }) => kind !== 'read')) throw new CouldNotTell('the command gives no result for each test');
}

export function requireEnded(run: TestRun): TestRun {
  if (run.outcome === 'timeout') throw new CouldNotTell('the tests timed out in a copy of the project');
  if (run.outcome === 'not-run') throw new CouldNotTell('the tests did not run in a copy of the project');
  return run;
}

/** The tests that pass in the project, and not in an unchanged copy of it. Nothing can be learnt about those there. */
export function failingInCopy(control: TestRun, now: TestReport, skip: string[]): TestResult[] {
  const [statuses, skipped] = [statusesIn(requireEnded(control).report), new Set(skip)];
  const expected = testsOf(now).filter(({ status, file }) => status === 'passed' && !skipped.has(file));
  // A name that holds the time is never seen twice, so a missing test counts only if too few passed.
  const areAllThere = countTests(control.report).passed >= expected.length && control.outcome === 'passed';
  const failing = expected.filter(({ id }) => (statuses.has(id) ? statuses.get(id) !== 'passed' : !areAllThere));
  if (
    control.report.kind !== 'read' ||
    (failing.length > 0 && !testsOf(control.report).some(({ status }) => status === 'passed'))
  )
    throw new CouldNotTell('the tests do not pass in a copy of the project');
  return failing;
}

/**
 * Checks that the tests load the copy's source, by breaking it around `changed` and expecting worse results than
 * `usual`.
 */
export async function requireCopyIsUsed(
  run: RunInCopy,
  { root, argv, changed, usual, skip }: { root: string; argv: Argv; changed: string[]; usual: TestRun; skip: string[] },
): Promise<void> {
  const code = changed.filter((path) => CODE_FILE.test(path) && !path.startsWith('../'));
  if (code.length === 0) return;
  const patterns = code.map((path) => {
    const [top = '', ...rest] = path.split('/');
    return `${rest.length > 0 ? `${convertPathToPattern(top)}/**/` : ''}*${posix.extname(path)}`;
  });
  const near = await glob([...new Set(patterns)], { cwd: root, ignore: ['**/node_modules', '**/site-packages'] });
  const paths = [...code, ...near.filter((path) => !isTestFile(path) && !TOOLING.test(path))].slice(
    0,
    MOST_BROKEN_FILES,
  );
  const broken = await run(argv, new Map(paths.map((path) => [path, asFile(')]} this does not compile\n')])), { skip });
  if (!isWorse(requireEnded(broken), usual))
    throw new CouldNotTell('the tests do not load the source from a copy of the project');
}

/** Whether anything that passed in `usual` does not pass in `run`. */
export function isWorse(run: TestRun, usual: TestRun): boolean {
  const statuses = statusesIn(run.report);
  // A name that holds the time is never seen twice, so those that are missing are counted instead.
  const passed = (report: TestReport): TestResult[] => testsOf(report).filter(({ status }) => status === 'passed');
  return (
    (run.outcome === 'failed' && usual.outcome === 'passed') ||
    passed(run.report).length < passed(usual.report).length ||
    passed(usual.report).some(({ id }) => statuses.get(id) === 'failed')
  );
}
