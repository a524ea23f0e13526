import { diffArrays } from 'diff';
import type { FileVersion } from '../workspace/file-version.ts';
import type { Versions } from '../workspace/snapshot/history.ts';
import { CODE_FILE } from './control.ts';
import { inlineTestLines, mayHoldTests } from './inline-tests.ts';

/** A run of changed lines. */
export interface Hunk {
  path: string;
  /** In the new file, from 1. Where lines were only removed, the line that now follows them. */
  line: number;
  added: number;
  removed: number;
  /** The new file with this hunk taken back. */
  without(): FileVersion | undefined;
}

const GENERATED = /(?:^|\/)(?:.*[.-]lock(?:\.\w+)?|go\.sum|\.[^/]*)$|^\.[^.]/;
const BLANK_OR_COMMENT = /^\s*(?:$|\/\/(?!go:)|\/\*[^*]*(?:\*+[^*/][^*]*)*(?:\*+\/?)?\s*$|\*(?:\s|\/\s*$|$)|#(?:\s|$))/;
const DIFF_TIMEOUT_MS = 200;

/** The hunks that a test could notice, those of code first. Comments, blank lines and lock files are left out. */
export function hunksOf(files: Versions[]): Hunk[] {
  const wanted = files.filter(({ path, kind }) => kind !== 'mode' && !GENERATED.test(path));
  const isCode = ({ path }: Versions): number => Number(CODE_FILE.test(path));
  return wanted.sort((first, second) => isCode(second) - isCode(first)).flatMap(hunksIn);
}

function hunksIn({ path, before, after }: Versions): Hunk[] {
  if ([before, after].some((version) => version && (version.mode === 'link' || version.content?.includes(0) !== false)))
    return [];
  // As latin1, any encoding comes back byte for byte.
  const linesOf = (version?: FileVersion): string[] =>
    version?.content?.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];
  const [old, now] = [linesOf(before), linesOf(after)];
  const parts = before && after && diffArrays(old, now, { timeout: DIFF_TIMEOUT_MS });
  if (!parts) return [{ path, line: 1, added: now.length, removed: old.length, without: () => before }];

  const edits: { at: number; added: string[]; removed: string[] }[] = [];
  let [at, isOpen] = [0, false];
  for (const { added, removed, value } of parts) {
    if ((added || removed) && !isOpen) edits.push({ at, added: [], removed: [] });
    isOpen = added || removed;
    const edit = edits.at(-1);
    if (edit && isOpen) edit[added ? 'added' : 'removed'] = value;
    if (!removed) at += value.length;
  }
  const tests = mayHoldTests(path, now.join('')) ? inlineTestLines(now.join('')) : [];
  return edits
    .filter(({ added, removed }) => ![...added, ...removed].every((line) => BLANK_OR_COMMENT.test(line)))
    .filter(({ at }) => !tests.some(([first, last]) => at + 2 >= first && at < last))
    .map(({ at, added, removed }) => ({
      path,
      line: at + 1,
      added: added.length,
      removed: removed.length,
      without: () => ({
        mode: after.mode,
        content: Buffer.from([...now.slice(0, at), ...removed, ...now.slice(at + added.length)].join(''), 'latin1'),
      }),
    }));
}
