import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { isWithin } from '../../engine/paths.ts';
import { packFiles } from '../../store/formats/pack-files.ts';
import { attempt, readStart } from '../disk.ts';
import { yamlText } from '../scan.ts';

export interface StateBase {
  dir: string;
  /** Other projects keep their runs there too. */
  isShared: boolean;
}

/** Every state folder that sherpa might use. All packs count, since choosing one would mean running its `detect`. */
export function stateBases(root: string, env: NodeJS.ProcessEnv): StateBase[] {
  const ofPacks = (attempt(() => packFiles(env, root)) ?? [])
    .filter(({ fromProject }) => !fromProject)
    .flatMap((file) => yamlText(readStart(file), 'projectStatePath')?.replace(/^~(?=\/)/, homeOf(env)) ?? [])
    .filter((dir) => isAbsolute(dir))
    .map((dir) => ({ dir: resolve(dir), isShared: !isWithin(dir, root) }));
  const usual = join(env.XDG_STATE_HOME || join(homeOf(env), '.local/state'), 'claude-workflow');
  const chosen = env.WORKFLOW_STATE_DIR;
  const bases = [...ofPacks, { dir: chosen ? resolve(root, chosen) : usual, isShared: !chosen }];
  return [...new Map(bases.map((base) => [base.dir, base])).values()];
}

export function buildLogPath(env: NodeJS.ProcessEnv): string {
  return env.BUILD_LOG_FILE || join(homeOf(env), '.claude/.build-state/log.jsonl');
}

/** Read from git's files, since starting git would cost more than all the rest. */
export function currentBranch(root: string): string | undefined {
  const branch = /^ref: refs\/heads\/(.+)/.exec(readStart({ path: join(gitDir(root), 'HEAD') }))?.[1];
  return branch?.includes('..') || branch === '.invalid' ? undefined : branch;
}

export function branchTest(root: string): (name: string) => boolean {
  const own = gitDir(root);
  const common = resolve(own, readStart({ path: join(own, 'commondir') }).trim());
  const packed = readStart({ path: join(common, 'packed-refs') });
  return (name) => packed.includes(` refs/heads/${name}\n`) || existsSync(join(common, 'refs/heads', name));
}

/** In a linked worktree, `.git` is a file that says where. */
function gitDir(root: string): string {
  return resolve(root, /^gitdir: (.+)/.exec(readStart({ path: join(root, '.git') }))?.[1] ?? '.git');
}

function homeOf(env: NodeJS.ProcessEnv): string {
  return env.HOME || homedir();
}
