import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, Refusal } from '../engine/errors.ts';
import type { Edit } from '../engine/evidence.ts';
import { listSome } from '../engine/text.ts';
import { statOf } from './disk.ts';
import { isSameVersion } from './file-version.ts';
import { obstacleAbove, readState, reverseEdits, type State } from './undo/reverse.ts';
import { swapFiles } from './undo/swap-files.ts';
import type { Workspace } from './workspace.ts';

export interface UndoPlan {
  files: { path: string; effect: 'restore' | 'delete' | 'recreate' }[];
  /** Paths that cannot be taken back without losing something else. */
  conflicts: string[];
  /** For each of `files`, what the plan found and what it will leave. */
  states: Map<string, { found: State; wanted: State }>;
}

/** Works out how to take `edits` (oldest first) back from the disk as it is now. It changes nothing. */
export async function planUndo(workspace: Workspace, edits: readonly Edit[]): Promise<UndoPlan> {
  const states: UndoPlan['states'] = new Map();
  // What was written through a symlink, outside the project, was never stored. A name that is not UTF-8 cannot be opened.
  const isOutOfReach = (path: string): boolean => !workspace.covers(path) || path.includes('\uFFFD');
  const conflicts = new Set(edits.flatMap(({ paths }) => paths).filter(isOutOfReach));
  for (const [path, reversal] of await reverseEdits(workspace, edits)) {
    const [found, wanted] = [reversal.states[0], reversal.states.at(-1)];
    if (reversal.hasConflict) conflicts.add(path);
    else if (!isSameVersion(found, wanted)) states.set(path, { found, wanted });
  }
  for (const path of [...states.keys()].filter((path) => isBlocked(workspace.root, path, states))) {
    conflicts.add(path);
    states.delete(path);
  }
  const files = [...states.keys()].sort().map((path): UndoPlan['files'][number] => {
    const { found, wanted } = states.get(path) ?? {};
    if (!wanted) return { path, effect: 'delete' };
    return { path, effect: found ? 'restore' : 'recreate' };
  });
  return { files, conflicts: [...conflicts].sort(), states };
}

/** Carries out all of a plan or none of it. Undoing the edit that it returns brings the files back. */
export async function applyUndo(workspace: Workspace, { files, conflicts, states }: UndoPlan): Promise<Edit> {
  if (conflicts.length > 0) {
    throw new Refusal(
      `Nothing was undone: ${listSome(conflicts)} cannot be taken back without losing other changes. Put those right by hand, then try again.`,
    );
  }
  const { root } = workspace;
  const from = await workspace.snapshot();
  const paths = files.map(({ path }) => path);
  const moved = paths.filter(
    (path) => !isSameVersion(readState(root, path), states.get(path)?.found) || isBlocked(root, path, states),
  );
  if (moved.length > 0)
    throw new Refusal(`Nothing was undone: ${listSome(moved)} changed after the preview. Try again.`);
  try {
    swapFiles(root, new Map(paths.map((path) => [path, states.get(path)?.wanted])));
  } catch (error) {
    throw new Refusal(`Nothing was undone: ${messageOf(error)}`);
  }
  return { from, to: await workspace.snapshot(), paths };
}

/** Whether something that the plan does not remove stands where a file has to go. */
function isBlocked(root: string, path: string, states: UndoPlan['states']): boolean {
  const stays = (file: string): boolean => !states.has(file) || states.get(file)?.wanted !== undefined;
  const holdsKeptFile = (entry: string): boolean =>
    statOf(join(root, entry))?.isDirectory()
      ? readdirSync(join(root, entry)).some((name) => holdsKeptFile(`${entry}/${name}`))
      : stays(entry);
  const obstacle = obstacleAbove(root, path);
  if (obstacle) return stays(obstacle);
  return !states.get(path)?.found && statOf(join(root, path)) !== undefined && holdsKeptFile(path);
}
