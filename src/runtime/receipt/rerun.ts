import { join, relative } from 'node:path';
import { formatCommand } from '../../engine/argv.ts';
import type { TreeId } from '../../engine/evidence.ts';
import type { Argv } from '../../engine/manifest.ts';
import { isWithin } from '../../engine/paths.ts';
import { describeFailure } from '../../engine/proofs.ts';
import { listSome, plural } from '../../engine/text.ts';
import { type CopyOptions, openCopy } from '../../evidence/copy.ts';
import { runNewTestsOnOldSource } from '../../evidence/fixed-tests.ts';
import { countTests, failsIn, idsOf, type TestResult, testsOf } from '../../evidence/report.ts';
import { runTests, type TestRun } from '../../evidence/run-tests.ts';
import type { Config } from '../../store/formats/config.ts';
import { Store } from '../../store/store.ts';
import { gitIn, listPaths, readCommitted, uncommittedPaths } from '../../workspace/commit/read-files.ts';
import { realPathOf, withTempDir } from '../../workspace/disk.ts';
import type { FileVersion } from '../../workspace/file-version.ts';
import { applyChange, CONFLICT } from '../../workspace/merge-versions.ts';
import { openWorkspace, type Workspace } from '../../workspace/workspace.ts';
import { ProjectSetup } from '../runs/project-setup.ts';
import { projectFence } from '../runs/run-fence.ts';
import type { Claims } from './claims.ts';
import type { Covered } from './covered.ts';

export class Findings {
  readonly confirmed: string[] = [];
  readonly failed: string[] = [];
  readonly unchecked: string[] = [];

  check(holds: boolean, confirmed: string, failed: string): void {
    if (holds) this.confirmed.push(confirmed);
    else this.failed.push(failed);
  }
}

interface Rerun {
  root: string;
  claims: Claims;
  covered: Covered;
  changed: string[];
  config: Config;
  env: NodeJS.ProcessEnv;
  path?: string;
  onRunning(argv: Argv): void;
}

type Files = Map<string, FileVersion | undefined>;

/** Runs the receipt's checks on its commits, then its tests on the source without them. */
export function rerunChecks(rerun: Rerun, findings: Findings): Promise<void> {
  const { root, claims, config, env } = rerun;
  return withTempDir(async (temp) => {
    const options: CopyOptions = {
      env: { ...env, CWD: root },
      logPath: join(temp, 'log'),
      timeoutMs: config.proof_timeout_seconds * 1000,
      resultFiles: config.test_results,
      fence: projectFence(new ProjectSetup(new Store(root, env))),
    };
    const committed = await differencesFromDisk(rerun);
    const inCopy = openCopy({ root }, options);
    const runs: TestRun[] = [];
    for (const argv of claims.checks) {
      rerun.onRunning(argv);
      runs.push(await (committed.size > 0 ? inCopy(argv, committed) : runTests(argv, { ...options, cwd: root })));
    }
    const oldFailures = judgeRuns(claims, runs, findings);
    if (findings.failed.length > 0 || !claims.tests) return;
    if (claims.tests.fixedCount + claims.tests.fixed.length + oldFailures.length > 0) {
      const workspace = openWorkspace({ root, storeDir: join(temp, 'trees') });
      await compareWithOldSource({ rerun, workspace, committed, runs, oldFailures, options }, findings);
    }
    findings.unchecked.push('That no earlier test was removed or weakened. Read the changes to the tests.');
  });
}

