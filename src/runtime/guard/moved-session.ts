import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin } from '../../engine/paths.ts';
import { followLinks } from '../../judge/paths/disk.ts';
import { ancestorsOf } from '../../workspace/fence/places.ts';
import type { ProjectSetup } from '../runs/project-setup.ts';

/**
 * Records the folder that a prompt comes from. Claude Code confines a session to the folders that the person gave it,
 * so an unknown folder means that they moved there with `/cd`.
 */
export function noteFolder({ store, claude }: ProjectSetup, given: string): void {
  const cwd = followLinks(given);
  if (isWithin(cwd, store.project.root)) {
    for (const dir of claude.movedTo.splice(0)) claude.addedDirs.splice(claude.addedDirs.indexOf(dir), 1);
  } else if (!claude.addedDirs.some((dir) => isWithin(cwd, followLinks(dir)))) {
    claude.movedTo.push(cwd);
    claude.addedDirs.push(cwd);
  }
}

/** If the session has left the checkout that its runs work in, a message that says how to go back. */
export function whyNotHere({ store, claude }: ProjectSetup, given: string): string | undefined {
  const { root } = store.project;
  const cwd = followLinks(given);
  const worktree = [...ancestorsOf(cwd), cwd].find(
    (dir) => dir.startsWith(`${root}/.claude/worktrees/`) && existsSync(join(dir, '.git')),
  );
  const fault = (place: string): string => `This session is in ${place}, but steplamp's runs work in ${root}.`;
  if (worktree) return `${fault(`the worktree ${worktree}`)} Leave it with ExitWorktree, keeping it, and then go on.`;
  if (isWithin(cwd, root) || !claude.movedTo.some((dir) => isWithin(cwd, dir))) return undefined;
  return `${fault(cwd)} Ask the person to type "/cd ${root}", or to start steplamp in the other folder.`;
}
