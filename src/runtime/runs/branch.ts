import type { RunHandle } from './run-handle.ts';

/** Making a branch for the work is everyday life, so a switch holds nothing up. It is only pointed out. */
export async function branchWarning({ run, workspace }: RunHandle): Promise<string | undefined> {
  const { branch } = await workspace.head();
  if (branch === run.branch || run.branch === undefined) return undefined;
  return `The branch is now ${branch ?? 'detached'}, not ${run.branch}, and what differs between them counts as the run's changes. To count from here: steplamp baseline`;
}
