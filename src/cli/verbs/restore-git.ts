import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import { listSome, oneLine } from '../../engine/text.ts';
import { requirePerson } from '../../runtime/runs/who-is-asking.ts';
import { checkoutAt, foldersUpFrom } from '../../store/checkout.ts';
import { Store } from '../../store/store.ts';
import { userStateDir } from '../../store/user-state.ts';
import {
  backUp,
  type GitBackup,
  gitBackupOf,
  restoreMissing,
  restoreObjects,
  restoreVersion,
  type Version,
  versionsOf,
} from '../../workspace/git-backup/backup.ts';
import { bringBack, type LostRef, lostSince, refsIn } from '../../workspace/git-backup/lost-refs.ts';
import { choose, confirm } from '../confirm.ts';
import type { Outcome } from '../verb.ts';

export async function restoreGit(): Promise<Outcome> {
  const backup = findBackup(realpathSync.native(process.cwd()));
  const found = await refsIn(backup);
  if (found) requirePerson(new Store(process.cwd()));
  const now = found ?? (await repair(backup));
  const restored: LostRef[] = [];
  const offered = new Set<string>();
  const keyOf = ({ kind, name, commit }: LostRef): string => `${kind} ${kind === 'stash' ? commit : name}`;
  for (const version of versionsOf(backup).reverse()) {
    const lost = (await lostSince(backup, version, now)).filter((ref) => !offered.has(keyOf(ref)));
    for (const ref of lost) offered.add(keyOf(ref));
    const question = [
      `Gone since ${timeOf(version)}:`,
      ...lost.map((ref) => `  ${describe(ref)}`),
      'Bring these back?',
    ];
    if (lost.length === 0 || (await choose(undefined, question.join('\n'))) !== 'y') continue;
    restoreObjects(backup);
    restored.push(...(await bringBack(backup, version, lost, now)));
  }
  const lines = [
    ...(found ? [] : [`${backup.gitDir} is back.`]),
    ...(restored.length > 0 ? [`Brought back: ${listSome(restored.map(describe), 20)}.`] : []),
  ];
  const text = lines.join('\n') || 'Nothing was brought back.';
  return {
    fields: { restored, backup: backup.dir },
    text: `${text}\nEarlier versions of git's config and refs are in ${backup.dir}/versions.`,
  };
}

/** Puts back as little as will make git work again. No store is opened, since that would start a new folder of runs. */
async function repair(backup: GitBackup): Promise<LostRef[]> {
  for (const version of versionsOf(backup).reverse()) {
    if (!(await refsIn(backup, version))) continue;
    await confirm(undefined, `Git cannot read ${backup.gitDir}. Repair it from the backup of ${timeOf(version)}?`);
    restoreMissing(backup, version);
    const refs = await refsIn(backup);
    if (refs) return refs;
    // Back up the damaged folder first, so that branches newer than the backup can be offered afterwards.
    await backUp(backup, { withRuns: false });
    restoreVersion(backup, version);
    return (await refsIn(backup)) ?? [];
  }
  throw new Refusal(
    `Every backup of .git in ${backup.dir} is damaged, so none could be restored. Recover the history from a remote or another clone.`,
  );
}

/** A destroyed git folder no longer marks its checkout, so each folder on the way up is tried. */
function findBackup(cwd: string): GitBackup {
  for (const dir of foldersUpFrom(cwd)) {
    const checkout = checkoutAt(dir);
    const backup = gitBackupOf(checkout?.commonDir ?? join(dir, '.git'), userStateDir());
    if (versionsOf(backup).length > 0) return backup;
    if (checkout) break;
  }
  throw new Refusal(
    "There is no backup of this repository. One is made before a run's first command. If this is a worktree, try the main checkout.",
  );
}

function describe({ kind, name, commit }: LostRef): string {
  return `${kind} ${oneLine(name)} (${commit.slice(0, 7)})`;
}

function timeOf({ savedAt }: Version): string {
  return new Date(savedAt).toLocaleString('sv');
}
