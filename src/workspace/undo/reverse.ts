import { join } from 'node:path';
import type { Edit } from '../../engine/evidence.ts';
import { foldersAbove, statOf } from '../disk.ts';
import { contentOf, type FileVersion, readVersion } from '../file-version.ts';
import { applyChange, CONFLICT } from '../merge-versions.ts';
import { isGenerated, isLog } from '../snapshot/ignored-kinds.ts';
import { type Speller, spellerFor } from '../spelling.ts';
import type { Workspace } from '../workspace.ts';

/** A file, or its absence. */
export type State = FileVersion | undefined;

export interface Reversal {
  /** The file as it is on disk, then as it would be after each of its edits is taken back, newest first. */
  states: State[];
  /** An edit could not be taken back, and `states` stops short of it. */
  hasConflict: boolean;
  /** That is because the file was too large to copy. */
  lacksCopy?: boolean;
}

const NO_COPY = { hasConflict: true, lacksCopy: true };

/** Takes edits back in memory, keeping whatever else has happened to their files. `edits` are oldest first. */
export async function reverseEdits(workspace: Workspace, edits: readonly Edit[]): Promise<Map<string, Reversal>> {
  const reversals = new Map<string, Reversal>();
  const { root } = workspace;
  const spell = spellerFor(root);
  for (const { from, to, paths } of edits.filter(({ paths }) => paths.length > 0).reverse()) {
    const versions = await workspace.withIgnored.versions(from, to, paths);
    const added = versions.filter(({ kind, isIgnored }) => kind === 'added' && !isIgnored).map(({ path }) => path);
    // These files were ignored before, so they may have existed already although they look new.
    const unseenBefore = new Set(await workspace.ignoredAt(from, added));
    for (const { path, before, after, isIgnored } of versions.filter(({ path }) => !unseenBefore.has(path))) {
      const reversal = reversals.get(path) ?? { states: [readState(root, path, spell)], hasConflict: false };
      reversals.set(path, reversal);
      if (reversal.hasConflict) continue;
      const now = reversal.states.at(-1);
      const state = await applyChange(now, after, before);
      if (state !== CONFLICT) reversal.states.push(state);
      // A file that outgrew the limit cannot be merged either, so it goes back whole.
      else if (before && contentOf(before) && after && !contentOf(after) && !now?.content) reversal.states.push(before);
      else if ([before, after].some((side) => side && !contentOf(side))) Object.assign(reversal, NO_COPY);
      // A database, a log or a build's output cannot be merged, and may well have been written since. Undo brings that back.
      else if (isIgnored && ((after && now?.content?.includes(0)) || isLog(path) || isGenerated(root, path)))
        reversal.states.push(before);
      else reversal.hasConflict = true;
    }
  }
  for (const [path, reversal] of reversals) {
    const { states, hasConflict } = reversal;
    if (hasConflict || !states[0]?.large || states.at(-1) === states[0]) continue;
    // The file on disk is about to be replaced, and an undo will need it.
    const spare = await workspace.keepSpare(edits.at(-1)?.to ?? '', path);
    if (spare) states[0] = spare;
    else Object.assign(reversal, NO_COPY);
  }
  return reversals;
}

/** The file at a path. There is none if a folder above it has become a symlink, or if the name's case differs. */
export function readState(root: string, path: string, spell: Speller): State {
  const file = join(root, path);
  const state = obstacleAbove(root, path) || spell(path) !== path ? undefined : readVersion(file);
  return !state || state.content ? state : { ...state, large: { file, size: Number(statOf(file)?.size) } };
}

/** The file or link that stands where `path` needs a folder. */
export function obstacleAbove(root: string, path: string): string | undefined {
  return foldersAbove(path).find((folder) => statOf(join(root, folder))?.isDirectory() === false);
}
