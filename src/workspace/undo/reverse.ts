import { join } from 'node:path';
import type { Edit } from '../../engine/evidence.ts';
import { foldersAbove, statOf } from '../disk.ts';
import { type FileVersion, readVersion } from '../file-version.ts';
import { applyChange, CONFLICT } from '../merge-versions.ts';
import type { Workspace } from '../workspace.ts';

/** A file, or its absence. */
export type State = FileVersion | undefined;

export interface Reversal {
  /** The file as it is on disk, then as it would be after each of its edits is taken back, newest first. */
  states: State[];
  /** An edit could not be taken back, and `states` stops short of it. */
  hasConflict: boolean;
}

/** Takes edits back in memory, keeping whatever else has happened to their files. `edits` are oldest first. */
export async function reverseEdits(workspace: Workspace, edits: readonly Edit[]): Promise<Map<string, Reversal>> {
  const reversals = new Map<string, Reversal>();
  for (const { from, to, paths } of edits.toReversed()) {
    const versions = await workspace.versions(from, to, paths);
    const added = versions.filter(({ kind }) => kind === 'added').map(({ path }) => path);
    // These may have been there all along, and only come into sight.
    const unseenBefore = new Set(await workspace.ignoredAt(from, added));
    for (const { path, before, after } of versions.filter(({ path }) => !unseenBefore.has(path))) {
      const reversal = reversals.get(path) ?? { states: [readState(workspace.root, path)], hasConflict: false };
      reversals.set(path, reversal);
      const state = reversal.hasConflict ? CONFLICT : await applyChange(reversal.states.at(-1), after, before);
      if (state === CONFLICT) reversal.hasConflict = true;
      else reversal.states.push(state);
    }
  }
  return reversals;
}

/** What is at a path. Nothing is, where a symlink has taken the place of a folder above it. */
export function readState(root: string, path: string): State {
  return obstacleAbove(root, path) ? undefined : readVersion(join(root, path));
}

/** The file or link that stands where `path` needs a folder. */
export function obstacleAbove(root: string, path: string): string | undefined {
  return foldersAbove(path).find((folder) => statOf(join(root, folder))?.isDirectory() === false);
}
