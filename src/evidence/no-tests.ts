import type { TreeId } from '../engine/evidence.ts';
import { isTestFile } from '../engine/test-files.ts';
import { splitRecords, tryGit } from '../workspace/git.ts';
import { findReach } from '../workspace/pins/reach.ts';
import type { OtherTreeJob } from './approved-tests.ts';
import { CODE_FILE, orUnknown, requireEnded, type Unknown } from './control.ts';
import { type Overlay, openCopy } from './copy.ts';
import { asFile } from './test-side.ts';

// A runner that steplamp cannot follow exits with 0 whether it ran a thousand tests or none.

const TESTS = '(?:tests?|examples?|specs?|runs|scenarios?|passing|passed)';
const SOME = new RegExp(
  [
    `\\b[1-9]\\d* ${TESTS}\\b(?! (?:skipped|ignored))`,
    `\\b(?:${TESTS}(?: run)?|total)[:=] *[1-9]`,
    '\\bout of [1-9]|^1\\.\\.[1-9]|^ok[ \\t]+\\S',
  ].join('|'),
  'im',
);
const NONE = new RegExp(
  [
    `(?<![\\d.])\\b0 ${TESTS}\\b(?! (?:fail|skip))`,
    `\\b${TESTS}(?: run)?[:=] *0\\b|^1\\.\\.0\\b`,
    '\\bno (?:tests?|examples|specs)(?: \\w+){0,2} (?:found|executed|run|ran|available)\\b',
  ].join('|'),
  'im',
);
/** A script that a command goes through may also be the program under test. These names say that it is not. */
const RUNS_TESTS = /test|spec|check|(?:^|\/)\.?(?:ci|scripts|tools)\//i;
const MOST_BROKEN_FILES = 2000;

/** Whether a runner's output counts any test. Undefined if it gives no count. */
export function countsTests(output: string): boolean | undefined {
  if (SOME.test(output)) return true;
  return NONE.test(output) ? false : undefined;
}

/**
 * Breaks the code, the tests and the files that changed since `from` in a copy, all but the command's own scripts.
 * A test that only looks for a file or a word may not notice that, so the change is also taken back.
 */
export function passesWhenBroken(
  { workspace, argv, to, options }: Omit<OtherTreeJob, 'from' | 'before'>,
  from: TreeId,
): Promise<{ kind: 'measured'; passes: boolean } | Unknown> {
  return orUnknown(async () => {
    const args = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
    const listed = await tryGit(args, { cwd: workspace.root });
    const all = listed ? splitRecords(listed) : [];
    const { files, scripts, goals } = await findReach([argv], {
      members: all.filter((path) => path.endsWith('/package.json')),
      read: async (path) => (await workspace.read(to, path))?.toString(),
    });
    const isOwn = (path: string): boolean =>
      scripts.has(path) || goals.has(path) || (files.has(path) && RUNS_TESTS.test(path));
    const changed = (await workspace.changes(from, to)).map(({ path }) => path);
    const code = all.filter((path) => CODE_FILE.test(path));
    const paths = [...new Set([...changed, ...all.filter(isTestFile), ...code])].filter((path) => !isOwn(path));
    if (paths.length === 0) return { kind: 'measured' as const, passes: false };
    const broken = asFile(')]} this does not compile\n');
    const overlay = new Map(paths.slice(0, MOST_BROKEN_FILES).map((path) => [path, broken]));
    const run = openCopy({ workspace, tree: to }, options);
    const passesWith = async (files: Overlay): Promise<boolean> =>
      requireEnded(await run(argv, files)).outcome === 'passed';
    if (!(await passesWith(overlay))) return { kind: 'measured' as const, passes: false };
    const old = await workspace.versions(
      from,
      to,
      changed.filter((path) => !isOwn(path)),
    );
    const passes = old.length === 0 || (await passesWith(new Map(old.map(({ path, before }) => [path, before]))));
    return { kind: 'measured' as const, passes };
  });
}
