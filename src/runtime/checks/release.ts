import type { Step } from '../../engine/run.ts';
import { listSome } from '../../engine/text.ts';
import type { RunHandle } from '../runs/run-handle.ts';

// A release cannot be taken back, so what goes out must be the tree that was proven before its gate.

/** Why the gate that lets a release out may not be approved. */
export async function whyNotApprovable(
  { workspace }: RunHandle,
  gated: Step | undefined,
  tree: string,
): Promise<string | undefined> {
  if (gated?.releaseTree === undefined) return undefined;
  const changes = await workspace.changes(gated.releaseTree, tree);
  return objection(changes, 'Put them back, or REVISE to have them proven first.');
}

/** Why a step may not publish now. Its own commands may have packed a file or raised a version. */
export async function whyNotPublishable({ run, workspace }: RunHandle, step: Step): Promise<string | undefined> {
  const proven = run.steps.find(({ id, releaseTree }) => releaseTree && step.needs.includes(id))?.releaseTree;
  if (proven === undefined) return undefined;
  const own = new Set(run.edits.flatMap((edit) => (edit.step === step.id ? edit.paths : [])));
  const changes = await workspace.changes(proven, await workspace.snapshot());
  const others = changes.filter(({ path, kind }) => kind !== 'added' && !own.has(path));
  return objection(others, 'Publish nothing, and report BLOCKED.');
}

function objection(changes: { path: string }[], wayOut: string): string | undefined {
  const paths = changes.map(({ path }) => path);
  return paths.length > 0 ? `Files have changed since this was proven: ${listSome(paths)}. ${wayOut}` : undefined;
}
