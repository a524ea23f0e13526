import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isWithin } from '../../engine/paths.ts';
import { buildLogPath, stateBases } from '../../plugins/sherpa/places.ts';
import { checkoutAt, worktreeTopOf } from '../../store/checkout.ts';
import { namesIn } from '../../store/files.ts';
import { openedPaths } from '../../store/opened-paths.ts';
import { statOf } from '../../workspace/disk.ts';
import type { Fence } from '../../workspace/fence/fence.ts';
import { gitBackups, gitGuard } from './git-guard.ts';
import type { ProjectSetup } from './project-setup.ts';
import type { RunHandle } from './run-handle.ts';

const madeByRun = new WeakMap<RunHandle['journal'], Set<string>>();

/** The fence around a project, for a command that belongs to no run. */
export function projectFence(setup: ProjectSetup): Fence {
  const { store, fenceSupport, claude } = setup;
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
    state: [project.runsLink ? project.dataDir : project.runsDir, stateDir, ...gitBackups(store).map(({ dir }) => dir)],
    opened: openedPaths(store),
    isStrict: claude.sandbox !== undefined,
  };
}

/** The fence around a run's commands and proofs, as it stands now. `cwd` is where the command starts. */
export async function runFence(handle: RunHandle, cwd?: string): Promise<Fence> {
  const fence = projectFence(handle.setup);
  const repos = (handle.run.approvedManifest?.value?.target_repos ?? []).map(({ path }) => resolve(fence.root, path));
  const workFolders = [...(fence.workFolders ?? []), ...repos];
  const isWorkedIn = (top: string): boolean => [...workFolders, cwd ?? fence.root].some((dir) => isWithin(dir, top));
  const made = madeByRun.get(handle.journal) ?? new Set<string>();
  madeByRun.set(handle.journal, made);
  return {
    ...fence,
    workFolders,
    closed: [
      ...(fence.closed ?? []),
      ...othersWorktrees(handle).filter((top) => !isWorkedIn(top)),
      ...(await handle.workspace.uncopied()),
    ],
    made,
    guardGit: gitGuard(handle.setup, repos),
  };
}

/**
 * No snapshot covers another worktree, and one may lie in the project or the temporary folder. One that is newer than
 * the run may be a script's own, unless it is where Claude Code puts those of other sessions.
 */
function othersWorktrees({ store, dir }: RunHandle): string[] {
  const { checkout } = store.project;
  if (!checkout) return [];
  const { commonDir } = checkout;
  return namesIn(join(commonDir, 'worktrees')).flatMap((name) => {
    const top = name === checkout.worktree ? undefined : worktreeTopOf(commonDir, name);
    if (!top || !checkoutAt(top)) return [];
    const madeAt = Number(statOf(join(commonDir, 'worktrees', name, 'commondir'))?.mtimeMs);
    return madeAt < statSync(dir).birthtimeMs || top.includes('/.claude/worktrees/') ? top : [];
  });
}
