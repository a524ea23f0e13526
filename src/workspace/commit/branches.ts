import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import { listSome } from '../../engine/text.ts';
import { foldersAbove } from '../disk.ts';
import { askGit, git, splitRecords } from '../git.ts';
import { readHead } from '../repository.ts';

export const USUAL_DEFAULTS = ['main', 'master', 'trunk'];

/** The file that git keeps while each operation waits for the person. */
const OPERATIONS = {
  'rebase-merge': 'A rebase',
  'rebase-apply': 'A rebase',
  MERGE_HEAD: 'A merge',
  CHERRY_PICK_HEAD: 'A cherry-pick',
  REVERT_HEAD: 'A revert',
};

/** The refs, local and remote, of the branches that work is merged into. A remote's own default comes first. */
export async function defaultRefs(cwd: string): Promise<string[]> {
  const listRefs = async (patterns: string[]): Promise<string[][]> => {
    const lines = await askGit(['for-each-ref', '--format=%(refname) %(symref)', ...patterns], { cwd });
    return (lines ?? '').split('\n').map((line) => line.split(' '));
  };
  const refsOf = (names: string[]): string[] =>
    names.flatMap((name) => [`refs/remotes/*/${name}`, `refs/heads/${name}`]);
  const usual = await listRefs(['refs/remotes/*/HEAD', ...refsOf(USUAL_DEFAULTS)]);
  const named = usual.flatMap(([ref, target]) => (ref?.endsWith('/HEAD') && target) || []);
  const names = [...new Set([...named.map(branchNameOf), ...USUAL_DEFAULTS])];
  const others = (names.length > USUAL_DEFAULTS.length ? await listRefs(refsOf(names)) : usual).map(
    ([ref = '']) => ref,
  );
  return [...new Set([...named, ...others])].filter((ref) => names.includes(branchNameOf(ref)));
}

export function branchNameOf(ref: string): string {
  return ref.replace(/^refs\/(?:heads|remotes\/[^/]+)\//, '');
}

/** An unused name for a branch, unless the checked-out one is already a branch for work. */
export async function newBranchFor(cwd: string, name: string): Promise<string | undefined> {
  const [{ branch, commit }, defaults] = await Promise.all([readHead(cwd), defaultRefs(cwd)]);
  if (commit === undefined || (branch !== undefined && !defaults.map(branchNameOf).includes(branch))) return undefined;
  // git cannot have both a branch `a` and a branch `a/b`.
  const isBlocked = (await Promise.all(foldersAbove(name).map((above) => tipOf(cwd, above)))).some(Boolean);
  const base = isBlocked ? name.replaceAll('/', '-') : name;
  for (let count = 1; ; count++) {
    const candidate = count > 1 ? `${base}-${count}` : base;
    if ((await tipOf(cwd, candidate)) === undefined) return candidate;
  }
}

export function tipOf(cwd: string, branch: string): Promise<string | undefined> {
  return askGit(['show-ref', '--verify', '--hash', `refs/heads/${branch}`], { cwd });
}

export async function isAncestor(cwd: string, commit: string, of: string): Promise<boolean> {
  return (await askGit(['merge-base', '--is-ancestor', commit, of], { cwd })) !== undefined;
}

export async function refuseBadBranchName(cwd: string, name: string): Promise<void> {
  if ((await askGit(['check-ref-format', '--branch', name], { cwd })) !== name)
    throw new Refusal(`"${name}" is not a valid name for a git branch.`);
}

/** Checks out a branch at the current commit, making it if need be. No file changes. Resolves to the way back. */
export async function switchInPlace(cwd: string, name: string): Promise<() => Promise<void>> {
  const [{ branch, commit }, tip] = await Promise.all([readHead(cwd), tipOf(cwd, name)]);
  if (branch === name) return async () => {};
  await refuseBadBranchName(cwd, name);
  if (tip !== undefined && tip !== commit)
    throw new Refusal(`The branch ${name} exists, and holds other commits. Switch to it first, or name another.`);
  // Unlike `git switch`, this does not read every file, and runs no checkout hook.
  const point = (from: string | undefined, to: string): Promise<Buffer> =>
    git(['symbolic-ref', '-m', `checkout: moving from ${from ?? commit} to ${to}`, 'HEAD', `refs/heads/${to}`], {
      cwd,
    });
  // This also refuses a branch that another worktree has checked out.
  if (commit) await git(['branch', '--force', '--no-track', name, commit], { cwd });
  await point(branch, name);
  return async () => {
    if (branch) await point(name, branch);
    else await git(['update-ref', '--no-deref', '-m', `checkout: moving from ${name}`, 'HEAD', commit ?? ''], { cwd });
    if (commit && tip === undefined) await askGit(['update-ref', '-d', `refs/heads/${name}`, commit], { cwd });
  };
}

/** Says what git is in the middle of, if anything: a merge or rebase that has stopped, or an unresolved conflict. */
export async function unfinishedOperation(cwd: string): Promise<string | undefined> {
  const names = Object.keys(OPERATIONS) as (keyof typeof OPERATIONS)[];
  const [places, unmerged] = await Promise.all([
    askGit(['rev-parse', ...names.flatMap((name) => ['--git-path', name])], { cwd }),
    git(['ls-files', '--unmerged', '-z', ':/'], { cwd, accept: [128] }),
  ]);
  const found = names[places?.split('\n').findIndex((place) => existsSync(resolve(cwd, place))) ?? -1];
  const conflicts = [...new Set(splitRecords(unmerged).map((record) => record.slice(record.indexOf('\t') + 1)))];
  const sentences = [
    ...(found ? [`${OPERATIONS[found]} is unfinished.`] : []),
    ...(conflicts.length > 0 ? [`There are unresolved conflicts in ${listSome(conflicts)}.`] : []),
  ];
  return sentences.join(' ') || undefined;
}

/** The folder of the worktree that has a branch checked out. */
export async function checkoutOf(cwd: string, branch: string): Promise<string | undefined> {
  return (await askGit(['for-each-ref', '--format=%(worktreepath)', `refs/heads/${branch}`], { cwd })) || undefined;
}
