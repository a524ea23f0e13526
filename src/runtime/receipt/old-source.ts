import { join } from 'node:path';
import type { Argv } from '../../engine/manifest.ts';
import { isWithin } from '../../engine/paths.ts';
import { listSome, plural } from '../../engine/text.ts';
import type { RunInCopy } from '../../evidence/copy.ts';
import { findFixedTests } from '../../evidence/fixed-tests.ts';
import { failsIn, idsOf, type TestResult, testsOf } from '../../evidence/report.ts';
import type { TestRun } from '../../evidence/run-tests.ts';
import type { Files } from '../../workspace/commit/commit.ts';
import { readCommitted } from '../../workspace/commit/read-files.ts';
import { ifReadable } from '../../workspace/disk.ts';
import { isSameVersion, readVersion } from '../../workspace/file-version.ts';
import { applyChange, CONFLICT } from '../../workspace/merge-versions.ts';
import type { ChangeSource } from '../../workspace/pins.ts';
import type { Versions } from '../../workspace/snapshot/history.ts';
import type { Claims } from './claims.ts';
import type { Covered } from './covered.ts';
import { Findings } from './findings.ts';

export interface OldSourceJob {
  claims: Claims;
  change: ChangeSource;
  /** The checks, on the branch's newest commit. */
  runs: TestRun[];
  /** The failing tests that the receipt says were failing already. */
  oldFailures: TestResult[];
  onRunning(argv: Argv): void;
}

const [OLD, NEW] = ['old', 'new'];

/** Tests what the receipt says of the source without the change. `run` runs a command on the newest commit's files. */
export async function compareWithOldSource(
  { claims, change, runs, oldFailures, onRunning }: OldSourceJob,
  run: RunInCopy,
): Promise<Findings> {
  const findings = new Findings();
  const { fixed: claimed = [], fixedCount = 0 } = claims.tests ?? {};
  const [fixed, failedBefore, doubts] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const isOpen = ({ id }: TestResult): boolean =>
    (claimed.includes(id) && !fixed.has(id)) || (oldFailures.some((test) => test.id === id) && !failedBefore.has(id));
  for (const { argv, report: now } of runs) {
    if (!testsOf(now).some((test) => isOpen(test) || fixed.size < fixedCount)) continue;
    onRunning(argv);
    const job = { workspace: change, argv, from: OLD, to: NEW, before: { kind: 'exit-code-only' } as const, now };
    const result = await findFixedTests(job, run);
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
    return findings;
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
  return findings;
}

/** A change whose other files are on disk, or in `committed`. Unlike two snapshots, it takes no reading of the project. */
export function changeOf(root: string, versions: Versions[], committed: Files): ChangeSource {
  return {
    root,
    changes: async () => versions.map(({ path, kind }) => ({ path, kind })),
    versions: async (_from, _to, paths) => {
      const wanted = new Set(paths);
      return versions.filter(({ path }) => wanted.has(path));
    },
    async read(tree, path) {
      const changed = versions.find((each) => each.path === path);
      if (changed) return (tree === OLD ? changed.before : changed.after)?.content;
      if (committed.has(path) || !isWithin(path, '.')) return committed.get(path)?.content;
      return ifReadable(() => readVersion(join(root, path)))?.content;
    },
  };
}

/** The changed files as they are, and with the covered commits taken back. Whatever was pulled in between is kept. */
export async function withoutCommits(root: string, { tip, commits }: Covered, changed: string[]): Promise<Versions[]> {
  const paths = changed.filter((path) => isWithin(path, '.'));
  const plain = commits.filter(({ parents }) => parents.length < 2);
  const isUnbroken = plain.every(({ parents }, at) => at === 0 || parents[0] === plain[at - 1]?.id);
  const spans = isUnbroken
    ? [[plain.at(-1)?.id, plain[0]?.parents[0]]]
    : plain.map(({ id, parents }) => [id, parents[0]]);
  const newest = await readCommitted(root, tip, paths);
  const read = async (id: string | undefined): Promise<Files> => (id === tip ? newest : readCommitted(root, id, paths));
  const files = new Map(newest);
  for (const [after, before] of spans.toReversed()) {
    const [from, to] = await Promise.all([read(after), read(before)]);
    for (const path of paths) {
      const reverted = await applyChange(files.get(path), from.get(path), to.get(path));
      files.set(path, reverted === CONFLICT ? to.get(path) : reverted);
    }
  }
  return paths.toSorted().flatMap((path): Versions[] => {
    const [before, after] = [files.get(path), newest.get(path)];
    if (isSameVersion(before, after)) return [];
    const isModeOnly = before && after && isSameVersion({ ...before, mode: after.mode }, after);
    return [{ path, kind: !before ? 'added' : !after ? 'deleted' : isModeOnly ? 'mode' : 'modified', before, after }];
  });
}
