import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from './sha256.ts';
import type { Store } from './store.ts';

// While a rewind, revert or undo writes files, a note here says how to finish it. The notes are in the user's own
// folder, so that no cloned project can bring one.

export const NOTE_SUFFIX = '.pending';

export function restoresDir(stateDir: string): string {
  return join(stateDir, 'restores');
}

/** The path of a checkout's note. A checkout has at most one. */
export function restoreNoteOf(stateDir: string, root: string): string {
  return join(restoresDir(stateDir), sha256(root).slice(0, 20) + NOTE_SUFFIX);
}

/** The checkouts of this repository in which a restore is under way, or was cut short. */
export function storesWithNotes(store: Store): Store[] {
  const all = new Set([store, ...store.allStores()]);
  return [...all].filter(({ stateDir, project }) => existsSync(restoreNoteOf(stateDir, project.root)));
}
