import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PRIVATE_DIR, readText, replaceFile } from './files.ts';
import { sha256 } from './sha256.ts';
import type { Store } from './store.ts';

// Kept with the user's state, not with the project, so that a clone cannot bring its own list.

/** The paths that the person has opened in the fence for this project. */
export function openedPaths(store: Store): string[] {
  return JSON.parse(readText(fileOf(store)) ?? '[]');
}

export function setOpenedPaths(store: Store, paths: string[]): void {
  mkdirSync(dirname(fileOf(store)), { recursive: true, mode: PRIVATE_DIR });
  replaceFile(fileOf(store), JSON.stringify([...new Set(paths)]));
}

function fileOf({ stateDir, project }: Store): string {
  return join(stateDir, 'opened', `${sha256(project.mainRoot)}.json`);
}
