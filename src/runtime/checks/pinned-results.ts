import type { TreeId } from '../../engine/evidence.ts';
import { type Argv, sameCommand } from '../../engine/manifest.ts';
import { codeOfTree, isSameCode } from '../../engine/tree-id.ts';
import { runOnTree } from '../../evidence/earlier-tree.ts';
import type { TestReport } from '../../evidence/report.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { environmentDigest, inTurn, mayRepeat, type ProofSetting } from './command-turn.ts';
import { recentResult } from './recent-result.ts';
import { masked, remembered, type SavedResults, savedResults, saveResults } from './saved-results.ts';

interface Question {
  argv: Argv;
  pin: TreeId;
  /** The tree that the command has just run on, and its report there. */
  tree: TreeId;
  now: TestReport;
}

/** How a command did on a pinned tree. If no recent run has that result either, a test command runs on a copy. */
export async function resultsAtPin(
  handle: RunHandle,
  setting: ProofSetting,
  { argv, pin, tree, now }: Question,
): Promise<SavedResults | undefined> {
  const { run, workspace } = handle;
  // The person may have edited a file between their approval and the starting run.
  const isStart = pin === run.pins[0] && run.baseline === run.start?.tree;
  const startTree = isStart ? run.startResults?.find((each) => sameCommand(each.argv, argv))?.tree : undefined;
  const saved = savedResults(handle, argv, pin) ?? (startTree ? savedResults(handle, argv, startTree) : undefined);
  if (now.kind !== 'read' || saved?.outcome === 'passed' || isSameCode(pin, tree)) return saved;
  const recent = saved ? undefined : await recentResult(handle, setting, argv, pin);
  if (recent) return recent.saved;
  // Tests may have failed only because Claude's hooks had not set their variables yet.
  if (saved?.environment === (await environmentDigest(handle, setting)) || !mayRepeat(handle, argv)) return saved;

  const copy = await remembered(handle, ['pinned', argv, codeOfTree(pin), codeOfTree(tree)], () =>
    inTurn(
      handle,
      setting,
      { label: 'old-tree', argv, purpose: 'on a copy of the starting files' },
      async ({ options, environment }) => {
        const ran = await runOnTree({ workspace, argv, from: pin, to: tree, now, options });
        if (ran.kind === 'measured')
          saveResults(handle, argv, pin, { outcome: ran.outcome, report: masked(ran.report), environment });
        return { kind: ran.kind };
      },
    ),
  );
  return copy.kind === 'measured' ? savedResults(handle, argv, pin) : saved;
}
