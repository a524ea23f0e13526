import { join } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import type { TreeId } from '../../engine/evidence.ts';
import { describeFailure, vouchingCommands } from '../../engine/proofs.ts';
import type { TestSummary } from '../../engine/result.ts';
import { listSome } from '../../engine/text.ts';
import { isSameCode } from '../../engine/tree-id.ts';
import { openCopy } from '../../evidence/copy.ts';
import { compareReports, idsOf, type TestResult, testsOf } from '../../evidence/report.ts';
import type { TestRun } from '../../evidence/run-tests.ts';
import { replaceFile } from '../../store/files.ts';
import type { Files } from '../../workspace/commit/commit.ts';
import { readCommitted } from '../../workspace/commit/read-files.ts';
import { isSameContent } from '../../workspace/merge-versions.ts';
import { inTurn, mayRepeat, type ProofSetting } from '../checks/command-turn.ts';
import { PROOFS_DIR } from '../checks/running-proof.ts';
import { masked, readSaved, savedResults } from '../checks/saved-results.ts';
import type { RunHandle } from '../runs/run-handle.ts';

interface Candidate {
  /** The snapshot that was proven. */
  tree: TreeId;
  files: Files;
  /** The paths where the commit may differ from that snapshot. */
  mayDiffer: string[];
}

/** The tests that the proof of `tree` ran and its commit lacks, since they are the person's uncommitted work. */
interface UncommittedTests {
  tree: TreeId;
  tests: Pick<TestResult, 'id' | 'status'>[];
}

/**
 * Runs the checks on a copy without the person's uncommitted edits, which the commit will lack. Refuses if they fail
 * there.
 */
export async function refuseUnlessPassingAlone(
  handle: RunHandle,
  setting: ProofSetting,
  candidate: Candidate,
): Promise<void> {
  const { run, workspace } = handle;
  const { tree } = candidate;
  const without = await differencesOf(handle, candidate);
  const commands = without.size > 0 ? vouchingCommands(run).filter((argv) => mayRepeat(handle, argv)) : [];
  const missing = new Map<string, TestResult>();
  for (const argv of commands) {
    const purpose = 'without your other edits';
    const result = await inTurn(handle, setting, { label: 'commit-alone', argv, purpose }, async ({ options }) => {
      const inCopy = openCopy({ workspace, tree }, options);
      try {
        const alone = await inCopy(argv, without);
        // A failure counts only if the same copy, with the edits, does not have it.
        return { alone, fails: alone.outcome === 'failed' && hasNewFailure(alone, await inCopy(argv, new Map())) };
      } catch {
        // If the copy cannot be made, the commit is allowed, since nothing shows that it is wrong.
        return undefined;
      }
    });
    if (result?.fails)
      throw new Refusal(
        `${describeFailure(result.alone)}\n\nNothing was committed: the checks passed only with your uncommitted edits to ${listSome([...without.keys()])}. Commit the ones that they need, and finish again.`,
      );
    const proven = savedResults(handle, argv, tree)?.report;
    const ran = result ? testsOf(masked(result.alone.report)) : [];
    // A file that does not load in the copy says nothing about which tests it has.
    if (!proven || ran.some(({ isSuite }) => isSuite) || result?.alone.report.kind !== 'read') continue;
    const kept = new Set(idsOf(ran));
    for (const test of testsOf(proven)) if (!kept.has(test.id)) missing.set(test.id, test);
  }
  const tests = [...missing.values()].map(({ id, status }) => ({ id, status }));
  replaceFile(pathOf(handle), JSON.stringify({ tree, tests } satisfies UncommittedTests));
}

/** The proof's results for the tests that a clone will have. */
export function asCommitted(handle: RunHandle, tree: TreeId, summary: TestSummary): TestSummary {
  const saved = readSaved<UncommittedTests>(pathOf(handle));
  if (!saved || !isSameCode(saved.tree, tree)) return summary;
  const missing = new Set(saved.tests.map(({ id }) => id));
  return {
    ...summary,
    passed: Math.max(0, summary.passed - saved.tests.filter(({ status }) => status === 'passed').length),
    fixed: summary.fixed.filter((id) => !missing.has(id)),
    alreadyFailing: summary.alreadyFailing.filter((id) => !missing.has(id)),
  };
}

/** The commit's version of each file that the proof saw otherwise. */
async function differencesOf({ run, workspace }: RunHandle, { tree, files, mayDiffer }: Candidate): Promise<Files> {
  if (mayDiffer.length === 0) return new Map();
  const [proven, inHead] = await Promise.all([
    workspace.readFiles(tree, mayDiffer),
    readCommitted(workspace.root, run.merging ?? (await workspace.head()).commit, mayDiffer),
  ]);
  const inCommit = mayDiffer.map((path) => [path, (files.has(path) ? files : inHead).get(path)] as const);
  return new Map(inCommit.filter(([path, version]) => !isSameContent(version, proven.get(path))));
}

function hasNewFailure(alone: TestRun, control: TestRun): boolean {
  return control.outcome === 'passed' || compareReports(control.report, alone.report).broken.length > 0;
}

function pathOf({ dir }: RunHandle): string {
  return join(dir, PROOFS_DIR, 'uncommitted-tests.json');
}
