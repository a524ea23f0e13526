import { basename, join, resolve } from 'node:path';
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
import { nestedHistories } from '../../workspace/git-backup/nested.ts';
import {
  backUpOther,
  OTHER_SYSTEMS,
  type OtherBackup,
  otherBackupOf,
  restoreOther,
  wasOtherDestroyed,
} from '../../workspace/git-backup/other-systems.ts';
import type { ProjectSetup } from './project-setup.ts';

const nestedByStore = new WeakMap<Store, Promise<string[]>>();

/** The backups of the project's repository and of `repos`, which are paths from its root. */
export function gitBackups(store: Store, repos: string[] = []): GitBackup[] {
  const { root, checkout } = store.project;
  const checkouts = [checkout, ...repos.map((path) => checkoutAt(resolve(root, path)))];
  const gitDirs = new Set(checkouts.flatMap((each) => each?.commonDir ?? []));
  return [...gitDirs].map((gitDir) => gitBackupOf(gitDir, store.stateDir));
}

/** The same for the folders of other version control systems, whether or not they exist. */
export function otherBackups({ project, stateDir }: Store, repos: string[] = []): OtherBackup[] {
  const { root, checkout, runsDir } = project;
  const tops = new Set([root, checkout?.top ?? root, ...repos.map((path) => resolve(root, path))]);
  return [...tops].flatMap((top) => OTHER_SYSTEMS.map((name) => otherBackupOf(join(top, name), stateDir, runsDir)));
}

export function gitGuard(setup: ProjectSetup, repos?: string[]): GitGuard {
  return async () => {
    const backups = gitBackups(setup.store, repos);
    const withRuns = setup.fenceSupport.status.state !== 'on' || setup.claude.sandbox !== undefined;
    for (const [at, backup] of backups.entries()) await backUp(backup, { withRuns: withRuns && at === 0 });
    const { store } = setup;
    const others: OtherBackup[] = [];
    for (const backup of otherBackups(store, repos)) if (await backUpOther(backup)) others.push(backup);
    // Tests make and delete nested repositories, so only the person can say that one should come back.
    const nested = nestedByStore.get(store) ?? nestedHistories(store.project.root);
    nestedByStore.set(store, nested);
    for (const folder of await nested) {
      if (basename(folder) === '.git') await backUp(gitBackupOf(folder, store.stateDir), { withRuns: false });
      else await backUpOther(otherBackupOf(folder, store.stateDir, store.project.runsDir));
    }
    const whole = backups.filter((backup) => !wasDestroyed(backup));
    return () => {
      const repaired = [
        ...whole
          .filter(wasDestroyed)
          .filter(putBack)
          .map(({ gitDir }) => gitDir),
        ...others
          .filter(wasOtherDestroyed)
          .filter(restoreOther)
          .map(({ folder }) => folder),
      ];
      if (repaired.length === 0 && withRuns && whole.some(restoreRuns))
        return "This command deleted steplamp's record of its runs, which has been put back. Leave .git/steplamp alone.";
      if (repaired.length === 0) return undefined;
      return `This command destroyed ${listSome(repaired)}, which holds the person's history. steplamp has put it back. Make scratch repositories in the temporary folder.`;
    };
  };
}

function putBack(backup: GitBackup): boolean {
  const latest = versionsOf(backup).at(-1);
  if (!latest) return false;
  restoreVersion(backup, latest);
  return true;
}
