import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describeError, Refusal } from '../engine/errors.ts';
import type { Edit, TreeId } from '../engine/evidence.ts';
import { listSome } from '../engine/text.ts';
import { statOf } from './disk.ts';
import { isSameVersion } from './file-version.ts';
import { type Speller, spellerFor } from './spelling.ts';
import { foldersBefore, swapFolders } from './undo/folders.ts';
import { obstacleAbove, readState, reverseEdits } from './undo/reverse.ts';
import { reverseRights } from './undo/rights.ts';
import { swapSubmoduleLinks } from './undo/submodule-links.ts';
import { reversed, type Swaps, withContent, writeFiles } from './undo/write-files.ts';
import type { Workspace } from './workspace.ts';

export interface UndoPlan {
  /** An empty folder's path ends in `/`. */
  files: { path: string; effect: 'restore' | 'delete' | 'recreate' }[];
  /** Paths that cannot be taken back without losing something else. */
  conflicts: string[];
  /** Paths that were too large to copy. They stay as they are. */
  uncopied: string[];
  swaps: Swaps;
}

/** An undo that is ready to be written to the disk. */
export interface PreparedUndo {
  /** The disk as it is before. */
  from: TreeId;
  swaps: Swaps;
}

/** Works out how to take `edits` (oldest first) back from the disk as it is now. It changes nothing. */
export async function planUndo(workspace: Workspace, edits: readonly Edit[]): Promise<UndoPlan> {
  const swaps: Swaps = new Map();
  const uncopied: string[] = [];
  // What was written through a symlink, outside the project, was never stored. A name that is not UTF-8 cannot be opened.
  const isOutOfReach = (path: string): boolean => !workspace.covers(path) || path.includes('\uFFFD');
  const named = new Set(edits.flatMap(({ paths }) => paths));
  const conflicts = new Set([...named].filter(isOutOfReach));
  for (const [path, reversal] of await reverseEdits(workspace, edits)) {
    const [found, wanted] = [reversal.states[0], reversal.states.at(-1)];
    if (reversal.lacksCopy) uncopied.push(path);
    else if (reversal.hasConflict) conflicts.add(path);
    else if (!isSameVersion(found, wanted)) swaps.set(path, { found, wanted });
  }
  const folders = await foldersBefore(workspace, edits);
  await swapSubmoduleLinks(workspace.root, swaps, named, folders.existed);
  const spell = spellerFor(workspace.root);
  for (const path of [...swaps.keys()].filter((path) => isBlocked(workspace.root, path, swaps, spell))) {
    conflicts.add(path);
    swaps.delete(path);
  }
  for (const [path, rights] of await reverseRights(workspace, edits, [...swaps.keys()])) {
    const swap = swaps.get(path);
    const isDue = rights.found !== undefined && rights.found !== rights.wanted;
    if (swap || (isDue && !conflicts.has(path) && !uncopied.includes(path)))
      swaps.set(path, { found: undefined, wanted: undefined, ...swap, rights });
  }
  swapFolders(workspace.root, swaps, folders);
  const files = changedBy(swaps).map((path): UndoPlan['files'][number] => {
    const { found, wanted } = swaps.get(path)?.folder ?? swaps.get(path) ?? {};
    if (found && !wanted) return { path, effect: 'delete' };
    return { path, effect: wanted && !found ? 'recreate' : 'restore' };
  });
  return { files, conflicts: [...conflicts].sort(), uncopied: uncopied.sort(), swaps };
}

/** Refuses a plan that has conflicts or that the disk has moved on from, and takes the snapshot that can put it back. */
export async function prepareUndo(workspace: Workspace, { conflicts, swaps }: UndoPlan): Promise<PreparedUndo> {
  if (conflicts.length > 0) {
    throw new Refusal(
      `Nothing was undone: ${listSome(conflicts)} cannot be taken back without losing other changes. Resolve that by hand, then try again.`,
    );
  }
  const { root } = workspace;
  const from = await workspace.snapshot();
  const spell = spellerFor(root);
  const files = withContent(swaps);
  const moved = [...files].flatMap(([path, { found }]) =>
    isSameVersion(readState(root, path, spell), found) && !isBlocked(root, path, files, spell) ? [] : path,
  );
  if (moved.length > 0)
    throw new Refusal(`Nothing was undone: ${listSome(moved)} changed after the preview. Try again.`);
  return { from, swaps };
}

/**
 * Writes all of an undo or none of it. If its process was killed part-way, call it again. Undoing the edit that it
 * returns brings the files back.
 */
export async function applyUndo(workspace: Workspace, { from, swaps }: PreparedUndo): Promise<Edit> {
  try {
    writeFiles(workspace, swaps);
    // Ctrl+C reaches git as well as steplamp.
    const to = await workspace.snapshot().catch(workspace.snapshot);
    return { from, to, paths: changedBy(swaps) };
  } catch (error) {
    writeFiles(workspace, reversed(swaps));
    throw new Refusal(`Nothing was undone: ${describeError(error)}`);
  }
}

function changedBy(swaps: Swaps): string[] {
  return [...swaps].flatMap(([path, { folder }]) => (folder?.found && folder.wanted ? [] : path)).sort();
}

/** Whether something that the plan does not remove stands where a file has to go. */
function isBlocked(root: string, path: string, swaps: Swaps, spell: Speller): boolean {
  const stays = (file: string): boolean => !swaps.has(file) || swaps.get(file)?.wanted !== undefined;
  const holdsKeptFile = (entry: string): boolean =>
    statOf(join(root, entry))?.isDirectory()
      ? readdirSync(join(root, entry)).some((name) => holdsKeptFile(`${entry}/${name}`))
      : stays(entry);
  const obstacle = obstacleAbove(root, path);
  if (obstacle) return stays(spell(obstacle));
  return !swaps.get(path)?.found && statOf(join(root, path)) !== undefined && holdsKeptFile(spell(path));
}
