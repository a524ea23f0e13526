import type { Change } from '../engine/evidence.ts';
import { editsOf, findStep } from './rewind.ts';
import type { RunHandle } from './run-handle.ts';

export interface RunDiff {
  title: string;
  files: (Change & { inScope: boolean })[];
  text: string;
}

/** What the run, or one step of it, has changed. `tree` is the disk as it is now. */
export async function diffOfRun(handle: RunHandle, tree: string, stepName?: string): Promise<RunDiff> {
  handle.refuseIfForeign();
  const { run, workspace, scope } = handle;
  const step = stepName === undefined ? undefined : findStep(run, stepName);
  const edits = step && (await editsOf(handle, [step], step.phase === 'ended' ? step.tree : tree));
  const from = edits ? (edits[0]?.from ?? tree) : run.baseline;
  const to = edits ? (edits.at(-1)?.to ?? tree) : run.ended ? run.tree : tree;
  const paths = edits && new Set(edits.flatMap((edit) => edit.paths));
  const changes = (await workspace.changes(from, to)).filter(({ path }) => paths?.has(path) ?? true);
  return {
    title: step ? `Changes in ${step.title}` : 'Changes in this run',
    files: changes.map((change) => ({ ...change, inScope: !scope || scope.standingOf(change.path) === 'allowed' })),
    text: changes.length > 0 ? await workspace.diff(from, to, paths && [...paths]) : '',
  };
}
