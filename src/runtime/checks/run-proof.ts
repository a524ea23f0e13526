import { basename } from 'node:path';
import type { TestTally, TreeId } from '../../engine/evidence.ts';
import type { Argv } from '../../engine/manifest.ts';
import type { ProofRecord } from '../../engine/run.ts';
import { START } from '../../engine/start.ts';
import { expectsRed } from '../../engine/steps.ts';
import { countTests, failsIn, idsOf, statusesIn, type TestReport, testsOf } from '../../evidence/report.ts';
import { runTests, type TestRun } from '../../evidence/run-tests.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { inTurn, mayRepeat, type ProofSetting } from './command-turn.ts';
import { resultsAtPin } from './pinned-results.ts';
import { masked, savedResults, saveResults } from './saved-results.ts';

export interface Job {
  step: string;
  argv: Argv;
}

type Attempt = TestRun & { log: string; startedAt: number; environment: string };

/** The journal keeps this many names of each kind. */
export const MOST_NAMES = 500;

/** More new failures than this are taken to be real, without a second run. */
const MOST_FLAKES = 5;

/** Runs one command on the project's files, and sorts its failing tests into new, already failing and flaky. */
export async function runProof(handle: RunHandle, setting: ProofSetting, job: Job, tree: TreeId): Promise<ProofRecord> {
  const { step, argv } = job;
  const attempt = (): Promise<Attempt> =>
    inTurn(handle, setting, { label: step, argv }, async ({ options, ...turn }) => {
      const ran = await runTests(argv, options);
      return { ...ran, ...turn, report: masked(ran.report), log: basename(options.logPath) };
    });
  const earlier = savedResults(handle, argv, tree);
  const first = await attempt();
  const { report, environment, ...result } = mayBeFlaky(handle, job, first) ? await attempt() : first;
  if (result.outcome === 'passed' || result.outcome === 'failed')
    saveResults(handle, argv, tree, { outcome: result.outcome, report, environment });

  const [pin] = handle.run.pins;
  const needsStart = pin !== undefined && step !== START && testsOf(report).some(({ status }) => status === 'failed');
  const before = needsStart ? (await resultsAtPin(handle, setting, { argv, pin, tree, now: report }))?.report : report;
  const tally = tallyOf(report, before);
  const others = [first.report, ...(earlier?.environment === environment ? [earlier.report] : [])];
  const flaky = [...new Set(others.flatMap((other) => (other === report ? [] : flips(other, report))))];
  return {
    ...result,
    startedAt: first.startedAt,
    step,
    tree,
    tests: tally && flaky.length > 0 ? { ...tally, flaky: flaky.slice(0, MOST_NAMES) } : tally,
    unreadable: report.kind === 'unreadable' ? report.why : undefined,
  };
}

/** `before` is the starting tree's report, if it is known. */
export function tallyOf(report: TestReport, before: TestReport | undefined): TestTally | undefined {
  if (report.kind !== 'read') return undefined;
  const failed = idsOf(report.tests.filter(({ status }) => status === 'failed'));
  const was = before && failed.length > 0 ? statusesIn(before) : undefined;
  const failing = failed.filter((id) => was?.get(id) !== 'failed');
  return {
    ...countTests(report),
    newFailures: failing.length,
    failing: failing.slice(0, MOST_NAMES),
    alreadyFailing: failed.filter((id) => was?.get(id) === 'failed').slice(0, MOST_NAMES),
    cutShort: report.cutShort || undefined,
  };
}

/** True if a few tests fail that were not seen to fail at the start or in a red step, so that a second run could tell. */
function mayBeFlaky(handle: RunHandle, { step, argv }: Job, { outcome, report }: TestRun): boolean {
  const { steps, pins } = handle.run;
  if (outcome !== 'failed' || step === START || steps.some((each) => each.id === step && expectsRed(each)))
    return false;
  const failedBefore = pins.flatMap((pin) => savedResults(handle, argv, pin)?.report ?? []).map(failsIn);
  const unexpected = testsOf(report).filter(
    (test) => test.status === 'failed' && !failedBefore.some((hasFailed) => hasFailed(test)),
  );
  const areFew = unexpected.length > 0 && unexpected.length <= MOST_FLAKES;
  return areFew && !unexpected.some(({ isSuite }) => isSuite) && mayRepeat(handle, argv);
}

function flips(first: TestReport, second: TestReport): string[] {
  const was = statusesIn(first);
  const opposite = { passed: 'failed', failed: 'passed', skipped: 'nothing' };
  return idsOf(testsOf(second).filter(({ id, status }) => was.get(id) === opposite[status]));
}
