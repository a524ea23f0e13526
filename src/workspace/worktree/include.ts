import { constants, existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import { BARE_CR, hasBareCr, readTextFile } from '../../store/formats/text-file.ts';
import { foldersAbove, statOf } from '../disk.ts';
import { git, splitRecords } from '../git.ts';

const INCLUDE_FILE = '.worktreeinclude';
/** The person's permissions and provider. Without them, Claude would work differently in the worktree. */
export const CLAUDE_LOCAL_FILES = ['.claude/settings.local.json', 'CLAUDE.local.md'];

/** The ignored files under `root` that its `.worktreeinclude` names. That file is written as `.gitignore` is. */
export async function includedFiles(root: string): Promise<string[]> {
  const own = CLAUDE_LOCAL_FILES.filter((path) => statOf(join(root, path)));
  if (!existsSync(join(root, INCLUDE_FILE))) return own;
  // git would find no pattern in a file that is not UTF-8, or whose lines end in CR alone, and would say nothing.
  if (hasBareCr(readTextFile(join(root, INCLUDE_FILE))))
    throw new Refusal(`Cannot read ${join(root, INCLUDE_FILE)}: ${BARE_CR}.`);
  const args = ['ls-files', '-z', '--others', '--ignored'];
  const ignored = splitRecords(await git([...args, '--directory', '--exclude-standard'], { cwd: root }));
  const isIgnored = new Set(ignored.map((path) => path.replace(/\/$/, '')));
  const named = splitRecords(await git([...args, `--exclude-per-directory=${INCLUDE_FILE}`], { cwd: root }));
  const paths = named.filter(
    (path) =>
      !path.endsWith('/') &&
      !/(?:^|\/)\.steplamp\/(?:runs|\.gitignore)$/.test(path) &&
      [path, ...foldersAbove(path)].some((each) => isIgnored.has(each)),
  );
  return [...new Set([...own, ...paths])];
}

/** A file that the worktree has already is left as it is. */
export async function copyFiles(from: string, to: string, paths: readonly string[]): Promise<void> {
  const options = { force: false, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE };
  for (const path of paths) await cp(join(from, path), join(to, path), options);
}