/** The committed version of each file that is otherwise on disk. With any, the checks run in a copy. */
async function differencesFromDisk({ root, covered: { tip }, path }: Rerun): Promise<Files> {
  const [dirty, ofOtherCommit] = await Promise.all([
    uncommittedPaths(root),
    listPaths(
      gitIn(root),
      'diff-tree',
      '-r',
      '--name-only',
      '--no-renames',
      '--relative',
      '--ignore-submodules',
      'HEAD',
      tip,
    ),
  ]);
  const receipt = path && relative(root, realPathOf(path) ?? path);
  const paths = [...new Set([...dirty, ...ofOtherCommit])].filter((each) => each !== receipt);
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

interface Comparing {
  rerun: Rerun;
  workspace: Workspace;
  committed: Files;
  runs: TestRun[];
  oldFailures: TestResult[];
  options: CopyOptions;
}

async function compareWithOldSource(comparing: Comparing, findings: Findings): Promise<void> {
  const { rerun, workspace, committed, runs, oldFailures, options } = comparing;
  const { fixed: claimed = [], fixedCount = 0 } = rerun.claims.tests ?? {};
  const edit = (tree: TreeId, files: Files): Promise<TreeId> =>
    workspace.editTree(tree, { files, copy: { from: tree, paths: [] } });
  const [onDisk, old] = await Promise.all([workspace.snapshot(), withoutCommits(rerun)]);
  const to = committed.size > 0 ? await edit(onDisk, committed) : onDisk;
  const from = await edit(to, old);
  const [fixed, failedBefore, doubts] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const isOpen = ({ id }: TestResult): boolean =>
    (claimed.includes(id) && !fixed.has(id)) || (oldFailures.some((test) => test.id === id) && !failedBefore.has(id));
  for (const { argv, report: now } of runs) {
    if (!testsOf(now).some((test) => isOpen(test) || fixed.size < fixedCount)) continue;
    rerun.onRunning(argv);
    const result = await runNewTestsOnOldSource({
      workspace,
      argv,
      from,
      to,
      before: { kind: 'exit-code-only' },
      now,
      options,
    });
    if (result.kind === 'unknown') doubts.add(result.why);
    else {
      for (const id of result.fixed) fixed.add(id);
      for (const { id } of oldFailures.filter(failsIn(result.report))) failedBefore.add(id);
    }
  }
  const passing = new Set(
    runs.flatMap(({ report }) => idsOf(testsOf(report).filter(({ status }) => status === 'passed'))),
  );
  const notFixed = claimed.filter((id) => !fixed.has(id));
  const notOld = idsOf(oldFailures).filter((id) => !failedBefore.has(id));
  const fail = (lead: string, ids: string[]): unknown =>
    ids.length > 0 && findings.failed.push(`${lead}: ${listSome(ids, 20)}`);
  if (doubts.size > 0 && (notFixed.length + notOld.length > 0 || fixed.size < fixedCount)) {
    findings.failed.push(`Could not tell which tests fail without the change: ${[...doubts].join('; ')}.`);
    return;
  }
  fail(
    'These are said to be fixed, but did not run or did not pass',
    notFixed.filter((id) => !passing.has(id)),
  );
  fail(
    'These are said to be fixed, but pass without the change',
    notFixed.filter((id) => passing.has(id)),
  );
  fail('These are said to have been failing already, but pass without the change', notOld);
  if (oldFailures.length > 0 && notOld.length === 0)
    findings.confirmed.push(`The failing tests fail without the change too: ${listSome(idsOf(oldFailures))}`);
  if (notFixed.length === 0 && fixedCount + claimed.length > 0)
    findings.check(
      fixed.size >= fixedCount,
      `These fail without the change, and pass with it: ${listSome(claimed, 20)}`,
      `The receipt says that ${plural(fixedCount, 'test')} were fixed, and only ${fixed.size} fail without the change.`,
    );
}

/** The changed files with the covered commits taken back, newest first, and whatever was pulled in between kept. */
async function withoutCommits({ root, covered: { tip, commits }, changed }: Rerun): Promise<Files> {
  const paths = changed.filter((path) => isWithin(path, '.'));
  const plain = commits.filter(({ parents }) => parents.length < 2);
  const read = (commit: string | undefined): Promise<Files> => readCommitted(root, commit, paths);
  const isUnbroken = plain.every(({ parents }, at) => at === 0 || parents[0] === plain[at - 1]?.id);
  const spans = isUnbroken
    ? [[plain.at(-1)?.id, plain[0]?.parents[0]]]
    : plain.map(({ id, parents }) => [id, parents[0]]);
  const files = await read(tip);
  for (const [after, before] of spans.toReversed()) {
    const [from, to] = await Promise.all([read(after), read(before)]);
    for (const path of paths) {
      const reverted = await applyChange(files.get(path), from.get(path), to.get(path));
      files.set(path, reverted === CONFLICT ? to.get(path) : reverted);
    }
  }
  return files;
}
