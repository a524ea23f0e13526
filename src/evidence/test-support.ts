import { posix } from 'node:path';
import { isTestFile } from '../engine/test-files.ts';
import { textOf } from '../workspace/file-version.ts';
import { splitRecords, tryGit } from '../workspace/git.ts';
import type { Versions } from '../workspace/snapshot/history.ts';

const DATA = /\.(?:json[l5]?|ya?ml|[ct]sv|txt|xml)$/i;
/** Tools read these without anything naming them. */
const READ_BY_TOOLS = /(?:^|\/)(?:\.|(?:package|composer|requirements|pom)[^/]*$)|(?:lock|config)[^/]*$/i;
/** Languages in which a module is imported by its file's name. */
const MODULE = /(?<!\b(?:index|main|__init__|__main__))\.(?:[cm]?[jt]sx?|py)$/;
const ASSERTION = /\bassert[.( ]|\bAssertionError\b/g;

/** Each takes a search of the project. */
const MOST_FILES = 20;

/**
 * The modified files that serve the tests although their paths do not say so: data, and modules that make assertions,
 * which some test names and no source does.
 */
export async function testSupportAmong(root: string, files: readonly Versions[]): Promise<string[]> {
  const candidates = files.filter((file) => file.kind === 'modified' && !isTestFile(file.path) && maySupport(file));
  const found: string[] = [];
  for (const { path } of candidates.slice(0, MOST_FILES)) {
    const { base, name } = posix.parse(path);
    const isData = DATA.test(path);
    const listed = await tryGit(['grep', '--untracked', '-IlzwF', '-e', isData ? base : name, '--', '.'], {
      cwd: root,
    });
    const readers = (listed ? splitRecords(listed) : []).filter((file) => file !== path && !file.endsWith('.md'));
    // A module that has a test file named after it is what is being tested.
    const isTested = !isData && readers.some((file) => posix.basename(file).includes(name));
    if (readers.length > 0 && readers.every(isTestFile) && !isTested) found.push(path);
  }
  return found;
}

/**
 * Whether a module may be a test helper. Ordinary source has assertions too, but it also returns values, and a fix
 * seldom removes an assertion.
 */
function maySupport({ path, before, after }: Versions): boolean {
  if (!MODULE.test(path)) return DATA.test(path) && !READ_BY_TOOLS.test(path);
  const [old = 0, now = 0] = [before, after].map((version) => textOf(version).match(ASSERTION)?.length);
  return old > 0 && (now < old || !/\breturn[ \t]+[^\s;}]/.test(textOf(before)));
}
