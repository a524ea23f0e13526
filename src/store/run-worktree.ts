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

const FILE_NAME = '.worktree.json';

/** A run in the main checkout has none. */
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
