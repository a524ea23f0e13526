import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { envListIn, listedEnvFiles } from '../../judge/env-files.ts';
import { learnSecretsInFiles } from '../../judge/known-secrets.ts';
import { PRIVATE_FILE, replaceFile } from '../../store/files.ts';
import { statOf } from '../disk.ts';
import type { Store } from './store.ts';

/** Every command looks at each listed path, so a longer list is cleared of files that are gone. */
const MOST_KEPT_WHEN_GONE = 500;

/**
 * Has this process and every other mask what is in these `.env` files. Only their paths are stored. They are from the
 * root, so that one list serves all worktrees.
 */
export function noteEnvFiles({ dir }: Store, root: string, paths: string[]): void {
  const listed = new Set(listedEnvFiles(dir));
  const fresh = paths.filter((path) => !listed.has(path));
  const all = [...listed, ...fresh];
  learnSecretsInFiles(root, all);
  if (fresh.length === 0) return;
  // The line break comes first, so that a write that was cut short spoils no later line.
  const lines = (some: string[]): string => some.map((path) => `\n${JSON.stringify(path)}`).join('');
  if (listed.size <= MOST_KEPT_WHEN_GONE) appendFileSync(envListIn(dir), lines(fresh), { mode: PRIVATE_FILE });
  else replaceFile(envListIn(dir), lines(all.filter((path) => statOf(join(root, path)))));
}
