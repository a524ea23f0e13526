import { dirname, join, relative } from 'node:path';
import { Refusal } from '../engine/errors.ts';
import type { Edit } from '../engine/evidence.ts';
import { statOf, withTempDir } from './disk.ts';
import { askGit, git, gitEnvironment, joinRecords, splitRecords, tryGit } from './git.ts';
import { readHead } from './repository.ts';
import { type CommandOptions, runCommand } from './run-command.ts';
import { reverseEdits, type State } from './undo/reverse.ts';
import type { Workspace } from './workspace.ts';

export interface Commit {
  commit: string;
  /** What was committed, or what is now on disk, is not what was there before the hooks ran. */
  changedByHook: boolean;
}

/** Lets a halt hold the commit and its hooks. */
type Watch = Partial<Pick<CommandOptions, 'env' | 'onSpawn' | 'isPaused'>>;

const COMMIT_TIMEOUT_MS = 10 * 60_000;
const PATHS_ON_STDIN = ['--pathspec-from-file=-', '--pathspec-file-nul'];

/** The paths whose commit would hold, or replace in the index, changes that `edits` (oldest first) did not make. */
export async function foreignHunks(workspace: Workspace, edits: readonly Edit[]): Promise<string[]> {
  const reversals = await reverseEdits(workspace, edits);
  const foreign: string[] = [];
  for (const [top, paths] of groupByRepository(workspace, [...reversals.keys()])) {
    const staged = new Set(await listPaths(top, 'diff', '--cached', '--name-only', '--no-renames'));
    for (const [inRepository, path] of paths) {
      const states = reversals.get(path)?.states ?? [];
      for (const revision of staged.has(inRepository) ? ['HEAD', ':0'] : ['HEAD']) {
        const content = await tryGit(['cat-file', '--filters', `${revision}:${inRepository}`], { cwd: top });
        if (!states.some((state) => holds(state, content))) foreign.push(path);
      }
    }
  }
  return [...new Set(foreign)].sort();
}

/**
 * Commits just these paths, with the person's hooks, and leaves the rest of the index as it is.
 * Paths in a sibling or a submodule get a commit of their own there; the project's is the one returned.
 */
export async function commitPaths(
  workspace: Workspace,
  paths: readonly string[],
  message: string,
  watch: Watch = {},
): Promise<Commit | undefined> {
  const before = await workspace.snapshot();
  const commits: Commit[] = [];
  for (const [top, group] of groupByRepository(workspace, paths)) {
    const commit = await commitIn(top, new Set(group.keys()), message, watch);
    if (commit) commits[top === topOf(workspace.root) ? 'unshift' : 'push'](commit);
  }
  const [first] = commits;
  if (!first) return undefined;
  const changedByHook = commits.some((commit) => commit.changedByHook) || before !== (await workspace.snapshot());
  return { commit: first.commit, changedByHook };
}

async function commitIn(top: string, wanted: Set<string>, message: string, watch: Watch): Promise<Commit | undefined> {
  const list = async (...args: string[]): Promise<string[]> =>
    (await listPaths(top, ...args)).filter((path) => wanted.has(path));
  const base =
    (await readHead(top)).commit ?? (await askGit(['hash-object', '-t', 'tree', '/dev/null'], { cwd: top })) ?? '';
  const untracked = await list('ls-files', '--others', '--exclude-standard');
  const paths = [...new Set([...untracked, ...(await list('diff', '--name-only', '--no-renames', base))])];
  if (paths.length === 0) return undefined;

  if (untracked.length > 0)
    await git(['add', '--intent-to-add', ...PATHS_ON_STDIN], { cwd: top, input: literally(untracked) });
  const result = await withTempDir((dir) =>
    runCommand(['git', 'commit', '--quiet', '--only', `--message=${message}`, ...PATHS_ON_STDIN], {
      cwd: top,
      env: gitEnvironment(watch.env),
      onSpawn: watch.onSpawn,
      isPaused: watch.isPaused,
      logPath: join(dir, 'log'),
      timeoutMs: COMMIT_TIMEOUT_MS,
      input: literally(paths),
      // Killed outright, git would leave the person's index locked.
      exitSignal: 'SIGTERM',
    }),
  );
  if (result.outcome !== 'passed') {
    await git(['update-index', '--force-remove', '-z', '--stdin'], { cwd: top, input: joinRecords(untracked) });
    throw new Refusal(`Nothing was committed in ${top}. Git said:\n${result.tail}`);
  }
  // What a hook staged went to a temporary index, which leaves the real one behind the commit.
  const committed = await listPaths(top, 'diff', '--name-only', '--no-renames', base, 'HEAD');
  await git(['reset', '--quiet', ...PATHS_ON_STDIN], { cwd: top, input: literally([...paths, ...committed]) });
  const leftOver = await list('diff', '--name-only', '--no-renames', 'HEAD');
  const changedByHook = leftOver.length > 0 || committed.some((path) => !wanted.has(path));
  return { commit: (await readHead(top)).commit ?? '', changedByHook };
}

/** For each repository's top folder, its own name for each path, mapped to ours. */
function groupByRepository(workspace: Workspace, paths: readonly string[]): Map<string, Map<string, string>> {
  const groups = new Map<string, Map<string, string>>();
  for (const path of paths.filter(workspace.covers)) {
    const file = join(workspace.root, path);
    const top = topOf(dirname(file));
    if (top) groups.set(top, (groups.get(top) ?? new Map()).set(relative(top, file), path));
  }
  return groups;
}

function topOf(dir: string): string | undefined {
  if (statOf(join(dir, '.git'))) return dir;
  return dir === dirname(dir) ? undefined : topOf(dirname(dir));
}

async function listPaths(top: string, command = '', ...args: string[]): Promise<string[]> {
  return splitRecords(await git([command, '-z', ...args, '--'], { cwd: top }));
}

/** `--literal-pathspecs` would be inherited by the hooks, and break their globs. */
function literally(paths: string[]): string {
  return joinRecords(paths.map((path) => `:(literal)${path}`)).toString();
}

function holds(state: State, content: Buffer | undefined): boolean {
  const lines = (bytes?: Buffer): string | undefined => bytes?.toString('latin1').replaceAll('\r\n', '\n');
  return state ? content !== undefined && lines(state.content) === lines(content) : content === undefined;
}
