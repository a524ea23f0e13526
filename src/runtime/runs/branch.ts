import type { RunHandle } from './run-handle.ts';

/** Making a branch for the work is everyday life, so a switch that changes no file is only pointed out. */
export async function branchWarning({ run, workspace }: RunHandle): Promise<string | undefined> {
  const { branch } = await workspace.head();
  if (branch === run.branch || run.branch === undefined) return undefined;
  return `The branch is now ${branch ?? 'detached'}, not ${run.branch}. To carry on there: steplamp baseline`;
}
