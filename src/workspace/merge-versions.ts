import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withTempDir } from './disk.ts';
import { contentOf, type FileVersion, isSameVersion } from './file-version.ts';
import { tryGit } from './git.ts';

export const CONFLICT = Symbol('conflict');

/** Makes in `file` the change that turned `from` into `to`: a three-way merge. Undefined is a file that does not exist. */
export async function applyChange(
  file: FileVersion | undefined,
  from: FileVersion | undefined,
  to: FileVersion | undefined,
): Promise<FileVersion | undefined | typeof CONFLICT> {
  if (isSameVersion(file, to) || isSameVersion(from, to)) return file;
  if (to && !contentOf(to)) return CONFLICT;
  if (isSameVersion(file, from)) return to;
  if (!file?.content || !from?.content || !to?.content) return CONFLICT;
  if ([file, from, to].some(({ mode }) => mode === 'link')) return CONFLICT;
  const content = await merge(file.content, from.content, to.content);
  return content ? { mode: file.mode === from.mode ? to.mode : file.mode, content } : CONFLICT;
}

async function merge(ours: Buffer, base: Buffer, theirs: Buffer): Promise<Buffer | undefined> {
  if (base.equals(ours)) return theirs;
  if (base.equals(theirs)) return ours;
  return withTempDir(async (cwd) => {
    for (const [name, content] of Object.entries({ ours, base, theirs })) writeFileSync(join(cwd, name), content);
    return tryGit(['merge-file', '--stdout', 'ours', 'base', 'theirs'], { cwd });
  });
}

/** Compares content alone, and takes CRLF for LF, since git may convert between them on the way to a commit. */
export function isSameContent(first: FileVersion | undefined, second: FileVersion | undefined): boolean {
  if (!first?.content || !second?.content) return !first && !second;
  const lines = (content: Buffer): string => content.toString('latin1').replaceAll('\r\n', '\n');
  return first.content.equals(second.content) || lines(first.content) === lines(second.content);
}
