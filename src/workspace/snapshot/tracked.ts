import { join } from 'node:path';
import { checkoutAt } from '../../store/checkout.ts';
import { namesIn } from '../../store/files.ts';
import { statOf } from '../disk.ts';
import { decode, git, splitRecords, tryGit } from '../git.ts';
import { type Folder, LITTER } from './folder.ts';
import type { Store } from './store.ts';

/** What the person's repository tracks in `dir`, with all the files of its submodules. */
export async function trackedFiles(dir: string, isNested = false): Promise<string[]> {
  const others = ['--others', '--exclude-standard', ...LITTER.map((pattern) => `--exclude=${pattern}`)];
  // Named outright, since git would pass over a broken .git and answer for the repository around it.
  const lines = await listTracked(dir, ['--stage', ...(isNested ? others : [])], isNested ? { GIT_DIR: '.git' } : {});
  const paths = lines.map((line) => line.replace(/^\d{6} \w+ \d\t/, '') + (line.startsWith('160000 ') ? '/' : ''));
  return expandRepositories(dir, paths);
}

/** Replaces each nested repository with its files, so that a change inside one has a name. A worktree is someone else's work. */
export async function expandRepositories(dir: string, paths: readonly string[]): Promise<string[]> {
  let files = paths.filter((path) => !path.endsWith('/'));
  for (const nested of paths.filter((path) => path.endsWith('/'))) {
    const nestedDir = join(dir, decode(nested));
    if (!statOf(join(nestedDir, '.git')) || checkoutAt(nestedDir)?.worktree) continue;
    files = files.concat((await trackedFiles(nestedDir, true)).map((path) => nested + path));
  }
  return files;
}

/** Those of the files whose content is not known to be in the latest commit. Paths are `latin1`. */
export async function uncommitted(dir: string, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const names = ['--', ...paths.map((path) => `:(literal)${decode(path)}`)];
  const diff = ['-c', 'core.fsmonitor=false', 'diff-index', '-z', '--name-only', '--relative', 'HEAD', ...names];
  const [listed, changed] = await Promise.all([listTracked(dir, ['-v', ...names]), tryGit(diff, { cwd: dir })]);
  if (!changed) return [...paths];
  const edited = new Set(splitRecords(changed, 'latin1'));
  // Any other letter marks a file that git was told not to look at, or one in conflict.
  return paths.filter((path) => edited.has(path) || !listed.includes(`H ${path}`));
}

/** Copies the blobs that git has already compressed, which is far quicker than storing each file anew. */
export async function borrowBlobs(store: Store, { dir, repository }: Folder): Promise<void> {
  if (!repository) return;
  const all = (await listTracked(dir, ['--stage'])).flatMap((line) => /^1[02]\d{4} (\w{40}) /.exec(line)?.[1] ?? []);
  // Another worktree has usually stored most of them.
  const ids = namesIn(join(store.dir, 'objects/pack')).length > 0 ? [...(await store.missingBlobs(all))] : all;
  if (ids.length === 0) return;
  await store.git(['pack-objects', '--quiet', '--window=0', join(store.dir, 'objects/pack/pack')], {
    env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(repository.objects) },
    input: `${ids.join('\n')}\n`,
    // A partial clone lacks some blobs. The files are then stored from the disk.
    accept: [128],
  });
}

/** `git ls-files` in the person's repository, with paths as `latin1`. One that git cannot read lists nothing. */
export async function listTracked(cwd: string, args: string[], env: NodeJS.ProcessEnv = {}): Promise<string[]> {
  return splitRecords(
    await git(['-c', 'core.fsmonitor=false', 'ls-files', '-z', ...args], { cwd, env, accept: [128] }),
    'latin1',
  );
}
