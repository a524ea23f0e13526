import { Refusal } from '../../engine/errors.ts';
import type { TreeId } from '../../engine/evidence.ts';
import { describeFailure, latestProof, vouchingCommands } from '../../engine/proofs.ts';
import { listSome } from '../../engine/text.ts';
import { openCopy } from '../../evidence/copy.ts';
import { compareReports } from '../../evidence/report.ts';
import type { TestRun } from '../../evidence/run-tests.ts';
import type { Files } from '../../workspace/commit/commit.ts';
import { readCommitted } from '../../workspace/commit/read-files.ts';
import { isSameContent } from '../../workspace/merge-versions.ts';
import { inTurn, mayRepeat, type ProofSetting } from '../checks/command-turn.ts';
import type { RunHandle } from '../runs/run-handle.ts';

interface Candidate {
  /** The snapshot that was proven. */
  tree: TreeId;
  files: Files;
  /** The paths of the person's edits that stay out of the commit. */
  leftAlone: string[];
}

/** The proof saw the person's uncommitted edits, which the commit will lack. Refuses if the tests depend on them. */
export async function refuseUnlessPassingAlone(
  handle: RunHandle,
  setting: ProofSetting,
  { tree, files, leftAlone }: Candidate,
): Promise<void> {
  const { run, workspace } = handle;
  const commands = vouchingCommands(run).filter((argv) => latestProof(run, argv)?.tests && mayRepeat(handle, argv));
  if (leftAlone.length === 0 || commands.length === 0) return;
  const [proven, inHead] = await Promise.all([
    workspace.readFiles(tree, leftAlone),
    readCommitted(workspace.root, run.merging ?? (await workspace.head()).commit, leftAlone),
  ]);
  const inCommit = leftAlone.map((path) => [path, (files.has(path) ? files : inHead).get(path)] as const);
  const without = new Map(inCommit.filter(([path, version]) => !isSameContent(version, proven.get(path))));
  if (without.size === 0) return;
  for (const argv of commands) {
    const purpose = 'without your other edits';
    const failure = await inTurn(handle, setting, { label: 'commit-alone', argv, purpose }, async ({ options }) => {
      const inCopy = openCopy({ workspace, tree }, options);
      try {
        const alone = await inCopy(argv, without);
        // A failure counts only if the same copy, with the edits, does not have it.
        const fails = alone.outcome === 'failed' && hasNewFailure(alone, await inCopy(argv, new Map()));
        return fails ? alone : undefined;
      } catch {
        // A copy that cannot be made shows nothing against the commit.
        return undefined;
      }
    });
    if (failure)
      throw new Refusal(
        `${describeFailure(failure)}\n\nNothing was committed: the tests pass only with your uncommitted edits to ${listSome([...without.keys()])}. Commit the ones that they need, and finish again.`,
      );
  }
}

function hasNewFailure(alone: TestRun, control: TestRun): boolean {
  return control.outcome === 'passed' || compareReports(control.report, alone.report).broken.length > 0;
}
