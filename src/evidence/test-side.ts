import { posix } from 'node:path';
import type { Change, TreeId } from '../engine/evidence.ts';
import type { Argv } from '../engine/manifest.ts';
import { isTestFile } from '../engine/test-files.ts';
import { type FileVersion, textOf } from '../workspace/file-version.ts';
import { weakenedProofs } from '../workspace/pins.ts';
import type { Versions } from '../workspace/snapshot/history.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { splitInlineTests } from './inline-tests.ts';

/** A change, split into its tests and its source. A file can have a part in both. */
export interface Sides {
  /** Tests, their helpers and data, and test settings. `before` is the old tests beside the new source. */
  tests: Versions[];
  /** The rest, less prose. `before` is the old source beside the new tests. */
  source: Versions[];
}

const USES_TEST_LIBRARY =
  /(?:from|require\()\s*['"](?:node:test|vitest|chai|sinon|@jest\/globals|@testing-library\/[\w-]+)['"]|^(?:import|from) pytest\b/m;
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
): Promise<Change[]> {
  return (await splitChange(workspace, from, to, commands)).tests.map(({ path, kind }) => ({ path, kind }));
}

export async function splitChange(
  workspace: Workspace,
  from: TreeId,
  to: TreeId,
  commands: readonly Argv[],
): Promise<Sides> {
  const paths = (await workspace.changes(from, to)).map(({ path }) => path);
  const settings = new Set((await weakenedProofs(workspace, from, to, commands)).map(({ path }) => path));
  const sides: Sides = { tests: [], source: [] };
  for (const file of await workspace.versions(from, to, paths)) {
    const { tests, source } = splitFile(file, settings.has(file.path));
    if (tests) sides.tests.push(tests);
    if (source) sides.source.push(source);
  }
  return sides;
}

function splitFile(file: Versions, isSetting: boolean): { tests?: Versions | false; source?: Versions | false } {
  const name = posix.basename(file.path);
  if (isTestFile(file.path)) return { tests: file.kind !== 'mode' && file };
  if (name.endsWith('.rs')) return splitRust(file);
  if (isSetting && name === 'package.json') return splitPackageJson(file);
  if (isSetting || isHelper(textOf(file.before ?? file.after))) return { tests: file };
  return { source: !PROSE.test(file.path) && file };
}

/** A helper that lives among the source decides what passes as surely as one among the tests. */
function isHelper(text: string): boolean {
  return USES_TEST_LIBRARY.test(text) || (USES_ASSERT.test(text) && EXPORTS_ASSERTION.test(text));
}

function splitRust(file: Versions): ReturnType<typeof splitFile> {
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
