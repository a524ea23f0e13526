import { Refusal } from '../../engine/errors.ts';
import { branchNameOf, defaultRefs, isAncestor } from '../../workspace/commit/branches.ts';
import { type LoggedCommit, logCommits, resolveCommit } from '../../workspace/commit/log.ts';
import { askGit } from '../../workspace/git.ts';
import { readHead } from '../../workspace/repository.ts';
import type { Claims } from './claims.ts';

/** What a receipt is about in this clone, as git has it. */
export interface Covered {
  /** The newest commit of the branch, on which the checks run. */
  tip: string;
  /** The commits that must keep to the scope, oldest first: all but the default branch's and those declared as others'. */
  commits: LoggedCommit[];
  /** Those of `commits` that the receipt does not name. */
  unnamed: LoggedCommit[];
  /** The commits that the receipt leaves out and the default branch lacks. */
  uncovered: LoggedCommit[];
  /** The newest commit that the work shares with the default branch. The receipt's author cannot have chosen its files. */
  trusted?: string;
}

const FETCH = 'Fetch the branch and check it out. In CI, check out with "fetch-depth: 0".';

export async function findCovered(cwd: string, claims: Claims): Promise<Covered> {
  const { base } = claims;
  if (base && !(await resolveCommit(cwd, base)))
    throw new Refusal(`This clone lacks the receipt's base commit, ${base.slice(0, 10)}. ${FETCH}`);
  const defaults = await defaultRefs(cwd);
  const tip = await findTip(cwd, claims);
  const not = (names: (string | undefined)[]): string[] => names.flatMap((name) => (name ? `^${name}` : []));
  const [sinceBase, offDefault] = await Promise.all([
    logCommits(cwd, [tip, ...not([base])]),
    logCommits(cwd, [tip, ...not(await upstreamsOf(cwd, claims, tip, defaults))]),
  ]);
  const idsOf = (list: { id: string }[]): Set<string> => new Set(list.map(({ id }) => id));
  const [named, others, unmerged] = [idsOf(claims.commits), idsOf(claims.others), idsOf(offDefault)];
  const commits = sinceBase.filter(({ id }) => named.has(id) || (unmerged.has(id) && !others.has(id)));
  if (commits.length === 0)
    throw new Refusal(
      `The checked-out branch has no commit after ${base?.slice(0, 10)}, where the receipt's work starts. Commit the work, or check out its branch.`,
    );
  const isCovered = idsOf(commits);
  return {
    tip,
    commits,
    unnamed: commits.filter(({ id }) => !named.has(id)),
    uncovered: offDefault.filter(({ id }) => !isCovered.has(id)),
    trusted: base && defaults[0] ? await askGit(['merge-base', base, defaults[0]], { cwd }) : base,
  };
}

/** HEAD, unless only the receipt's branch has its commits. Commits that were rebased or amended are found by neither. */
async function findTip(cwd: string, { commits, branch, base }: Claims): Promise<string> {
  const { commit: head, branch: checkedOut } = await readHead(cwd);
  const last = commits.at(-1)?.id;
  if (head && last && (await isAncestor(cwd, last, head))) return head;
  const refs = await askGit(['for-each-ref', '--format=%(objectname) %(refname)', 'refs/remotes', 'refs/heads'], {
    cwd,
  });
  const tips = (refs ?? '').split('\n').flatMap((line) => {
    const [id = '', ref = ''] = line.split(' ');
    return branchNameOf(ref) === branch ? id : [];
  });
  for (const tip of last && checkedOut !== branch ? tips : []) if (await isAncestor(cwd, last ?? '', tip)) return tip;
  if (head && head !== base && (!base || (await isAncestor(cwd, base, head)))) return head;
  if (head && !last) return head;
  throw new Refusal(`This clone has no branch with the receipt's commit ${last?.slice(0, 10) ?? ''}. ${FETCH}`);
}

/** The default branches whose commits are other people's. One that the work was committed on is not among them. */
async function upstreamsOf(
  cwd: string,
  { branch, base, commits }: Claims,
  tip: string,
  defaults: string[],
): Promise<(string | undefined)[]> {
  const upstreams: string[] = [];
  for (const ref of defaults)
    if (commits.length > 0 ? branchNameOf(ref) !== branch : !(await isAncestor(cwd, tip, ref))) upstreams.push(ref);
  return upstreams.length > 0 ? upstreams : [base];
}
