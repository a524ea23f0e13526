import type { TreeId } from '../engine/evidence.ts';
import type { Argv } from '../engine/manifest.ts';
import { isTestFile } from '../engine/test-files.ts';
import { type FileVersion, textOf } from '../workspace/file-version.ts';
import { splitRecords, tryGit } from '../workspace/git.ts';
import type { Reach } from '../workspace/pins/reach.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { OtherTreeJob } from './approved-tests.ts';
import { CODE_FILE, orUnknown, requireEnded, type Unknown } from './control.ts';
import { type Overlay, openCopy } from './copy.ts';
import { lacking } from './needed-files.ts';
import { followScripts } from './test-scripts.ts';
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
    '^No projects matched the filters|^None of the selected packages has a "test',
  ].join('|'),
  'im',
);
/** A script that a command goes through may also be the program under test. These names say that it is not. */
const RUNS_TESTS = /test|spec|check|(?:^|\/)\.?(?:ci|scripts|tools)\//i;
/** A package manager reads these before it looks for a script. */
const WORKSPACE_FILE =
  /(?:^|\/)(?:package\.json|pnpm-workspace\.yaml|(?:turbo|lerna|nx)\.json|\.npmrc|(?:pnpm-lock\.yaml|yarn\.lock))$/;
const MOST_BROKEN_FILES = 2000;
const UNCOMPILABLE = asFile(')]} this does not compile\n');
/** For each language, a line that compiles and fails when it is run. */
const FAILS_WHEN_RUN: [RegExp, string][] = [
  [/\.[cm]?[jt]sx?$/, 'if (Date.now()) throw new Error();\n'],
  [/\.py$/, 'raise SystemExit(1)\n'],
  [/\.rb$/, 'abort\n'],
];
/** A linter runs its settings, and a compiler needs these declarations. */
const READ_BY_TOOLS = /(?:^|\/)(?:\.[^/]*rc|[^/]*\.config)\.[cm]?[jt]s$|\.d\.[cm]?ts$/;

interface FilesUnderTest {
  paths: string[];
  /** What the scripts of a workspace's members look at. The command may not pick those members at all. */
  inspected: string[];
}

/** Whether a runner's output counts any test. Undefined if it gives no count. */
export function countsTests(output: string): boolean | undefined {
  if (SOME.test(output)) return true;
  return NONE.test(output) ? false : undefined;
}

/**
 * The files that changed since `from`, the tests and the code, all but the command's own scripts. None if those scripts
 * look at a file of the project themselves, since that is a test. `direct` is their reach, less a workspace's members.
 */
export async function filesUnderTest(
  workspace: Workspace,
  argv: Argv,
  from: TreeId,
  to: TreeId,
  direct: Reach,
): Promise<FilesUnderTest> {
  const listed = await tryGit(['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: workspace.root,
  });
  const all = listed ? splitRecords(listed) : [];
  if (all.some((path) => direct.inspected.has(path))) return { paths: [], inspected: [] };
  const members = all.filter((path) => path.endsWith('/package.json'));
  const { files, inspected, scripts, goals } = await followScripts(workspace, argv, to, members);
  const isOwn = (path: string): boolean =>
    scripts.has(path) ||
    (scripts.size > 1 && WORKSPACE_FILE.test(path)) ||
    goals.has(path) ||
    (files.has(path) && RUNS_TESTS.test(path));
  const changed = (await workspace.changes(from, to)).map(({ path }) => path);
  const paths = new Set([...changed, ...all.filter(isTestFile), ...all.filter((path) => CODE_FILE.test(path))]);
  return {
    paths: [...paths].filter((path) => !isOwn(path)).slice(0, MOST_BROKEN_FILES),
    inspected: all.filter((path) => inspected.has(path) && !isOwn(path)),
  };
}

/**
 * Breaks `paths` in a copy, and removes `inspected`. A test that only looks for a file or a word may not notice, so the
 * paths are also taken back to `from`. With `mustRunCode`, a linter or a compiler does not pass for a test.
 */
export function passesWhenBroken(
  { workspace, argv, to, options }: Omit<OtherTreeJob, 'from' | 'before'>,
  from: TreeId,
  { paths, inspected }: FilesUnderTest,
  mustRunCode: boolean,
): Promise<{ kind: 'measured'; passes: boolean } | Unknown> {
  const run = openCopy({ workspace, tree: to }, options);
  const passesWith = async (files: Overlay): Promise<boolean> =>
    files.size === 0 || requireEnded(await run(argv, files)).outcome === 'passed';
  async function takenBack(): Promise<Overlay> {
    const changed = (await workspace.changes(from, to)).flatMap(({ path }) => (paths.includes(path) ? path : []));
    return new Map((await workspace.versions(from, to, changed)).map(({ path, before }) => [path, before]));
  }
  async function broken(): Promise<Overlay> {
    if (!mustRunCode) return new Map([...paths.map((path) => [path, UNCOMPILABLE] as const), ...lacking(inspected)]);
    const tests = await workspace.readFiles(to, paths.filter(isTestFile));
    const code = paths.filter((path) => !READ_BY_TOOLS.test(path));
    return new Map([...code.map((path) => [path, unrunnable(path, tests.get(path))] as const), ...lacking(inspected)]);
  }
  return orUnknown(async () => ({
    kind: 'measured' as const,
    passes: (await passesWith(await broken())) && (await passesWith(await takenBack())),
  }));
}

/** Source is emptied and a `test` is kept, so that a test of its types or its text still notices. */
function unrunnable(path: string, test: FileVersion | undefined): FileVersion {
  const line = FAILS_WHEN_RUN.find(([ending]) => ending.test(path))?.[1];
  return line ? asFile(line + textOf(test)) : UNCOMPILABLE;
}
