import type { TreeId } from '../../engine/evidence.ts';
import { isWithin } from '../../engine/paths.ts';
import { foldersAbove } from '../disk.ts';
import { type FileVersion, isSameVersion } from '../file-version.ts';
import { askGit } from '../git.ts';
import { applyChange, CONFLICT } from '../merge-versions.ts';
import type { Workspace } from '../workspace.ts';
import { resolveCommit } from './log.ts';
import { pathsBetween, readCommitted } from './read-files.ts';
import { uncommittedPaths } from './status.ts';

/** HEAD went from one commit to another. */
export interface HeadMove {
  from: string;
  to: string;
  /** True if HEAD moved by `git commit`, which changes no file. Any other move, such as a pull, changes the files. */
  isLocal: boolean;
}

const REFLOG_SEARCHED = 5000;

/** How HEAD got from `since` to `now`, oldest first, from the reflog. Without a reflog it is taken for one pull. */
export async function headMoves(cwd: string, since: string, now: string): Promise<HeadMove[]> {
  if (since === now) return [];
  const args = ['log', '--walk-reflogs', '--no-show-signature', `-${REFLOG_SEARCHED}`, '--format=%H %gs', 'HEAD', '--'];
  const entries = ((await askGit(args, { cwd })) ?? '').split('\n');
  const start = entries.findIndex((entry) => entry.startsWith(since));
  if (start < 0 || !entries[0]?.startsWith(now)) return [{ from: since, to: now, isLocal: false }];
  const moves: HeadMove[] = [];
  for (const { from, to, action, resolvedWith } of stepsIn(entries.slice(0, start).reverse(), since)) {
    const [last, isLocal] = [moves.at(-1), /^commit(?: \(amend\))?$/.test(action)];
    const theirs = resolvedWith && (await resolveCommit(cwd, resolvedWith));
    const shared = theirs && (await askGit(['merge-base', from, theirs], { cwd }));
    // A conflict's resolution commits lines of both sides, and often local edits too. Only the other side counts as
    // pulled.
    if (theirs && shared) moves.push({ from: shared, to: theirs, isLocal: false }, { from: theirs, to, isLocal: true });
    // A switch to another branch and back brings nothing in, so only the overall effect is wanted.
    else if (last && !last.isLocal && !isLocal) last.to = to;
    else moves.push({ from, to, isLocal });
  }
  return moves;
}

interface ReflogStep {
  from: string;
  to: string;
  action: string;
  /** The other side of a merge or rebase that stopped for the person. */
  resolvedWith?: string;
}

/** Reflog entries as steps. A rebase takes the local commits away and then replays them, which is one step. */
function stepsIn(entries: string[], since: string): ReflogStep[] {
  const steps: ReflogStep[] = [];
  let onto: string | undefined;
  for (const entry of entries) {
    const [, to = '', action = ''] = /^(\w+) ?([^:]*)/.exec(entry) ?? [];
    const last = steps.at(-1);
    // `git pull --rebase URL` names its arguments first, and they may hold colons.
    const stage = /^\w+ (?:rebase|pull)\b.*? \((start|pick|continue|finish|abort)\):/.exec(entry)?.[1];
    if (last && onto && stage !== 'start') {
      last.to = to;
      if (stage === 'continue' || action.startsWith('commit')) last.resolvedWith = onto;
      if (stage === 'abort') last.resolvedWith = undefined;
    } else {
      const resolvedWith = action === 'commit (merge)' ? `${to}^2` : undefined;
      steps.push({ from: last?.to ?? since, to, action, resolvedWith });
    }
    if (stage === 'start') onto = to;
    if (stage === 'finish' || stage === 'abort' || action === 'checkout') onto = undefined;
  }
  return steps;
}

export function hasIncoming(moves: HeadMove[]): boolean {
  return moves.some(({ from, to, isLocal }) => !isLocal && from !== to);
}

/**
 * Adds what `moves` brought in to each of `trees`, and nothing that was changed here. `now` is the disk's snapshot.
 * A file that was both pulled and edited here is merged line by line.
 */
export async function absorb(
  workspace: Workspace,
  moves: HeadMove[],
  trees: TreeId[],
  now: TreeId,
): Promise<Map<TreeId, TreeId>> {
  const { root } = workspace;
  const changedBy = ({ from, to }: HeadMove): Promise<string[]> => pathsBetween(root, from, to);
  const pulls = moves.filter(({ isLocal }) => !isLocal);
  const incoming = new Set((await Promise.all(pulls.map(changedBy))).flat());
  if (incoming.size === 0) return new Map();
  const committedHere = await Promise.all(moves.filter(({ isLocal }) => isLocal).map(changedBy));
  const editedHere = new Set([...committedHere.flat(), ...(await uncommittedPaths(root))]);
  const both = [...incoming].filter((path) => editedHere.has(path));
  const onDisk = await workspace.readFiles(now, both);
  const sides = await Promise.all(
    pulls.map(({ from, to }) => Promise.all([readCommitted(root, from, both), readCommitted(root, to, both)])),
  );

  async function withIncoming(path: string, start: FileVersion | undefined): Promise<FileVersion | undefined> {
    let file = start;
    for (const [before, after] of sides) {
      const [from, to] = [before.get(path), after.get(path)];
      // `git reset` moves HEAD and can leave the file alone. Nothing came in then.
      const again = await applyChange(onDisk.get(path), from, to);
      if (again !== CONFLICT && !isSameVersion(again, onDisk.get(path))) continue;
      const merged = await applyChange(file, from, to);
      file = merged === CONFLICT ? to : merged;
    }
    return file;
  }

  const absorbed = new Map<TreeId, TreeId>();
  for (const tree of trees) {
    const differing = (await workspace.changes(tree, now)).map(({ path }) => path);
    const old = await workspace.readFiles(tree, both);
    const files = new Map<string, FileVersion | undefined>();
    for (const path of both.filter((each) => differing.includes(each)))
      files.set(path, await withIncoming(path, old.get(path)));
    // Git names a submodule that moved, and a snapshot names the files in it.
    const cameIn = (path: string): boolean => [path, ...foldersAbove(path)].some((each) => incoming.has(each));
    const paths = differing.filter((path) => isWithin(path, '.') && cameIn(path) && !editedHere.has(path));
    absorbed.set(tree, await workspace.editTree(tree, { files, copy: { from: now, paths } }));
  }
  return absorbed;
}
