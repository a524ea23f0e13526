import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buildLogPath, stateBases } from '../../plugins/sherpa/places.ts';
import { openedPaths } from '../../store/opened-paths.ts';
import type { Fence } from '../../workspace/fence/fence.ts';
import type { ProjectSetup } from './project-setup.ts';
import type { RunHandle } from './run-handle.ts';

const madeByRun = new WeakMap<RunHandle['journal'], Set<string>>();

/** The fence around a project, for a command that belongs to no run. */
export function projectFence({ store, fenceSupport, claude }: ProjectSetup): Fence {
  const { project, stateDir, env } = store;
  // The name that Claude Code gives this project's folder of memory.
  const projectKey = project.mainRoot.replace(/[^a-zA-Z0-9]/g, '-');
  return {
    support: fenceSupport,
    root: project.root,
    env,
    workFolders: [
      ...claude.addedDirs,
      // Another plugin's scripts keep its own runs here.
      ...stateBases(project.root, env).map(({ dir }) => dir),
      buildLogPath(env),
      ...claude.notesDirs.map((dir) => dir.replace('*', projectKey)),
      ...(claude.sandbox?.writable ?? []),
    ],
    // The main checkout may lie in a folder that is otherwise open, such as the temporary one.
    closed: project.mainRoot !== project.root && existsSync(join(project.mainRoot, '.git')) ? [project.mainRoot] : [],
    state: [project.runsLink ? project.dataDir : project.runsDir, stateDir],
    opened: openedPaths(store),
    isStrict: claude.sandbox !== undefined,
  };
}

/** The fence around a run's commands and proofs, as it stands now. */
export async function runFence(handle: RunHandle): Promise<Fence> {
  const fence = projectFence(handle.setup);
  const repos = handle.run.approvedManifest?.value?.target_repos ?? [];
  const made = madeByRun.get(handle.journal) ?? new Set<string>();
  madeByRun.set(handle.journal, made);
  return {
    ...fence,
    workFolders: [...(fence.workFolders ?? []), ...repos.map(({ path }) => resolve(fence.root, path))],
    closed: [...(fence.closed ?? []), ...(await handle.workspace.uncopied())],
    made,
  };
}
