import { resolve } from 'node:path';
import { listSome } from '../../engine/text.ts';
import { checkoutAt } from '../../store/checkout.ts';
import type { Store } from '../../store/store.ts';
import type { GitGuard } from '../../workspace/fence/fence.ts';
import {
  backUp,
  type GitBackup,
  gitBackupOf,
  restoreRuns,
  restoreVersion,
  versionsOf,
  wasDestroyed,
} from '../../workspace/git-backup/backup.ts';
import { nestedGitDirs } from '../../workspace/git-backup/nested.ts';
import type { ProjectSetup } from './project-setup.ts';

const nestedByStore = new WeakMap<Store, Promise<string[]>>();

/** The backups of the project's repository and of `repos`, which are paths from its root. */
export function gitBackups(store: Store, repos: string[] = []): GitBackup[] {
  const { root, checkout } = store.project;
  const checkouts = [checkout, ...repos.map((path) => checkoutAt(resolve(root, path)))];
  const gitDirs = new Set(checkouts.flatMap((each) => each?.commonDir ?? []));
  return [...gitDirs].map((gitDir) => gitBackupOf(gitDir, store.stateDir));
}

export function gitGuard(setup: ProjectSetup, repos?: string[]): GitGuard {
  return async () => {
    const backups = gitBackups(setup.store, repos);
    const withRuns = setup.fenceSupport.status.state !== 'on' || setup.claude.sandbox !== undefined;
    for (const [at, backup] of backups.entries()) await backUp(backup, { withRuns: withRuns && at === 0 });
    // Tests make and delete nested repositories, so only the person can say that one should come back.
    const { store } = setup;
    const nested = nestedByStore.get(store) ?? nestedGitDirs(store.project.root);
    nestedByStore.set(store, nested);
    for (const gitDir of await nested) await backUp(gitBackupOf(gitDir, store.stateDir), { withRuns: false });
    const whole = backups.filter((backup) => !wasDestroyed(backup));
    return () => {
      const repaired = whole.filter(wasDestroyed).filter(putBack);
      if (repaired.length === 0 && withRuns && whole.some(restoreRuns))
        return "This command deleted steplamp's record of its runs, which has been put back. Leave .git/steplamp alone.";
      if (repaired.length === 0) return undefined;
      const names = listSome(repaired.map(({ gitDir }) => gitDir));
      return `This command destroyed ${names}, which holds the person's history. steplamp has put it back. Make scratch repositories in the temporary folder.`;
    };
  };
}

function putBack(backup: GitBackup): boolean {
  const latest = versionsOf(backup).at(-1);
  if (!latest) return false;
  restoreVersion(backup, latest);
  return true;
}
