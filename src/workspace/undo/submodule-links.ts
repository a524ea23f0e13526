import { existsSync, readdirSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isWithin } from '../../engine/paths.ts';
import { checkoutAt, foldersUpFrom } from '../../store/checkout.ts';
import { statOf } from '../disk.ts';
import { readVersion } from '../file-version.ts';
import { splitRecords, tryGit } from '../git.ts';
import type { Swaps } from './write-files.ts';

// A submodule's `.git` is a file that names its git folder, which outlives it in the repository's own. No git tree can
// hold that file, so it is worked out from `.gitmodules`, and comes and goes with the submodule's other files.

/** Adds the `.git` links to a plan. `named` are the paths of the edits that it takes back, and `existed` their folders. */
export async function swapSubmoduleLinks(
  root: string,
  swaps: Swaps,
  named: Set<string>,
  existed: Map<string, boolean>,
): Promise<void> {
  const where = (holds: (swap: { found?: unknown; wanted?: unknown }) => boolean): string[] =>
    [...swaps].flatMap(([path, swap]) => (holds(swap) ? join(root, path) : []));
  const [recreated, deleted] = [where(({ found }) => !found), where(({ wanted }) => !wanted)];
  const onDisk = (file: string): Buffer | undefined => readVersion(file)?.content;
  const afterwards = (file: string): Buffer | undefined =>
    swaps.has(relative(root, file)) ? swaps.get(relative(root, file))?.wanted?.content : onDisk(file);
  const folders = new Set([...new Set([...recreated, ...deleted].map(dirname))].flatMap(foldersUpFrom));
  const [now, then] = await Promise.all([submodulesAmong(folders, onDisk), submodulesAmong(folders, afterwards)]);

  for (const [dir, gitDir] of then) {
    if (!isWithin(root, dir) && !statOf(join(dir, '.git')) && recreated.some((file) => isWithin(file, dir))) {
      const content = Buffer.from(`gitdir: ${relative(dir, gitDir)}\n`);
      swaps.set(relative(root, join(dir, '.git')), { found: undefined, wanted: { mode: 'file', content } });
    }
  }
  const goes = new Set(deleted);
  const isEmptied = (path: string): boolean =>
    goes.has(path) || (!!statOf(path)?.isDirectory() && readdirSync(path).every((name) => isEmptied(join(path, name))));
  // Innermost first, since its link would keep the submodule around it.
  for (const dir of [...now.keys()].reverse()) {
    const link = join(dir, '.git');
    const [path, found] = [relative(root, link), readVersion(link)];
    // A submodule that is not checked out has an empty folder. One with nothing but its link is in no snapshot.
    const stays = then.has(dir) && !named.has(path) && !existed.get(relative(root, dir));
    if (!found || stays || recreated.some((file) => isWithin(file, dir))) continue;
    goes.add(link);
    if (isEmptied(dir)) swaps.set(path, { found, wanted: undefined });
    else goes.delete(link);
  }
}

/** The git folder of each submodule among `folders`, outermost first. Paths are absolute. */
async function submodulesAmong(
  folders: Set<string>,
  read: (file: string) => Buffer | undefined,
): Promise<Map<string, string>> {
  const submodules = new Map<string, string>();
  for (const top of [...folders].sort()) {
    const input = read(join(top, '.gitmodules'));
    const gitDir = input && (submodules.get(top) ?? gitDirOf(top));
    if (!gitDir) continue;
    const args = ['config', '-z', '--file', '-', '--get-regexp', '^submodule\\..*\\.path$'];
    for (const record of splitRecords((await tryGit(args, { cwd: '/', input })) ?? Buffer.alloc(0))) {
      const [, name = '', path = ''] = /^submodule\.(.*?)\.path\n(.*)$/s.exec(record) ?? [];
      const [dir, own] = [join(top, path, '.'), join(gitDir, 'modules', name)];
      const isInside = dir !== top && isWithin(dir, top) && isWithin(own, join(gitDir, 'modules'));
      if (isInside && folders.has(dir) && existsSync(join(own, 'HEAD'))) submodules.set(dir, own);
    }
  }
  return submodules;
}

function gitDirOf(top: string): string | undefined {
  const checkout = checkoutAt(top);
  return checkout?.worktree ? join(checkout.commonDir, 'worktrees', checkout.worktree) : checkout?.commonDir;
}
