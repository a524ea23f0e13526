import type { ProofRecord } from '../../engine/run.ts';
import { newOutsidePaths, withPathsAbsent } from '../../evidence/outside-paths.ts';
import type { Versions } from '../../workspace/snapshot/history.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { ProofSetting } from './command-turn.ts';
import { failsInClone } from './extra-run.ts';
import { undeclaredInputs } from './undeclared.ts';

/**
 * What the change makes the tests need from beyond the project: a path on this machine, or an undeclared package. The
 * paths in `named` are in doubt already.
 */
export async function outsideInputs(
  handle: RunHandle,
  setting: ProofSetting,
  proofs: ProofRecord[],
  changes: Versions[],
  named: string[],
): Promise<string[]> {
  const { workspace } = handle;
  const paths = newOutsidePaths(workspace, changes);
  if (paths.length > 0) {
    const about = { label: 'without-paths', purpose: 'without the paths of this machine', key: paths };
    const overlay = withPathsAbsent(workspace.root, changes, paths);
    const fails = await failsInClone(handle, setting, proofs, about, { overlay });
    const needed = paths.filter(({ isSource }) => fails ?? isSource);
    if (needed.length > 0) return needed.map(({ file, text }) => `${text} (named in ${file})`);
  }
  return undeclaredInputs(handle, setting, proofs, changes, named);
}
