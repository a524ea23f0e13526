import { Refusal } from '../../engine/errors.ts';
import type { TreeId } from '../../engine/evidence.ts';
import { isWithin } from '../../engine/paths.ts';
import { referenceTrees } from '../../engine/reduce-delivery.ts';
import type { BaselineMove } from '../../engine/run.ts';
import { isLive } from '../../engine/steps.ts';
import { isTestFile } from '../../engine/test-files.ts';
import { listSome, oneLine } from '../../engine/text.ts';
import { unfinishedOperation } from '../../workspace/commit/branches.ts';
import { absorb, type HeadMove, headMoves } from '../../workspace/commit/incoming.ts';
import { pathsOutOfScope } from '../checks/drift.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { pathsOfRun } from './proven-files.ts';

export interface BaselinePlan {
  move: BaselineMove;
  /** The files whose changes stop counting as the run's. */
  paths: string[];
  /** The old baseline's snapshot is gone, so the run's own changes cannot be told apart any more. */
  isLost?: boolean;
}

/** What a pull, merge, rebase or switch has brought into `tree`. Without `moves`, git's reflog says what happened. */
export async function planIncoming(handle: RunHandle, tree: TreeId, moves?: HeadMove[]): Promise<BaselinePlan> {
  const { run, workspace } = handle;
  const { branch, commit: head } = await workspace.head();
  const known = moves ?? (run.head && head ? await headMoves(workspace.root, run.head, head) : []);
  const trees = Object.fromEntries(await absorb(workspace, known, referenceTrees(run), tree));
  const changes = await workspace.changes(run.baseline, trees[run.baseline] ?? run.baseline);
  return { move: { trees, tree, branch, head }, paths: changes.map(({ path }) => path) };
}

/**
 * The changes to leave out of a finished run: what git brought in, and later changes to files that are not the run's.
 */
export async function planSinceFinished(handle: RunHandle, incoming: BaselinePlan): Promise<BaselinePlan> {
  const { run, workspace } = handle;
  const finished = run.finishedTree ?? run.tree;
  const own = new Set(await pathsOfRun(handle, finished));
  const recent = (await workspace.changes(finished, incoming.move.tree)).map(({ path }) => path);
  return alsoAbsorbing(
    handle,
    incoming,
    recent.filter((path) => !own.has(path)),
  );
}

async function alsoAbsorbing(handle: RunHandle, incoming: BaselinePlan, changed: string[]): Promise<BaselinePlan> {
  const { run, workspace } = handle;
  const { move } = incoming;
  const paths = changed.filter((path) => isWithin(path, '.'));
  if (paths.every((path) => incoming.paths.includes(path))) return incoming;
  const trees: BaselineMove['trees'] = {};
  for (const old of referenceTrees(run))
    trees[old] = await workspace.editTree(move.trees[old] ?? old, {
      files: new Map(),
      copy: { from: move.tree, paths },
    });
  return { move: { ...move, trees }, paths: [...new Set([...incoming.paths, ...paths])].sort() };
}

/** What `steplamp baseline` would absorb: what git brought in or, failing that, the person's edits outside the scope. */
export async function planBaseline(handle: RunHandle): Promise<BaselinePlan> {
  const { run, workspace } = handle;
  handle.refuseIfForeign();
  await refuseMidOperation(handle);
  const tree = await workspace.snapshot();
  const isLost = await workspace.changes(run.baseline, tree).then(
    () => false,
    () => true,
  );
  if (isLost) {
    const { branch, commit: head } = await workspace.head();
    return { move: { trees: {}, tree, branch, head }, paths: [], isLost };
  }
  const incoming = await planIncoming(handle, tree);
  if (incoming.paths.length > 0) return incoming;
  const outside = (await pathsOutOfScope(handle, tree)).filter((path) => !run.knownWrites.includes(path));
  return alsoAbsorbing(handle, incoming, outside);
}

export function describeBaseline({ paths, isLost }: BaselinePlan): string {
  if (isLost) return "The run's first snapshot is lost, so nothing that has changed so far will count as its work.";
  return paths.length > 0
    ? `These changes came from elsewhere, and will not count as the run's: ${oneLine(listSome(paths, 20))}`
    : "Nothing was pulled in or edited outside the scope, so every change so far still counts as the run's.";
}

export function takeBaseline(handle: RunHandle, { move, isLost }: BaselinePlan): void {
  if (isLost) {
    const weakened = [...new Set(handle.run.edits.flatMap(({ paths }) => paths))].filter(isTestFile);
    handle.issue('person', { type: 'take-baseline', tree: move.tree, branch: move.branch, weakened });
  }
  handle.issue('person', { type: 'move-baseline', ...move });
  if (isLive(handle.run)) handle.issue('person', { type: 'recheck' });
}

export async function refuseMidOperation({ workspace }: RunHandle): Promise<void> {
  const operation = await unfinishedOperation(workspace.root);
  if (operation) throw new Refusal(`${operation} Finish or abort that in git first.`);
}
