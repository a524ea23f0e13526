import type { RunHandle } from './run-handle.ts';

/** People often make a branch for the work, so a switch that changes no file gets a warning and no gate. */
export async function branchWarning({ run, workspace }: RunHandle): Promise<string | undefined> {
  const { branch } = await workspace.head();
  if (branch === run.branch || run.branch === undefined) return undefined;
  return `The branch is now ${branch ?? 'detached'}, not ${run.branch}. To carry on there: steplamp baseline`;
}
