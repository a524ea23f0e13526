import { posix } from 'node:path';
import { isWithin } from '../../engine/paths.ts';
import { isKnown } from '../marks.ts';
import { findUp } from '../paths/disk.ts';
import { commonDirOf, currentBranch, hasBranch, remoteUrl } from '../paths/repository.ts';
import { isScratchPath } from '../paths/writes.ts';
import { readArguments } from '../pattern.ts';
import type { Call, Shell } from '../shell/shell.ts';

// The repository that a git command works in, as it will be once the earlier commands of the same call have run.

export const PUSH_FLAGS = '-o|--push-option|--receive-pack|--exec';

export function repositoryOf({ cwd }: Shell): string {
  return posix.dirname(findUp('.git', cwd, '/') ?? `${cwd}/.git`);
}

/** A repository in a temp folder. A worktree there is not one, since it shares branches with its real repository. */
export function isThrowawayRepository(shell: Shell): boolean {
  const { effects } = shell;
  const chosen = ['GIT_DIR', 'GIT_WORK_TREE'].flatMap((name) => shell.lookUp(name) || []);
  return (
    !shell.isElsewhere &&
    [shell.cwd, ...chosen].every((folder) => isScratchPath(effects, shell.resolve(folder))) &&
    ![...effects.git.worktrees].some((folder) => isWithin(shell.cwd, folder)) &&
    isScratchPath(effects, commonDirOf(repositoryOf(shell)))
  );
}

/** Whether `git config --global` would write to a temp folder. */
export function hasThrowawayHome(shell: Shell): boolean {
  const file = shell.lookUp('GIT_CONFIG_GLOBAL') || `${shell.lookUp('HOME')}/.gitconfig`;
  return !shell.isElsewhere && isScratchPath(shell.effects, shell.resolve(file));
}

/** Whether a push goes from one temporary repository to another. The project's own remote is never temporary. */
export function pushesToThrowaway({ args, shell }: Call): boolean {
  const [verb, remote = 'origin'] = readArguments(args, PUSH_FLAGS).operands;
  const path = urlOf(shell, remote).replace(/^file:\/\//, '');
  if (verb !== 'push' || !/^[./]/.test(path) || args.some((arg) => arg.startsWith('--repo'))) return false;
  return isThrowawayRepository(shell) && isThrowawayRepository(shell.fork({ cwd: shell.folderAt(path) }));
}

/** A remote's URL. A name that is no known remote, such as a path or an address, is returned as it is. */
export function urlOf(shell: Shell, remote: string): string {
  return shell.effects.git.remotes.get(`${shell.cwd} ${remote}`) ?? remoteUrl(repositoryOf(shell), remote) ?? remote;
}

export function branchOf(shell: Shell): string {
  const { git, context } = shell.effects;
  const repository = repositoryOf(shell);
  return git.checkedOut.get(repository) ?? currentBranch(repository) ?? context.branch ?? '';
}

/** Whether forcing a branch of this name would lose nothing: it does not exist yet, or only this call made it. */
export function isFreeBranch(shell: Shell, name: string): boolean {
  const { git } = shell.effects;
  if (shell.isElsewhere || shell.lookUp('GIT_DIR') || !isKnown(shell.cwd) || !/^\w[\w./-]*$/.test(name)) return false;
  return !git.renamedTo.has(name) && hasBranch(repositoryOf(shell), name) === false;
}
