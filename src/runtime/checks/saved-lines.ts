import { join } from 'node:path';
import type { TreeId } from '../../engine/evidence.ts';
import { plural } from '../../engine/text.ts';
import { isSameCode } from '../../engine/tree-id.ts';
import type { TestedLines, TriedHunk } from '../../evidence/tested-lines.ts';
import { replaceFile } from '../../store/files.ts';
import { PROOFS_DIR } from './running-proof.ts';
import { readSaved } from './saved-results.ts';

// Which changed lines are tested. Stored outside the journal, since no decision uses it and it may arrive after the
// end.

export interface SavedLines extends TestedLines {
  tree: TreeId;
  /** No more hunks will be tried on this tree. */
  isFinal: boolean;
}

/** Lines of the new file, from 1. Where lines were only removed, the line that now follows them. */
export interface LineRange {
  path: string;
  start: number;
  end: number;
}

interface RunFolder {
  dir: string;
}

export function saveLines(run: RunFolder, lines: SavedLines): void {
  replaceFile(pathOf(run), JSON.stringify(lines));
}

/** What is known of `tree`. Results for other files are never given. */
export function savedLines(run: RunFolder, tree: TreeId): SavedLines | undefined {
  const saved = readSaved<SavedLines>(pathOf(run));
  return isSameCode(saved?.tree, tree) ? saved : undefined;
}

export function unnoticedIn(lines: TestedLines | undefined): LineRange[] {
  return (lines?.hunks ?? [])
    .filter(({ verdict }) => verdict === 'unnoticed')
    .map(({ path, line, added }) => ({ path, start: line, end: line + Math.max(added - 1, 0) }));
}

export function describeRange({ path, start, end }: LineRange): string {
  return `${path}:${start}${end > start ? `-${end}` : ''}`;
}

/** One sentence on how many hunks were noticed, and how many were not tried. */
export function summariseLines({ hunks, why }: TestedLines): string {
  const count = (wanted: TriedHunk['verdict']): number => hunks.filter(({ verdict }) => verdict === wanted).length;
  const [noticed, untried] = [count('noticed'), count('untried')];
  const reason = why ?? 'the work on it has not finished';
  if (untried === hunks.length) return `Could not tell which changed lines are tested: ${reason}.`;
  const rest = untried > 0 ? ` Could not tell for ${untried} more: ${reason}.` : '';
  return `Changed hunks were taken back one at a time. The tests noticed ${noticed} of ${plural(hunks.length - untried, 'hunk')}.${rest}`;
}

function pathOf({ dir }: RunFolder): string {
  return join(dir, PROOFS_DIR, 'tested-lines.json');
}
