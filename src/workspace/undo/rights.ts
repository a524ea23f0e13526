import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import type { Edit } from '../../engine/evidence.ts';
import { statOf } from '../disk.ts';
import { permissionsOf } from '../snapshot/permissions.ts';
import type { RightsChange } from '../snapshot/rights-markers.ts';
import type { Workspace } from '../workspace.ts';
import { obstacleAbove } from './reverse.ts';

/** The permissions of group and others. Undefined for a path that does not exist. */
export interface RightsSwap {
  found: number | undefined;
  wanted: number | undefined;
}

/**
 * Takes back the opening or closing of private files and folders. `edits` are oldest first, and `rewritten` are the files
 * whose content goes back.
 */
export async function reverseRights(
  { root, withIgnored }: Workspace,
  edits: readonly Edit[],
  rewritten: readonly string[],
): Promise<Map<string, RightsSwap>> {
  const swaps = new Map<string, RightsSwap>();
  function takeBack(path: string, { before, after }: RightsChange): void {
    if (before === undefined) return;
    const found = rightsOf(root, path);
    const now = swaps.get(path)?.wanted ?? found ?? 0o077;
    // What the person has closed since stays closed.
    swaps.set(path, { found, wanted: now === after ? before : now & before });
  }
  const written = edits.filter(({ paths }) => paths.length > 0);
  for (const { from, to, paths } of written.toReversed()) {
    const named = new Set(paths);
    for (const [path, change] of await withIgnored.rightsChanges(from, to)) if (named.has(path)) takeBack(path, change);
  }
  // Otherwise a file that was opened long ago would be closed again by every rewind.
  const atStart = written[0] && (await withIgnored.rightsAt(written[0].from));
  for (const path of rewritten) if (!swaps.has(path)) takeBack(path, { before: atStart?.get(path) });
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
