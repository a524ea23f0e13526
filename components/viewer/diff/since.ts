import { parsePatch, type StructuredPatchHunk, structuredPatch } from 'diff';

/** Stands for a line of the original that neither patch shows. */
const UNSEEN = '⋯';
const MOST_EDITS = 1000;

/**
 * From two patches of the same original file, the hunks that lead from the first one's result to the second's.
 * Undefined where that cannot be told: the originals differ, no line does, or the patches have little in common.
 */
export function changesBetween(earlier: string, later: string): string | undefined {
  const [before, after] = [hunksOf(earlier), hunksOf(later)];
  const original = before && after && originalLines([...before, ...after]);
  if (!original) return undefined;
  const [one, other] = [applied(before, original), applied(after, original)];
  const hunks = structuredPatch('', '', one, other, '', '', { context: 3, maxEditLength: MOST_EDITS })?.hunks ?? [];
  const lines = hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ]);
  return lines.join('\n') || undefined;
}

function hunksOf(patch: string): StructuredPatchHunk[] | undefined {
  try {
    return parsePatch(patch.slice(Math.max(0, patch.search(/^@@ /m))))[0]?.hunks;
  } catch {
    return undefined;
  }
}

/** As much of the original as the hunks show, from line 1. Undefined if they disagree about it. */
function originalLines(hunks: StructuredPatchHunk[]): (string | undefined)[] | undefined {
  const original: (string | undefined)[] = [];
  for (const { oldStart, lines } of hunks) {
    for (const [offset, line] of lines.filter((each) => !/^[+\\]/.test(each)).entries()) {
      const at = oldStart - 1 + offset;
      if ((original[at] ?? line.slice(1)) !== line.slice(1)) return undefined;
      original[at] = line.slice(1);
    }
  }
  return original;
}

function applied(hunks: StructuredPatchHunk[], original: (string | undefined)[]): string {
  let text = '';
  let at = 0;
  const copyUpTo = (end: number): void => {
    for (; at < end; at++) text += `${original[at] ?? UNSEEN}\n`;
  };
  for (const { oldStart, oldLines, lines } of hunks) {
    copyUpTo(oldStart - 1);
    for (const line of lines) if (!/^[-\\]/.test(line)) text += `${line.slice(1)}\n`;
    at += oldLines;
  }
  copyUpTo(original.length);
  return text;
}
