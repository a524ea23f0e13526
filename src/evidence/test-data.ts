import { posix } from 'node:path';
import type { Change } from '../engine/evidence.ts';
import { isTestFile } from '../engine/test-files.ts';
import { splitRecords, tryGit } from '../workspace/git.ts';

const DATA = /\.(?:json[l5]?|ya?ml|[ct]sv|txt|xml)$/i;
/** Tools read these without anything naming them. */
const READ_BY_TOOLS = /(?:^|\/)(?:\.|(?:package|composer|requirements|pom)[^/]*$)|(?:lock|config)[^/]*$/i;

/** Each takes a search of the project. */
const MOST_FILES = 20;

/** The modified data files that some test names and no source does. They hold test cases, wherever they are kept. */
export async function dataOnlyTestsName(root: string, changes: readonly Change[]): Promise<string[]> {
  const paths = changes
    .filter(({ path, kind }) => kind === 'modified' && DATA.test(path) && !READ_BY_TOOLS.test(path))
    .flatMap(({ path }) => (isTestFile(path) ? [] : path));
  const found: string[] = [];
  for (const path of paths.slice(0, MOST_FILES)) {
    const search = ['grep', '--untracked', '-IlzF', '-e', posix.basename(path), '--', '.'];
    const listed = await tryGit(search, { cwd: root });
    const readers = (listed ? splitRecords(listed) : []).filter((file) => !file.endsWith('.md'));
    if (readers.length > 0 && readers.every(isTestFile)) found.push(path);
  }
  return found;
}
