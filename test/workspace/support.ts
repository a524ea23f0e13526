import { join } from 'node:path';
import { openWorkspace } from '../../src/workspace/workspace.ts';
import { scratchDir, writeFiles } from '../support/scratch.ts';

/** A workspace with its first snapshot taken. */
export async function watch(root, options = {}) {
  const storeDir = options.storeDir ?? join(scratchDir(), 'store');
  const workspace = openWorkspace({ root, storeDir, ...options });
  const start = await workspace.snapshot();
  return {
    root,
    storeDir,
    workspace,
    start,
    /** What changed since the start, as `kind path`. */
    async changed() {
      return (await workspace.changes(start, await workspace.snapshot())).map(({ kind, path }) => `${kind} ${path}`);
    },
    /** Writes the files, or runs the function, and returns that as an Edit. */
    async edit(action) {
      const from = await workspace.snapshot();
      if (typeof action === 'function') await action();
      else writeFiles(root, action);
      const to = await workspace.snapshot();
      return { from, to, paths: (await workspace.changes(from, to)).map(({ path }) => path) };
    },
  };
}

export function manifestOf(fields = {}) {
  const lists = ['forbidden_paths', 'checks', 'target_repos', 'non_goals', 'expected_outputs', 'director_notes'];
  const empty = Object.fromEntries([...lists, 'required_gates'].map((key) => [key, []]));
  return { goal: 'Sign in', allowed_paths: ['.'], ...empty, ...fields };
}
