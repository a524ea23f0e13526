import { posix } from 'node:path';
import type { Change, TreeId } from '../engine/evidence.ts';
import type { Argv } from '../engine/manifest.ts';
import { isTestFile } from '../engine/test-files.ts';
import { foldersAbove, statOf } from './disk.ts';
import { textOf } from './file-version.ts';
import { findReach, type Reach, reachInMakefile, scriptsNamed } from './pins/reach.ts';
import { SETTINGS } from './pins/settings.ts';
import type { Workspace } from './workspace.ts';

/** What it takes to read a change. */
export type ChangeSource = Pick<Workspace, 'root' | 'changes' | 'versions' | 'read'>;

type ChangeTest = (before: string, after: string) => boolean;

/**
 * The changes that could make `commands` pass for the wrong reason: to existing tests, or to what runs them. Without
 * `withTests`, only the scripts and tool settings that the commands reach count.
 */
export async function weakenedProofs(
  workspace: ChangeSource,
  from: TreeId,
  to: TreeId,
  commands: readonly Argv[],
  { withTests = true } = {},
): Promise<Change[]> {
  const changes = (await workspace.changes(from, to)).filter(({ kind }) => kind !== 'mode');
  if (changes.length === 0) return [];
  const reach = await reachAt(workspace, from, commands, changes);
  const isPinned = ({ path, kind }: Change): boolean =>
    kind !== 'added' &&
    ((withTests && isTestFile(path)) || (reach.files.has(path) && !reach.goals.has(path) && !reach.scripts.has(path)));

  const partlyPinned = changes.filter(
    (change) => !isPinned(change) && changeTestsFor(change.path, reach, withTests).length > 0,
  );
  const versions = await workspace.versions(
    from,
    to,
    partlyPinned.map(({ path }) => path),
  );
  const weakened = versions.filter(({ path, before, after }) =>
    changeTestsFor(path, reach, withTests).some((differs) => differs(textOf(before), textOf(after))),
  );
  const paths = new Set(weakened.map(({ path }) => path));
  return changes.filter((change) => isPinned(change) || paths.has(change.path));
}

function reachAt(workspace: ChangeSource, tree: TreeId, commands: readonly Argv[], changes: Change[]): Promise<Reach> {
  const texts = new Map<string, string | undefined>();
  const changed = new Set(changes.map(({ path }) => path));
  const above = [...new Set([...changed].flatMap(foldersAbove))].map((folder) => `${folder}/package.json`);
  return findReach(commands, {
    members: above.filter((file) => changed.has(file) || statOf(posix.join(workspace.root, file))),
    async read(path) {
      if (!texts.has(path)) texts.set(path, textOf({ mode: 'file', content: await workspace.read(tree, path) }));
      return texts.get(path);
    },
  });
}

/** Tests of whether the part of a file that bears on the proofs has changed. */
function changeTestsFor(path: string, { words, scripts, goals }: Reach, withTests: boolean): ChangeTest[] {
  const name = posix.basename(path);
  const settings = SETTINGS.filter(
    ({ files, tools }) => files.test(name) && (tools?.some((tool) => words.has(tool)) ?? withTests),
  );
  const reachedScripts = scripts.get(path);
  const parts = [
    ...settings.map(({ part }) => part ?? String),
    ...(reachedScripts ? [(text: string) => JSON.stringify(scriptsNamed(text, reachedScripts).sort())] : []),
    ...(goals.get(path) ?? []).map((call) => (text: string) => reachInMakefile(text, call).lines.join('\n')),
  ];
  const changeTests = parts.map(
    (part): ChangeTest =>
      (before, after) =>
        part(before) !== part(after),
  );
  return withTests && name.endsWith('.rs') ? [weakensInlineTests] : changeTests;
}

/** Rust keeps tests in the source file, where adding one is everyday work. */
function weakensInlineTests(before: string, after: string): boolean {
  const testLines = (text: string): string[] => /#\[(?:cfg\(test\)|test)\].*/s.exec(text)?.[0].split(/\s*\n\s*/) ?? [];
  const disabled = (text: string): number => text.split(/#\[(?:ignore|should_panic)/).length;
  const [old, kept] = [testLines(before), new Set(testLines(after))];
  return old.length > 0 && (old.some((line) => !kept.has(line)) || disabled(after) > disabled(before));
}
