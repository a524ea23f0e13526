import { dirname, join, relative } from 'node:path';
import { statOf, withTempDir } from '../disk.ts';
import { type FileVersion, readVersion } from '../file-version.ts';
import { type Git, git, joinRecords, splitRecords } from '../git.ts';
import { indexRecord, listEntries } from '../tree-entry.ts';

export function gitIn(cwd: string, env?: NodeJS.ProcessEnv): Git {
  return (args, options) => git(args, { cwd, env, ...options });
}

/** The paths that a git command prints with `-z`. */
export async function listPaths(run: Git, command: string, ...args: string[]): Promise<string[]> {
  return splitRecords(await run([command, '-z', ...args, '--']));
}

/** Files of a commit as a checkout would write them, with line endings and filters applied. Paths are from `dir`. */
export async function readCommitted(
  dir: string,
  commit: string | undefined,
  paths: readonly string[],
): Promise<Map<string, FileVersion | undefined>> {
  const top = topOf(dir);
  if (!top || commit === undefined) return new Map();
  const names = new Map(paths.map((path) => [relative(top, join(dir, path)), path]));
  const entries = await listEntries(gitIn(top), commit, [...names.keys()]);
  if (entries.size === 0) return new Map();
  return withTempDir(async (temp) => {
    const run = gitIn(top, { GIT_INDEX_FILE: join(temp, 'index') });
    const records = [...entries].map(([name, entry]) => indexRecord(name, entry));
    await run(['update-index', '--no-split-index', '-z', '--index-info'], { input: joinRecords(records) });
    await run(['checkout-index', '--all', `--prefix=${temp}/files/`]);
    return new Map([...entries.keys()].map((name) => [names.get(name) ?? '', readVersion(join(temp, 'files', name))]));
  });
}

/** The files under `dir` that differ from its repository's HEAD, or that git would offer to add. */
export async function uncommittedPaths(dir: string): Promise<string[]> {
  const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules', '.'];
  const records = splitRecords(await git(status, { cwd: dir }));
  const top = topOf(dir) ?? dir;
  return [...new Set(records.map((record) => relative(dir, join(top, record.slice(3)))))];
}

/** For each repository's top folder, its own name for each path, mapped to the path from `root`. */
export function groupByRepository(root: string, paths: Iterable<string>): Map<string, Map<string, string>> {
  const groups = new Map<string, Map<string, string>>();
  for (const path of paths) {
    const file = join(root, path);
    const top = topOf(dirname(file));
    if (top) groups.set(top, (groups.get(top) ?? new Map()).set(relative(top, file), path));
  }
  return groups;
}

/** The top folder of the repository that `dir` is in. */
export function topOf(dir: string): string | undefined {
  if (statOf(join(dir, '.git'))) return dir;
  return dir === dirname(dir) ? undefined : topOf(dirname(dir));
}
