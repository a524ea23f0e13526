import { Refusal } from '../../engine/errors.ts';
import { branchNameOf, defaultRefs, isAncestor, USUAL_DEFAULTS } from '../../workspace/commit/branches.ts';
import { type LoggedCommit, logCommits, resolveCommit } from '../../workspace/commit/log.ts';
import { pathsBetween } from '../../workspace/commit/read-files.ts';
import { askGit } from '../../workspace/git.ts';
import { readHead } from '../../workspace/repository.ts';
import type { Claims } from './claims.ts';

/** The commits that a run's receipt describes, looked up in this clone's own git history. */
export interface Covered {
  /** The newest commit of the branch, on which the checks run. */
  tip: string;
  /** The commits that must keep to the scope, oldest first: all but the default branch's and those declared as others'. */
  commits: LoggedCommit[];
  /** The files that they change, from the repository's top. */
  paths: string[];
  /** Those of `commits` that the receipt does not name. */
  unnamed: LoggedCommit[];
  /** The commits that the receipt leaves out and the default branch lacks. */
  uncovered: LoggedCommit[];
  /** The newest commit that the work shares with the default branch. The receipt's author cannot have chosen its files. */
  trusted?: string;
}

const FETCH = 'Fetch the branch and check it out. In CI, check out with "fetch-depth: 0".';
/** The usual names for a project's own remote. Any other may be the author's fork, whose branches prove nothing. */
const OWN_REMOTES = ['refs/remotes/upstream/', 'refs/remotes/origin/'];

/** `target` is the branch that the pull request is to be merged into, where CI says so. */
export async function findCovered(cwd: string, claims: Claims, target?: string): Promise<Covered> {
  const { base } = claims;
  const [hasBase, trunk, { commit: head }] = await Promise.all([
    base && resolveCommit(cwd, base),
    findTrunk(cwd, claims, target),
    readHead(cwd),
  ]);
  if (base && !hasBase)
    throw new Refusal(
      `This clone lacks the receipt's base commit, ${base.slice(0, 10)}. ${FETCH} If a rebase replaced that commit, ask for a fresh receipt, from: steplamp report`,
    );
  if (!head) throw new Refusal(`This clone has no commit checked out. ${FETCH}`);
  const tip = await findTip(cwd, claims, trunk, head);
  const upstreams = await upstreamsOf(cwd, claims, tip, trunk);
  const not = (names: (string | undefined)[]): string[] => names.flatMap((name) => (name ? `^${name}` : []));
  const [sinceBase, offDefault, trusted] = await Promise.all([
    logCommits(cwd, [tip, ...not([base])]),
    logCommits(cwd, [tip, ...not(upstreams.length > 0 ? upstreams : [base])]),
    base && trunk[0] && askGit(['merge-base', base, trunk[0]], { cwd }),
  ]);
  const idsOf = (list: { id: string }[]): Set<string> => new Set(list.map(({ id }) => id));
  const [named, others, unmerged] = [idsOf(claims.commits), idsOf(claims.others), idsOf(offDefault)];
  const onBranch = sinceBase.filter(({ id }) => named.has(id) || (unmerged.has(id) && !others.has(id)));
  // "Squash and merge" and "Rebase and merge" give the work new ids on the default branch, and keep its subject.
  const isRewritten = ({ subject }: LoggedCommit): boolean =>
    claims.commits.some((own) => own.subject === subject.replace(/ \(#\d+\)$/, ''));
  const commits = onBranch.length > 0 ? onBranch : sinceBase.filter(isRewritten);
  if (commits.length === 0)
    throw new Refusal(
      claims.commits.length > 0
        ? `This clone has no branch with the receipt's commits. ${FETCH}`
        : `The checked-out branch has no commit after ${base?.slice(0, 10)}, where the receipt's work starts. Commit the work, or check out its branch.`,
    );
  const isCovered = idsOf(commits);
  return {
    tip,
    commits,
    paths: [...commits.flatMap(({ paths }) => paths), ...(await undoneByMerges(cwd, tip, upstreams, offDefault))],
    unnamed: commits.filter(({ id }) => !named.has(id)),
    uncovered: offDefault.filter(({ id }) => !isCovered.has(id)),
    trusted,
  };
}

/** The refs of the one branch that the work is to be merged into, the most trustworthy first. */
async function findTrunk(cwd: string, { branch }: Claims, target: string | undefined): Promise<string[]> {
  const refs = target ? await refsNamed(cwd, target) : [];
  if (refs.length === 0) refs.push(...(await defaultRefs(cwd)));
  const inPlace = (prefix: string): string[] => refs.filter((ref) => ref.startsWith(prefix));
  const ofOwnRemotes = OWN_REMOTES.flatMap(inPlace);
  const usable = [...(ofOwnRemotes.length > 0 ? ofOwnRemotes : inPlace('refs/remotes/')), ...inPlace('refs/heads/')];
  const names = usable.map(branchNameOf);
  // A clone of the author's own folder takes the branch that was checked out there for the default.
  const name = names.find((each) => each !== branch || USUAL_DEFAULTS.includes(each)) ?? names[0];
  return usable.filter((ref) => branchNameOf(ref) === name);
}

/** A branch's refs, the remotes' before the local one. */
async function refsNamed(cwd: string, branch: string | undefined): Promise<string[]> {
  const args = ['for-each-ref', '--sort=-refname', '--format=%(refname)', 'refs/remotes', 'refs/heads'];
  return ((await askGit(args, { cwd })) ?? '').split('\n').filter((ref) => ref && branchNameOf(ref) === branch);
}

/**
 * HEAD, unless it is on the default branch and lacks the work: then the receipt's own branch. A HEAD with commits of
 * its own is always what is judged, or a pull request could pass with the receipt of another.
 */
async function findTip(cwd: string, { commits, branch }: Claims, trunk: string[], head: string): Promise<string> {
  const last = commits.at(-1)?.id;
  if (!last || last === head || (await isAncestor(cwd, last, head))) return head;
  if (!(await Promise.all(trunk.map((ref) => isAncestor(cwd, head, ref)))).includes(true)) return head;
  let newest: string | undefined;
  for (const ref of await refsNamed(cwd, branch)) if (!newest || (await isAncestor(cwd, newest, ref))) newest = ref;
  return (newest && (await resolveCommit(cwd, newest))) ?? head;
}

/** The default branch's refs, whose commits are other people's, unless the work was committed on that branch. */
async function upstreamsOf(cwd: string, { branch, commits }: Claims, tip: string, trunk: string[]): Promise<string[]> {
  const upstreams: string[] = [];
  for (const ref of trunk)
    if (commits.length > 0 ? branchNameOf(ref) !== branch : !(await isAncestor(cwd, tip, ref))) upstreams.push(ref);
  return upstreams;
}

/** A merge that keeps the branch's old version of a file undoes the default branch's change, and no commit shows it. */
async function undoneByMerges(cwd: string, tip: string, upstreams: string[], own: LoggedCommit[]): Promise<string[]> {
  if (upstreams.length === 0 || own.every(({ parents }) => parents.length < 2)) return [];
  const shared = await askGit(['merge-base', tip, ...upstreams], { cwd });
  if (!shared) return [];
  const shown = new Set(own.flatMap(({ paths }) => paths));
  const differing = await pathsBetween(cwd, shared, tip);
  return differing.filter((path) => !shown.has(path));
}
