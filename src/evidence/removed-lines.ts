import type { TreeId } from '../engine/evidence.ts';
import { clip } from '../engine/text.ts';
import { textOf } from '../workspace/file-version.ts';
import type { Workspace } from '../workspace/workspace.ts';

const ASSERTION = /assert|expect|should|equal|throws|raises|verify|\b(?:ok|t\.\w+|require\.\w+)\(/i;
const DECLARATION = /^(?:(?:test|it|describe)\b|(?:def|fn|func|import|from|use|const|let|var) |\/\/|# )/;

/** Each line is searched for in the whole text. */
const MOST_SEARCHES = 2000;

/**
 * The lines that `paths` have lost since any of the `pins`, ready to show. The run's own diff would hide a line that was
 * added and then removed. A line that was only reformatted, or moved to another of the files, is not lost.
 */
export async function removedLines(
  workspace: Workspace,
  pins: readonly TreeId[],
  tree: TreeId,
  paths: string[],
): Promise<{ assertions: string[]; others: string[] }> {
  const [assertions, others] = [new Set<string>(), new Set<string>()];
  for (const pin of paths.length > 0 ? pins.toReversed() : []) {
    const files = await workspace.versions(pin, tree, paths);
    const old = files.map(({ before }) => wordsOf(textOf(before))).join('');
    const now = files.map(({ after }) => wordsOf(textOf(after))).join('');
    const missing = files.flatMap(({ path, before, after }) =>
      surplusOf(textOf(before), textOf(after)).map((line) => ({ path, line })),
    );
    for (const { path, line } of missing.slice(0, MOST_SEARCHES)) {
      const words = wordsOf(line);
      if (now.split(words).length >= old.split(words).length) continue;
      const isAssertion = ASSERTION.test(line) && !DECLARATION.test(line);
      (isAssertion ? assertions : others).add(`Removed from ${path}: ${clip(line, 160)}`);
    }
  }
  return { assertions: [...assertions], others: [...others] };
}

/** The lines that `before` has more often than `after`. */
function surplusOf(before: string, after: string): string[] {
  const linesOf = (text: string): string[] => text.split('\n').flatMap((line) => (/\w/.test(line) ? line.trim() : []));
  const kept = new Map<string, number>();
  for (const line of linesOf(after)) kept.set(line, (kept.get(line) ?? 0) + 1);
  return linesOf(before).filter((line) => {
    const count = kept.get(line) ?? 0;
    kept.set(line, count - 1);
    return count <= 0;
  });
}

/** Without the spaces, quotes, brackets and separators that a formatter changes. */
function wordsOf(text: string): string {
  return (text.match(/[\p{L}\p{N}_]+|[!<>+*=-]/gu) ?? []).map((word) => ` ${word} `).join('');
}
