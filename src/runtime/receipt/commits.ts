import { relative } from 'node:path';
import { branchNameOf, defaultRefs } from '../../workspace/commit/branches.ts';
import { headMoves } from '../../workspace/commit/incoming.ts';
import { type LoggedCommit, logCommits } from '../../workspace/commit/log.ts';
import { topOf } from '../../workspace/commit/read-files.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { Claims } from './claims.ts';

type History = Pick<Claims, 'folder' | 'branch' | 'base' | 'commits' | 'others'>;

/** Finds the run's commits on its branch, even after a rebase, and those that a person made of its files by hand. */
export async function historyOf({ run, workspace }: RunHandle, paths: string[]): Promise<History> {
  const { root } = workspace;
  const inTop = relative(topOf(root) ?? root, root);
  const folder = inTop && `${inTop}/`;
  const { branch, commit: head } = await workspace.head();
  if (!head) return { folder, commits: [], others: [] };
  const start = run.start?.commit;
  const byHand = start ? (await headMoves(root, start, head)).flatMap(({ to, isLocal }) => (isLocal ? to : [])) : [];
  const recorded = run.commits.map(({ id }) => id);
  const ownPaths = new Set(paths.map((path) => folder + path));
  const made = (await logCommits(root, [...recorded, ...byHand], { walks: false })).filter(
    (commit) => recorded.includes(commit.id) || commit.paths.some((path) => ownPaths.has(path)),
  );
  const identities = new Set(made.map(({ identity }) => identity));
  const since = start ?? made[0]?.parents[0];
  const range = made.length > 0 ? await logCommits(root, [head, ...(since ? [`^${since}`] : [])]) : [];
  const own = range.filter(({ identity }) => identities.has(identity));
  if (own.length === 0) return { folder, branch, base: head, commits: [], others: [] };
  const base = own[0]?.parents[0];
  const upstreams = (await defaultRefs(root)).filter((ref) => branchNameOf(ref) !== branch);
  const excluded = [...(base ? [base] : []), ...upstreams].map((name) => `^${name}`);
  const others = (await logCommits(root, [head, ...excluded])).filter(
    ({ identity, parents }) => !identities.has(identity) && parents.length < 2,
  );
  const brief = ({ id, subject }: LoggedCommit): Claims['commits'][number] => ({ id, subject });
  return { folder, branch, base, commits: own.map(brief), others: others.map(brief) };
}
