import { existsSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { SearchNotes } from '../judge/env-search.ts';
import { learnSecrets } from '../judge/known-secrets.ts';
import { makeDir, namesIn, PRIVATE_DIR, readText, replaceFile } from './files.ts';
import type { Project } from './project.ts';
import { sha256 } from './sha256.ts';

/**
 * Has the credentials in `env` and in the `.env` files of `root` masked from now on. `root` is the project's folder in
 * some checkout, or a repository beside it.
 */
export function learnProjectSecrets(project: Project, env: NodeJS.ProcessEnv, root = project.root): void {
  const { checkout, runsDir } = project;
  // Loaders look upwards for `.env`, so a project in a subfolder may use its repository's.
  const inTop = checkout && [project.root, project.mainRoot].includes(root) ? relative(checkout.top, project.root) : '';
  learnSecrets(env, root, { notes: notesOn(root, runsDir), levelsUp: inTop ? inTop.split('/').length : 0 });
}

/** A file for each root, which is named on its first line. */
function notesOn(root: string, runsDir: string): SearchNotes {
  const dir = join(runsDir, '.env-search');
  const path = (): string => join(dir, sha256(root).slice(0, 16));
  const heading = `${encodeURI(root)}\n`;
  return {
    read: () => readText(path())?.slice(heading.length),
    write(text) {
      if (!existsSync(dirname(dir))) return false;
      try {
        makeDir(dir, PRIVATE_DIR);
        if (!existsSync(path())) removeOrphans(dir);
        replaceFile(path(), heading + text);
        return true;
      } catch {
        // A full or read-only disk only makes the next search slower.
        return false;
      }
    },
  };
}

/** Worktrees come and go. */
function removeOrphans(dir: string): void {
  for (const path of namesIn(dir).map((name) => join(dir, name)))
    if (!existsSync(decodeURI(readText(path)?.split('\n', 1)[0] ?? ''))) rmSync(path, { force: true });
}
