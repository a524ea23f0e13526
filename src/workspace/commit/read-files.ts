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

/** git reads the whole index even to compare two commits, which is slow in a large project. */
export const WITHOUT_INDEX = { GIT_INDEX_FILE: '' };

/** The files under `dir` that differ between two commits. */
export function pathsBetween(dir: string, from: string, to: string, ...flags: string[]): Promise<string[]> {
  return listPaths(
    gitIn(dir, WITHOUT_INDEX),
    'diff-tree',
    '-r',
    '--name-only',
    '--no-renames',
    '--relative',
    ...flags,
    from,
    to,
  );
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
