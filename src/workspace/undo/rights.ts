import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import type { Edit } from '../../engine/evidence.ts';
import { statOf } from '../disk.ts';
import { permissionsOf } from '../snapshot/permissions.ts';
import type { Workspace } from '../workspace.ts';
import { obstacleAbove } from './reverse.ts';

/** The permissions of group and others. Undefined for a path that does not exist. */
export interface RightsSwap {
  found: number | undefined;
  wanted: number | undefined;
}

/** Takes back the opening or closing of private files and folders. `edits` are oldest first. */
export async function reverseRights(workspace: Workspace, edits: readonly Edit[]): Promise<Map<string, RightsSwap>> {
  const swaps = new Map<string, RightsSwap>();
  const { root } = workspace;
  for (const { from, to, paths } of edits.filter(({ paths }) => paths.length > 0).reverse()) {
    const named = new Set(paths);
    for (const [path, { before, after }] of await workspace.withIgnored.openings(from, to)) {
      if (!named.has(path)) continue;
      const found = rightsOf(root, path);
      const now = swaps.get(path)?.wanted ?? found ?? 0o077;
      // Taking back an opening only ever closes, in case the person has closed the file further since.
      const wanted = after === undefined ? before : now & (before ?? workspace.permissionLimit()(join(root, path)));
      swaps.set(path, { found, wanted });
    }
  }
  return swaps;
}

export function writeRights(root: string, path: string, wanted: number | undefined): void {
  const [file, now] = [join(root, path), rightsOf(root, path)];
  if (wanted !== undefined && now !== undefined && now !== wanted)
    chmodSync(file, (Number(statOf(file)?.mode) & 0o7700) | wanted);
}

function rightsOf(root: string, path: string): number | undefined {
  const mode = obstacleAbove(root, path) ? undefined : permissionsOf(join(root, path));
  return mode === undefined ? undefined : mode & 0o077;
}
