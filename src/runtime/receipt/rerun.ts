import { join, relative } from 'node:path';
import { formatCommand } from '../../engine/argv.ts';
import type { Argv } from '../../engine/manifest.ts';
import { describeFailure } from '../../engine/proofs.ts';
import { listSome, plural } from '../../engine/text.ts';
import { type CopyOptions, openCopy, type RunInCopy } from '../../evidence/copy.ts';
import { openLayer } from '../../evidence/layer.ts';
import { countTests, idsOf, type TestResult, testsOf } from '../../evidence/report.ts';
import { runTests, type TestRun } from '../../evidence/run-tests.ts';
import type { Config } from '../../store/formats/config.ts';
import { Store } from '../../store/store.ts';
import type { Files } from '../../workspace/commit/commit.ts';
import { pathsBetween, readCommitted } from '../../workspace/commit/read-files.ts';
import { realPathOf, withTempDir } from '../../workspace/disk.ts';
import { ProjectSetup } from '../runs/project-setup.ts';
import { projectFence } from '../runs/run-fence.ts';
import type { Claims } from './claims.ts';
import type { Covered } from './covered.ts';
import type { Findings } from './findings.ts';
import { changeOf, compareWithOldSource, withoutCommits } from './old-source.ts';

interface Rerun {
  /** The repository's top folder, and the project's. */
  top: string;
  root: string;
  claims: Claims;
  covered: Covered;
  changed: string[];
  /** The files that differ from HEAD. */
  dirty: Promise<string[]>;
  config: Config;
  env: NodeJS.ProcessEnv;
  path?: string;
  onRunning(argv: Argv): void;
}

/** Runs the receipt's checks on its commits, then its tests on the source without them. */
export function rerunChecks(rerun: Rerun, findings: Findings): Promise<void> {
  const { top, root, claims, covered, changed, config, env, onRunning } = rerun;
  return withTempDir(async (temp) => {
    const options: CopyOptions = {
      env: { ...env, CWD: root },
      logPath: join(temp, 'log'),
      timeoutMs: config.proof_timeout_seconds * 1000,
      resultFiles: config.test_results,
      fence: projectFence(new ProjectSetup(new Store(root, env))),
    };
    const { fixedCount = 0, fixed = [], alreadyFailing = [] } = claims.tests ?? {};
    const needsOldSource = fixedCount + fixed.length + alreadyFailing.length > 0;
    const [committed, versions] = await Promise.all([
      differencesFromDisk(rerun),
      needsOldSource ? withoutCommits(root, covered, changed) : [],
    ]);
    const copy = openCopy({ root }, options);
    const inCopy: RunInCopy = (argv, overlay, more) => copy(argv, new Map([...committed, ...overlay]), more);
    const runs: TestRun[] = [];
    for (const argv of claims.checks) {
      onRunning(argv);
      runs.push(await (committed.size > 0 ? inCopy(argv, new Map()) : runTests(argv, { ...options, cwd: root })));
    }
    const oldFailures = judgeRuns(claims, runs, findings);
    if (findings.failed.length > 0 || !claims.tests) return;
    if (needsOldSource) {
      const job = { claims, change: changeOf(root, versions, committed), runs, oldFailures, onRunning };
      const inLayer = committed.size === 0 && openLayer(top, root, options);
      const layered = inLayer && (await compareWithOldSource(job, inLayer));
      // A layer can confirm a claim. Not every tool works under one, so only a real copy can refute it.
      findings.add(layered && layered.failed.length === 0 ? layered : await compareWithOldSource(job, inCopy));
    }
    findings.unchecked.push('That no earlier test was removed or weakened. Read the changes to the tests.');
  });
}

/** The committed version of each file that is otherwise on disk. With any, the checks run in a copy. */
async function differencesFromDisk({ root, covered: { tip }, dirty, path }: Rerun): Promise<Files> {
  const differing = await Promise.all([dirty, pathsBetween(root, 'HEAD', tip, '--ignore-submodules')]);
  const receipt = path && relative(root, realPathOf(path) ?? path);
  const paths = [...new Set(differing.flat())].filter((each) => each !== receipt);
  const files = await readCommitted(root, tip, paths);
  return new Map(paths.map((each) => [each, files.get(each)]));
}

/** Resolves to the failing tests that the receipt says were failing already. */
function judgeRuns({ tests }: Claims, runs: TestRun[], findings: Findings): TestResult[] {
  const excused = new Set(tests?.alreadyFailing);
  const oldFailures = runs.flatMap((run) => {
    const { argv, outcome, report } = run;
    const command = `\`${formatCommand(argv)}\``;
    const { passed, failed } = countTests(report);
    const failing = testsOf(report).filter(({ status }) => status === 'failed');
    const isExcused = outcome === 'failed' && failed > 0 && failing.every(({ id }) => excused.has(id));
    if (outcome !== 'passed' && !isExcused) findings.failed.push(describeFailure(run));
    else if (report.kind !== 'read') findings.confirmed.push(`${command} passes (exit code only).`);
    else if (report.cutShort) findings.failed.push(`${command} ended before its tests did.`);
    else if (outcome === 'passed' && failed > 0)
      findings.failed.push(`${command} exits with 0, but tests fail: ${listSome(idsOf(failing))}`);
    else
      findings.check(passed + failed > 0, `${command}: ${plural(passed, 'test')} passed.`, `${command} ran no test.`);
    return isExcused ? failing : [];
  });
  // Another machine may skip tests that the author's ran.
  const found = runs.map(({ report }) => countTests(report)).reduce((sum, each) => sum + each.passed + each.skipped, 0);
  if (tests && found < tests.passed && findings.failed.length === 0)
    findings.failed.push(
      `The receipt says that ${plural(tests.passed, 'test')} passed, and the checks have only ${found}.`,
    );
  return oldFailures;
}
