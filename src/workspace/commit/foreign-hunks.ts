import type { Edit } from '../../engine/evidence.ts';
import { tryGit } from '../git.ts';
import { isSameContent } from '../merge-versions.ts';
import { reverseEdits } from '../undo/reverse.ts';
import type { Workspace } from '../workspace.ts';
import { gitIn, groupByRepository, listPaths } from './read-files.ts';

/** The paths whose commit would hold, or replace in the index, changes that `edits` (oldest first) did not make. */
export async function foreignHunks(workspace: Workspace, edits: readonly Edit[]): Promise<string[]> {
  const reversals = await reverseEdits(workspace, edits);
  const foreign: string[] = [];
  for (const [top, paths] of groupByRepository(workspace.root, [...reversals.keys()].filter(workspace.covers))) {
    const staged = new Set(await listPaths(gitIn(top), 'diff', '--cached', '--name-only', '--no-renames'));
    for (const [inRepository, path] of paths) {
      const states = reversals.get(path)?.states ?? [];
      for (const revision of staged.has(inRepository) ? ['HEAD', ':0'] : ['HEAD']) {
        const content = await tryGit(['cat-file', '--filters', `${revision}:${inRepository}`], { cwd: top });
        if (!states.some((state) => isSameContent(state, content && { mode: 'file', content }))) foreign.push(path);
      }
    }
  }
  return [...new Set(foreign)].sort();
}
