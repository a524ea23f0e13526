import { join } from 'node:path';
import { Refusal } from '../engine/errors.ts';
import { readText, replaceFile } from './files.ts';

/** The linked worktree that a run works in. It is kept beside the journal, since it is about this machine alone. */
export interface RunWorktree {
  /** Git's name for it, which outlasts `git worktree move`. */
  name: string;
  /** The project's folder in it when the run began. */
  root: string;
}

/** How steplamp made a worktree. One that a person made has no such note. */
export interface WorktreeOrigin {
  branch: string;
  /** The branch of the checkout from which the run was started. Absent on a detached HEAD. */
  baseBranch?: string;
  baseCommit: string;
}

/** `maker` is the identity of the process that made it. */
type OriginNote = WorktreeOrigin & { maker: string };

const FILE_NAME = '.worktree.json';

/** The worktree that a run works in, or undefined for the main checkout. */
export function worktreeOfRun(runDir: string): RunWorktree | undefined {
  const path = join(runDir, FILE_NAME);
  const text = readText(path);
  try {
    const { name, root } = JSON.parse(text ?? '');
    if (typeof name === 'string' && typeof root === 'string' && !name.includes('/')) return { name, root };
  } catch {
    if (text === undefined) return undefined;
  }
  throw new Refusal(`${path} is damaged. Delete it to use the run in the main checkout.`);
}

export function noteWorktree(runDir: string, worktree: RunWorktree): void {
  replaceFile(join(runDir, FILE_NAME), JSON.stringify(worktree));
}

export function originOf(commonDir: string, worktree: string): OriginNote | undefined {
  const text = readText(originFile(commonDir, worktree));
  return text === undefined ? undefined : JSON.parse(text);
}

export function noteOrigin(commonDir: string, worktree: string, origin: OriginNote): void {
  replaceFile(originFile(commonDir, worktree), JSON.stringify(origin));
}

/** Stored in git's folder for the worktree, so that git deletes it along with the worktree. */
function originFile(commonDir: string, worktree: string): string {
  return join(commonDir, 'worktrees', worktree, 'steplamp.json');
}
