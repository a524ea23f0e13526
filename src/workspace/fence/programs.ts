import { accessSync, constants, mkdirSync, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { namesIn, PRIVATE_DIR, readText, replaceFile } from '../../store/files.ts';
import { userStateDir } from '../../store/user-state.ts';
import type { Mount } from './mounts.ts';

/** A program that runs a command with some paths read-only. */
export interface FenceProgram {
  name: 'bubblewrap' | 'sandbox-exec';
  /** The words to put before the command. */
  prefix(mounts: Mount[]): string[];
  /** The same program, mounting a layer too. The command then fails to start on a system that has no such mounts. */
  withLayer?(layer: Layer): FenceProgram;
}

/** An overlayfs mount. The files in `upper` hide those in `over`, and every write to `over` goes to `upper`. */
interface Layer {
  over: string;
  upper: string;
  /** An empty folder beside `upper`, for the kernel. */
  work: string;
}

const SSH_INCLUDES = '/etc/ssh/ssh_config.d';
/** A build server that outlived the command would go on serving the layer's files as the project's. */
const WITHOUT_SURVIVORS = ['--unshare-pid', '--proc', '/proc', '--die-with-parent'];

export function findFenceProgram(env: NodeJS.ProcessEnv, platform: NodeJS.Platform): FenceProgram | undefined {
  const path = findOnPath(platform === 'darwin' ? 'sandbox-exec' : 'bwrap', env);
  if (path === undefined) return undefined;
  if (platform === 'darwin') return { name: 'sandbox-exec', prefix: (mounts) => [path, '-p', profileOf(mounts)] };
  const ssh = ownCopyOfSshIncludes(env);
  // No other namespace is made, so the network, process ids and signals work as they do outside.
  const bubblewrap = (more: string[]): FenceProgram => ({
    name: 'bubblewrap',
    prefix: (mounts) => [path, '--dev-bind', '/', '/', ...mounts.flatMap(bind), ...ssh, ...more, '--'],
  });
  return {
    ...bubblewrap([]),
    withLayer: ({ over, upper, work }) =>
      bubblewrap(['--overlay-src', over, '--overlay', upper, work, over, ...WITHOUT_SURVIVORS]),
  };
}

/** Relative folders are skipped, since the project could have put a program there. */
export function findOnPath(name: string, env: NodeJS.ProcessEnv): string | undefined {
  const folders = (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, name)).find(isProgram);
}

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The `-try` forms pass over a path that has gone since the plan was made. */
function bind({ path, isWritable }: Mount): string[] {
  return [isWritable ? '--dev-bind-try' : '--ro-bind-try', path, path];
}

/** Inside bubblewrap, root's files seem to be nobody's, and ssh refuses to include settings with such an owner. */
function ownCopyOfSshIncludes(env: NodeJS.ProcessEnv): string[] {
  if (process.getuid?.() === 0) return [];
  try {
    const names = namesIn(SSH_INCLUDES).filter((name) => name.endsWith('.conf'));
    if (names.length === 0) return [];
    const copy = join(userStateDir(env), 'ssh-includes', String(statSync(SSH_INCLUDES).mtimeMs));
    mkdirSync(copy, { recursive: true, mode: PRIVATE_DIR });
    for (const name of names) replaceFile(join(copy, name), readText(join(SSH_INCLUDES, name)) ?? '');
    return ['--ro-bind-try', copy, SSH_INCLUDES];
  } catch {
    // What we cannot read, ssh cannot read either.
    return [];
  }
}

/** In a Seatbelt profile the last rule that matches wins. `ps` is setuid, and so cannot start inside one. */
function profileOf(mounts: Mount[]): string {
  const rules = mounts.map(
    ({ path, isWritable }) =>
      `(${isWritable ? 'allow' : 'deny'} file-write* (subpath "${path.replace(/["\\]/g, '\\$&')}"))`,
  );
  return [
    '(version 1)',
    '(allow default)',
    '(allow process-exec (literal "/bin/ps") (with no-sandbox))',
    ...rules,
  ].join('\n');
}
