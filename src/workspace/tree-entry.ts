import type { FileMode } from './file-version.ts';
import { type Git, splitRecords } from './git.ts';

/** A file in a git tree. */
export interface Entry {
  mode: FileMode;
  blob: string;
}

const GIT_MODES: Record<FileMode, string> = { file: '100644', executable: '100755', link: '120000' };
const FILE_MODES = new Map(Object.entries(GIT_MODES).map(([mode, gitMode]) => [gitMode, mode as FileMode]));
/** Naming more paths than this is slower than listing the whole tree. */
const MOST_NAMED = 500;

/** Undefined for what is not a file, such as a submodule. */
export function entryOf(gitMode = '', blob = ''): Entry | undefined {
  const mode = FILE_MODES.get(gitMode);
  return mode && { mode, blob };
}

/** A record for `git update-index --index-info`. */
export function indexRecord(path: string, { mode, blob }: Entry): string {
  return `${GIT_MODES[mode]} ${blob}\t${path}`;
}

/** The files among `paths` that a tree or commit holds. */
export async function listEntries(run: Git, tree: string, paths: readonly string[]): Promise<Map<string, Entry>> {
  const entries = new Map<string, Entry>();
  if (paths.length === 0) return entries;
  const wanted = new Set(paths);
  const named = paths.length > MOST_NAMED ? [] : paths;
  for (const record of splitRecords(await run(['--literal-pathspecs', 'ls-tree', '-rz', tree, '--', ...named]))) {
    const [, gitMode, blob, path = ''] = /^(\d+) blob (\w+)\t(.*)$/s.exec(record) ?? [];
    const entry = wanted.has(path) && entryOf(gitMode, blob);
    if (entry) entries.set(path, entry);
  }
  return entries;
}
