import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { askGit, git, splitRecords } from '../git.ts';

/**
 * Fills in the submodules of the new worktree `to` that are filled in at `from`. Each is cloned from there, which needs
 * no network and finds commits that were never pushed.
 */
export async function cloneSubmodules(from: string, to: string): Promise<void> {
  if (await cloneEach(from, to)) await git(['submodule', '--quiet', 'absorbgitdirs'], { cwd: to });
}

async function cloneEach(from: string, to: string): Promise<boolean> {
  const present = (await submodulesOf(to)).filter(({ path }) => existsSync(join(from, path, '.git')));
  for (const { path, commit } of present) {
    const [source, cwd] = [join(from, path), join(to, path)];
    await git(['clone', '--quiet', '--no-checkout', '--origin=origin', '--', source, cwd], { cwd: to });
    const url = await askGit(['remote', 'get-url', 'origin'], { cwd: source });
    const setOrigin = async (): Promise<unknown> => url && git(['remote', 'set-url', 'origin', url], { cwd });
    // The person's copy may be behind the commit that the project names.
    if (!(await hasCommit(cwd, commit))) await git(['fetch', '--quiet', '--', url ?? 'origin', commit], { cwd });
    await git(['checkout', '--quiet', '--detach', commit], { cwd });
    await setOrigin();
    if (await cloneEach(source, cwd)) await git(['submodule', '--quiet', 'init'], { cwd });
  }
  return present.length > 0;
}

/** The submodules in `top` whose commit exists nowhere but there, and would go with it. */
export async function unsharedSubmodules(top: string, mainTop: string): Promise<string[]> {
  const unshared: string[] = [];
  for (const { path } of await submodulesOf(top)) {
    const [cwd, main] = [join(top, path), join(mainTop, path)];
    if (!existsSync(join(cwd, '.git'))) continue;
    const own = (await askGit(['rev-list', '-1', '--branches', 'HEAD', '--not', '--remotes'], { cwd })) ?? '';
    if (own && !(existsSync(join(main, '.git')) && (await hasCommit(main, own)))) unshared.push(path);
    unshared.push(...(await unsharedSubmodules(cwd, main)).map((inner) => join(path, inner)));
  }
  return unshared;
}

async function submodulesOf(top: string): Promise<{ path: string; commit: string }[]> {
  if (!existsSync(join(top, '.gitmodules'))) return [];
  return splitRecords(await git(['ls-files', '-z', '--stage'], { cwd: top })).flatMap((record) => {
    const [, commit, path] = /^160000 (\w+) 0\t(.*)$/s.exec(record) ?? [];
    return commit && path ? { path, commit } : [];
  });
}

async function hasCommit(cwd: string, commit: string): Promise<boolean> {
  return (await askGit(['cat-file', '-e', `${commit}^{commit}`], { cwd })) !== undefined;
}
