import { relative } from 'node:path';
import type { Change, TreeId } from '../../engine/evidence.ts';
import { branchNameOf, defaultRefs } from '../../workspace/commit/branches.ts';
import { headMoves } from '../../workspace/commit/incoming.ts';
import { type LoggedCommit, logCommits } from '../../workspace/commit/log.ts';
import { groupByRepository, readCommitted, topOf } from '../../workspace/commit/read-files.ts';
import { isSameVersion } from '../../workspace/file-version.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { Claims } from './claims.ts';

type History = Pick<Claims, 'folder' | 'branch' | 'base' | 'commits' | 'others'>;

/** Finds the run's commits on its branch, even after a rebase, and those that a person made of its files by hand. */
export async function historyOf({ run, workspace }: RunHandle, paths: string[]): Promise<History> {
  const { root } = workspace;
  const inTop = relative(topOf(root) ?? root, root);
  const folder = inTop && `${inTop}/`;
  const [{ branch, commit: head }, defaults] = await Promise.all([workspace.head(), defaultRefs(root)]);
  if (!head) return { folder, commits: [], others: [] };
  const start = run.start?.commit;
  const byHand = start ? (await headMoves(root, start, head)).flatMap(({ to, isLocal }) => (isLocal ? to : [])) : [];
  const recorded = run.commits.map(({ id }) => id);
  const ownPaths = new Set(paths.map((path) => folder + path));
  const hasOwnFiles = (commit: LoggedCommit): boolean => commit.paths.some((path) => ownPaths.has(path));
  const made = (await logCommits(root, [...recorded, ...byHand], { walks: false })).filter(
    (commit) => recorded.includes(commit.id) || hasOwnFiles(commit),
  );
  const since = start ?? made[0]?.parents[0];
  const range = made.length > 0 ? await logCommits(root, [head, ...(since ? [`^${since}`] : [])]) : [];
  const reworded = made.filter(({ identity }) => !range.some((commit) => commit.identity === identity));
  const isOwn = (commit: LoggedCommit): boolean =>
    made.some(({ identity }) => identity === commit.identity) ||
    (hasOwnFiles(commit) && reworded.some(({ authored }) => authored === commit.authored));
  const own = range.filter(isOwn);
  if (own.length === 0) return { folder, branch, base: head, commits: [], others: [] };
  const base = own[0]?.parents[0];
  const upstreams = defaults.filter((ref) => branchNameOf(ref) !== branch);
  const excluded = [...(base ? [base] : []), ...upstreams].map((name) => `^${name}`);
  const others = (range.every(isOwn) ? [] : await logCommits(root, [head, ...excluded])).filter(
    (commit) => !isOwn(commit) && commit.parents.length < 2,
  );
  const brief = ({ id, subject }: LoggedCommit): Claims['commits'][number] => ({ id, subject });
  return { folder, branch, base, commits: own.map(brief), others: others.map(brief) };
}

/** Leaves out what git will never show, such as the deletion of a file that the person had not committed. */
export async function withoutUnseenByGit(
  { run, workspace }: RunHandle,
  tree: TreeId,
  { base, commits }: History,
  changes: Change[],
): Promise<Change[]> {
  const { root } = workspace;
  const recorded = new Set(run.commits.flatMap(({ paths }) => paths));
  const unsure = changes.flatMap(({ path }) => (recorded.has(path) ? [] : path));
  const paths = [
    ...(groupByRepository(root, unsure)
      .get(topOf(root) ?? '')
      ?.values() ?? []),
  ];
  if (commits.length === 0 || paths.length === 0) return changes;
  const [proven, before] = await Promise.all([workspace.readFiles(tree, paths), readCommitted(root, base, paths)]);
  const unseen = new Set(paths.filter((path) => isSameVersion(proven.get(path), before.get(path))));
  return changes.filter(({ path }) => !unseen.has(path));
}
