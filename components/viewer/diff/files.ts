import { type FileLines, readLines } from '../file-lines.ts';
import { type DiffEntry, type DiffFile, readDiff } from './parse.ts';
import { changesBetween } from './since.ts';

/** One file's part of a diff. */
export interface FilePatch {
  file: DiffFile;
  lines: FileLines;
  /** All but its heading. */
  entries: DiffEntry[];
  /** Its text, as a read mark keeps it. */
  text(): string;
}

export interface ShownFile extends FilePatch {
  /**
   * For a file that changed after it was marked read, `since` shows only that change, and `again` shows the whole
   * patch.
   */
  state: 'unread' | 'read' | 'since' | 'again';
}

export function filePatches(lines: FileLines): FilePatch[] {
  const patches: FilePatch[] = [];
  const starts: number[] = [];
  const open = (file: DiffFile, from: number): FilePatch => {
    const next = starts.push(from);
    const text = (): string =>
      lines.raw
        .slice(from, starts[next])
        .map((line, index) => (index === 0 || lines.isContinuation(from + index) ? line : `\n${line}`))
        .join('');
    const patch: FilePatch = { file, lines, entries: [], text };
    patches.push(patch);
    return patch;
  };
  for (const entry of readDiff(lines)) {
    if (entry.kind === 'file' && entry.file) open(entry.file, entry.at);
    else (patches.at(-1) ?? open({ path: '', added: 0, removed: 0 }, entry.at)).entries.push(entry);
  }
  return patches;
}

/** What is left to read of a file, given its patch as it was when the person ticked it off. */
export function leftToRead(patch: FilePatch, asRead: string | undefined): ShownFile {
  if (asRead === undefined) return { ...patch, state: 'unread' };
  const text = patch.text();
  if (text === asRead) return { ...patch, entries: [], state: 'read' };
  const hunks = originOf(text) === originOf(asRead) ? changesBetween(asRead, text) : undefined;
  const [since] = hunks ? filePatches(readLines(`--- a/file\n${hunks}`)) : [];
  if (!since) return { ...patch, state: 'again' };
  return { ...since, file: { ...since.file, path: patch.file.path }, text: patch.text, state: 'since' };
}

/** The heading of a patch without the id of its result: the original's id, and any change of name or mode. */
function originOf(text: string): string {
  return text.slice(0, Math.max(0, text.search(/^@@ /m))).replace(/^(index \w+)\.\.\w+/m, '$1');
}
