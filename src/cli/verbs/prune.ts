import { existsSync } from 'node:fs';
import { listSome, oneLine, plural } from '../../engine/text.ts';
import { removeCopies } from '../../evidence/copy.ts';
import { withProgress } from '../../runtime/progress.ts';
import { gitBackups, otherBackups } from '../../runtime/runs/git-guard.ts';
import { describeHoldings, holdingsOf, inMegabytes, pruneFinished } from '../../runtime/runs/prune.ts';
import { requirePerson } from '../../runtime/runs/who-is-asking.ts';
import { type OwnWorktree, ownWorktrees, removeWorktree, unsavedWork } from '../../runtime/worktrees/remove.ts';
import { Store } from '../../store/store.ts';
import { removeBackup } from '../../workspace/git-backup/backup.ts';
import { choose, confirm } from '../confirm.ts';
import type { Outcome } from '../verb.ts';

export async function prune(): Promise<Outcome> {
  const store = new Store(process.cwd());
  const { root } = store.project;
  requirePerson(store);
  const before = await holdingsOf(store);
  const idle: [OwnWorktree, string[]][] = [];
  const preview = await withProgress(root, 'Looking for what can be freed', async () => {
    for (const each of ownWorktrees(store)) if (!each.isInUse) idle.push([each, await unsavedWork(each)]);
    return pruneFinished(store, { isPreview: true });
  });
  const committed = idle.flatMap(([worktree, unsaved]) => (unsaved.length === 0 ? worktree : []));
  const all = [...gitBackups(store).map(({ gitDir, dir }) => ({ folder: gitDir, dir })), ...otherBackups(store)];
  const backups = before.unfinished.length > 0 ? [] : all.filter(({ dir }) => existsSync(dir));
  await confirm(
    store,
    [
      describeHoldings(before),
      `About ${inMegabytes(preview.freedBytes)} can be freed. Unfinished runs keep everything.`,
      ...(before.finished.length > 0 ? ['Finished runs keep their diff, but can no longer be rewound or undone.'] : []),
      ...(preview.dropped.length > 0
        ? [
            `These runs do not fit in the snapshot size limit, so their diffs will be lost too: ${listSome(preview.dropped)}`,
          ]
        : []),
      ...backups.map(({ folder }) => `Remove the backup of ${folder}, which "steplamp restore-git" uses.`),
      ...committed.map(({ top, branch }) => `Remove the worktree ${top}, whose work is committed on ${branch}.`),
      'Prune?',
    ].join('\n'),
  );

  const removed: string[] = [];
  for (const [worktree, unsaved] of idle) {
    const question = `The worktree ${worktree.top} has work that is not committed: ${oneLine(listSome(unsaved, 20))}\nRemove the worktree, and lose that work?`;
    if (unsaved.length > 0 && (await choose(store, question)) !== 'y') continue;
    await withProgress(root, `Removing ${worktree.top}`, () => removeWorktree(worktree, unsaved));
    removed.push(worktree.top);
  }
  await withProgress(root, 'Pruning', async () => {
    await pruneFinished(store);
    backups.forEach(removeBackup);
    await removeCopies(({ of }) => [root, ...idle.map(([worktree]) => worktree.store.project.root)].includes(of));
  });
  const after = await holdingsOf(store);
  const freedBytes = Math.max(0, before.bytes - after.bytes);
  const worktrees = removed.length > 0 ? `, and removed ${plural(removed.length, 'worktree')}` : '';
  return {
    fields: { ...after, freedBytes, removedWorktrees: removed },
    text: `Freed ${inMegabytes(freedBytes)}${worktrees}. ${describeHoldings(after)}`,
  };
}
