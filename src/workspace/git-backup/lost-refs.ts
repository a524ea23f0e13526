import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Git, GitFailure, git } from '../git.ts';
import { type GitBackup, isRepository, type Version } from './backup.ts';
import { copyFile, filesUnder } from './files.ts';

/** A branch, tag or stash that a version of the backup has and the repository does not. */
export interface LostRef {
  kind: 'branch' | 'tag' | 'stash';
  /** For a stash, its message. */
  name: string;
  commit: string;
}

const FOLDERS = { branch: 'refs/heads/', tag: 'refs/tags/' } as const;
/**
 * The files, other than refs, that are restored on their own. The rest is transient state, such as a merge in progress.
 */
const SETTINGS = /^(?:hooks|info)\//;

/** Undefined if git cannot read the folder, which then has to be put back whole. */
export async function refsIn({ gitDir, dir }: GitBackup, version?: Version): Promise<LostRef[] | undefined> {
  if (!version && !isRepository(gitDir)) return undefined;
  const run = gitIn(version?.dir ?? gitDir, version && join(dir, 'objects/objects'));
  try {
    const format = '--format=%(objectname) %(objecttype) %(refname)';
    const refs = rowsOf(await run(['for-each-ref', format, 'refs/heads', 'refs/tags', 'refs/stash']));
    const hasStash = refs.some(([, , name]) => name === 'refs/stash');
    const stashes = hasStash ? rowsOf(await run(['log', '-g', '--format=%H %gs', 'refs/stash', '--'])) : [];
    if (!version) await run(['fsck', '--connectivity-only', '--no-dangling']);
    return [
      ...(['branch', 'tag'] as const).flatMap((kind) =>
        refs.flatMap(([commit = '', , name = '']) =>
          name.startsWith(FOLDERS[kind]) ? { kind, name: name.slice(FOLDERS[kind].length), commit } : [],
        ),
      ),
      ...stashes
        .reverse()
        .map(([commit = '', ...words]) => ({ kind: 'stash' as const, name: words.join(' '), commit })),
    ];
  } catch (error) {
    if (error instanceof GitFailure) return undefined;
    throw error;
  }
}

/** A branch that has moved is not lost while its old commit is on a branch or tag. */
export async function lostSince(backup: GitBackup, version: Version, now: LostRef[]): Promise<LostRef[]> {
  const lost: LostRef[] = [];
  for (const ref of (await refsIn(backup, version)) ?? []) {
    const namesake = now.find(({ kind, name }) => kind === ref.kind && name === ref.name);
    const isKept = (each: LostRef): boolean =>
      each.kind === ref.kind && each.commit === ref.commit && (namesake !== undefined || ref.kind === 'stash');
    if (now.some(isKept)) continue;
    if (ref.kind === 'stash' || !namesake || !(await isOnABranchOrTag(backup, ref))) lost.push(ref);
  }
  return lost;
}

async function isOnABranchOrTag({ gitDir }: GitBackup, ref: LostRef): Promise<boolean> {
  // It fails if the commit has been purged.
  const args = ['rev-list', '-1', ref.commit, '--not', '--branches', '--tags'];
  const unnamed = await gitIn(gitDir)(args).catch(() => ref.commit);
  return unnamed.length === 0;
}

/** Only adds: a name that is in use again is left alone. Gives the refs under the names that they now have. */
export async function bringBack(
  { gitDir }: GitBackup,
  version: Version,
  lost: LostRef[],
  now: LostRef[],
): Promise<LostRef[]> {
  const run = gitIn(gitDir);
  const restored = lost.map((ref) => {
    const isTaken = ref.kind !== 'stash' && now.some(({ kind, name }) => kind === ref.kind && name === ref.name);
    return isTaken ? { ...ref, name: `${ref.name}-restored-${version.number}` } : ref;
  });
  for (const { kind, name, commit } of restored) {
    if (kind === 'stash') await run(['update-ref', '--create-reflog', '-m', name, 'refs/stash', commit]);
    else await run(['update-ref', FOLDERS[kind] + name, commit, '']);
  }
  for (const path of filesUnder(version.dir))
    if (SETTINGS.test(path) && !existsSync(join(gitDir, path))) copyFile(join(version.dir, path), join(gitDir, path));
  return restored;
}

function gitIn(gitDir: string, objects?: string): Git {
  const env = { GIT_DIR: gitDir, ...(objects && { GIT_OBJECT_DIRECTORY: objects }) };
  return (args) => git(['-c', 'core.fsmonitor=false', '-c', 'log.showSignature=false', ...args], { cwd: gitDir, env });
}

function rowsOf(output: Buffer): string[][] {
  return output
    .toString()
    .split('\n')
    .flatMap((line) => (line ? [line.split(' ')] : []));
}
