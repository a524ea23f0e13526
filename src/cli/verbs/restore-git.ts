import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import { listSome, oneLine } from '../../engine/text.ts';
import { requirePerson } from '../../runtime/runs/who-is-asking.ts';
import { checkoutAt, foldersUpFrom } from '../../store/checkout.ts';
import { findProject } from '../../store/project.ts';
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
import {
  isDamaged,
  OTHER_SYSTEMS,
  type OtherBackup,
  otherBackupOf,
  restoreOther,
} from '../../workspace/git-backup/other-systems.ts';
import { choose, confirm } from '../confirm.ts';
import type { Outcome } from '../verb.ts';

export async function restoreGit(): Promise<Outcome> {
  const cwd = realpathSync.native(process.cwd());
  const [backup, damaged] = [findBackup(cwd), damagedOthers(cwd)];
  if (!backup && damaged.length === 0) {
    throw new Refusal(
      "There is no backup of this repository. One is made before a run's first command. If this is a worktree, try the main checkout.",
    );
  }
  const found = backup && (await refsIn(backup));
  if (found || !backup) requirePerson(new Store(cwd));
  const now = found ?? (backup ? await repair(backup) : []);
  const lines = backup && !found ? [`${backup.gitDir} is back.`] : [];
  for (const other of damaged) {
    const answer = await choose(undefined, `${other.folder} is gone or damaged. Replace it with its backup?`);
    if (answer === 'y' && restoreOther(other)) lines.push(`${other.folder} is back.`);
  }
  const restored = backup ? await offerLostRefs(backup, now) : [];
  if (restored.length > 0) lines.push(`Brought back: ${listSome(restored.map(describe), 20)}.`);
  if (lines.length === 0) lines.push('Nothing was brought back.');
  if (backup) lines.push(`Earlier versions of git's config and refs are in ${backup.dir}/versions.`);
  return { fields: { restored, backup: (backup ?? damaged[0])?.dir }, text: lines.join('\n') };
}

async function offerLostRefs(backup: GitBackup, now: LostRef[]): Promise<LostRef[]> {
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
  return restored;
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
function findBackup(cwd: string): GitBackup | undefined {
  for (const dir of foldersUpFrom(cwd)) {
    const checkout = checkoutAt(dir);
    const backup = gitBackupOf(checkout?.commonDir ?? join(dir, '.git'), userStateDir());
    if (versionsOf(backup).length > 0) return backup;
    if (checkout) break;
  }
  return undefined;
}

function damagedOthers(cwd: string): OtherBackup[] {
  const { runsDir } = findProject(cwd, process.env);
  const folders = foldersUpFrom(cwd).flatMap((dir) => OTHER_SYSTEMS.map((name) => join(dir, name)));
  return folders.map((folder) => otherBackupOf(folder, userStateDir(), runsDir)).filter(isDamaged);
}

function describe({ kind, name, commit }: LostRef): string {
  return `${kind} ${oneLine(name)} (${commit.slice(0, 7)})`;
}

function timeOf({ savedAt }: Version): string {
  return new Date(savedAt).toLocaleString('sv');
}
