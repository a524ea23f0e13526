import { posix } from 'node:path';
import type { Change, TreeId } from '../engine/evidence.ts';
import type { Argv } from '../engine/manifest.ts';
import { isTestFile } from '../engine/test-files.ts';
import { type FileVersion, textOf } from '../workspace/file-version.ts';
import { type ChangeSource, weakenedProofs } from '../workspace/pins.ts';
import type { Versions } from '../workspace/snapshot/history.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { mayHoldTests, splitInlineTests } from './inline-tests.ts';
import { filesWithTests, type TestReport } from './report.ts';
import { testSupportAmong } from './test-support.ts';

/** A change, split into its tests and its source. A file can have a part in both. */
export interface Sides {
  /** Tests, their helpers and data, and test settings. `before` is the old tests beside the new source. */
  tests: Versions[];
  /** The rest, less prose. `before` is the old source beside the new tests. */
  source: Versions[];
  prose: Versions[];
}

const USES_TEST_LIBRARY =
  /(?:from|require\()\s*['"](?:node:test|vitest|chai|sinon|@jest\/globals|@testing-library\/[\w-]+)['"]|^(?:import|from) pytest\b|\btesting\.TB?\b/m;
const USES_ASSERT = /(?:from|require\()\s*['"](?:node:)?assert(?:\/strict)?['"]/;
const EXPORTS_ASSERTION = /(?:\bexport\b.{0,30}|exports(?:\.|\s*=\s*\{[^}]*))\b(?:assert|expect|should)[A-Z]/;
const PROSE = /\.(?:md|mdx|rst|adoc)$|(?:^|\/)(?:LICEN[CS]E|CHANGELOG|CHANGES|AUTHORS|NOTICE|README)[^/.]*(?:\.txt)?$/i;
const TEST_KEYS = ['scripts', 'jest', 'mocha', 'ava', 'tap', 'c8', 'nyc'];

/** The tests, test helpers and test settings that differ between two trees, new ones included. */
export async function changedTests(
  workspace: Workspace,
  from: TreeId,
  to: TreeId,
  commands: readonly Argv[],
  reports: TestReport[] = [],
): Promise<Change[]> {
  return (await splitChange(workspace, from, to, commands, reports)).tests.map(({ path, kind }) => ({ path, kind }));
}

/** A file in which one of the `reports` found tests is a test file, whatever its name. */
export async function splitChange(
  workspace: ChangeSource,
  from: TreeId,
  to: TreeId,
  commands: readonly Argv[],
  reports: TestReport[] = [],
): Promise<Sides> {
  const paths = (await workspace.changes(from, to)).map(({ path }) => path);
  const files = await workspace.versions(from, to, paths);
  const settings = new Set([
    ...(await weakenedProofs(workspace, from, to, commands)).map(({ path }) => path),
    ...(await testSupportAmong(workspace.root, files)),
  ]);
  const owners = filesWithTests(...reports);
  const sides: Sides = { tests: [], source: [], prose: [] };
  for (const file of files) {
    const { tests, source } = splitFile(file, settings.has(file.path), owners.has(file.path));
    if (tests) sides.tests.push(tests);
    if (source) sides.source.push(source);
    if (!tests && !source && PROSE.test(file.path)) sides.prose.push(file);
  }
  return sides;
}

function splitFile(
  file: Versions,
  isSetting: boolean,
  hasTests: boolean,
): { tests?: Versions | false; source?: Versions | false } {
  const name = posix.basename(file.path);
  if (isTestFile(file.path)) return { tests: file.kind !== 'mode' && file };
  const text = textOf(file.before ?? file.after);
  if (mayHoldTests(name, text)) return splitInline(file);
  // Source, or prose, whose examples are run as tests.
  const hasDoctests = hasTests && (PROSE.test(name) || /^\s*>>> /m.test(`${text}\n${textOf(file.after)}`));
  if (isSetting && name === 'package.json') return splitPackageJson(file);
  if (isSetting || (hasTests && !hasDoctests) || isHelper(text)) return { tests: file };
  return { source: !PROSE.test(file.path) && file };
}

/** Whether a file among the source is really a test helper. Changing one can weaken tests just as editing them can. */
function isHelper(text: string): boolean {
  return USES_TEST_LIBRARY.test(text) || (USES_ASSERT.test(text) && EXPORTS_ASSERTION.test(text));
}

function splitInline(file: Versions): ReturnType<typeof splitFile> {
  const [old, now] = [splitInlineTests(textOf(file.before)), splitInlineTests(textOf(file.after))];
  const joined = (source: string, tests: string): FileVersion => asFile(`${source}\n\n${tests}\n`);
  return {
    tests: old.tests !== now.tests && { ...file, before: file.after && joined(now.source, old.tests) },
    source: old.source !== now.source && { ...file, before: file.before && joined(old.source, now.tests) },
  };
}

/** Its scripts and runner settings belong with the tests, and its exports and dependencies with the source. */
function splitPackageJson(file: Versions): ReturnType<typeof splitFile> {
  try {
    const [old, now] = [JSON.parse(textOf(file.before)), JSON.parse(textOf(file.after))];
    const joined = (source: object, tests: Record<string, unknown>): string =>
      JSON.stringify({ ...source, ...Object.fromEntries(TEST_KEYS.map((key) => [key, tests[key]])) }, undefined, 2);
    return {
      tests: { ...file, before: asFile(joined(now, old)) },
      source: joined(old, now) !== joined(now, now) && { ...file, before: asFile(joined(old, now)) },
    };
  } catch {
    return { tests: file };
  }
}

export function asFile(text: string): FileVersion {
  return { mode: 'file', content: Buffer.from(text) };
}
