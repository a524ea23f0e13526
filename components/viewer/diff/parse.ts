import type { FileLines } from '../file-lines.ts';

export interface DiffFile {
  path: string;
  added: number;
  removed: number;
}

export interface DiffEntry {
  kind: 'file' | 'note' | 'hunk' | 'added' | 'removed' | 'context';
  /** An index into the lines. */
  at: number;
  file?: DiffFile;
  /** In the new file, or in the old one for a removed line. */
  number?: number;
  /** Where it is in each file, or where it would be. */
  oldNumber?: number;
  newNumber?: number;
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

/** Reads a unified diff. Hunks are counted out, so a changed line that looks like a header stays a line. */
export function readDiff(lines: FileLines): DiffEntry[] {
  const entries: DiffEntry[] = [];
  let file: DiffFile | undefined;
  let isInHeader = false;
  const old = { number: 0, left: 0 };
  const fresh = { number: 0, left: 0 };

  function openFile(path: string, at: number): void {
    file = { path, added: 0, removed: 0 };
    isInHeader = true;
    old.left = fresh.left = 0;
    entries.push({ kind: 'file', at, file });
  }

  function readChange(line: string, at: number): void {
    const kind = line[0] === '+' ? 'added' : line[0] === '-' ? 'removed' : 'context';
    const [oldNumber, newNumber] = [old.number, fresh.number];
    entries.push({ kind, at, file, number: kind === 'removed' ? oldNumber : newNumber, oldNumber, newNumber });
    if (file && kind !== 'context') file[kind]++;
    for (const side of kind === 'context' ? [old, fresh] : kind === 'added' ? [fresh] : [old]) {
      side.number++;
      side.left--;
    }
  }

  function readHeader(line: string, at: number): void {
    const hunk = HUNK.exec(line);
    if (hunk) {
      Object.assign(old, { number: Number(hunk[1]), left: Number(hunk[2] ?? 1) });
      Object.assign(fresh, { number: Number(hunk[3]), left: Number(hunk[4] ?? 1) });
      isInHeader = false;
      entries.push({ kind: 'hunk', at, file });
    } else if (line.startsWith('diff --git ')) openFile(pathInHeader(line.slice('diff --git '.length)), at);
    else if (line.startsWith('--- ') || line.startsWith('+++ ')) {
      const path = readPath(line.slice(4).replace(/\t.*/s, ''));
      if (!isInHeader) openFile(path, at);
      else if (file && path !== '/dev/null') file.path = path;
    } else if (!/^(?:index |={8}|$)/.test(line)) entries.push({ kind: 'note', at, file });
  }

  lines.raw.forEach((line, at) => {
    const last = entries.at(-1);
    if (last && lines.isContinuation(at))
      entries.push({ ...last, at, kind: last.kind === 'file' ? 'note' : last.kind });
    else if ((old.left > 0 || fresh.left > 0) && /^(?:[-+ ]|$)/.test(line)) readChange(line, at);
    else readHeader(line, at);
  });
  return entries;
}

function pathInHeader(both: string): string {
  const half = both.slice(Math.ceil(both.length / 2));
  const isRenamed = readPath(half) !== readPath(both.slice(0, half.length));
  return readPath(isRenamed ? both.slice(both.search(/ "?b\//) + 1) : half);
}

const ESCAPES: Record<string, string> = { t: '\t', n: '\n', r: '\r' };

/** Git quotes an unusual name as C would, in bytes. */
function readPath(text: string): string {
  const quoted = /^"(.*)"$/s.exec(text)?.[1];
  const path = quoted?.replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, octets: string | undefined, character: string) =>
    octets
      ? Buffer.from(octets.match(/\d+/g)?.map((octet) => Number.parseInt(octet, 8)) ?? []).toString()
      : (ESCAPES[character] ?? character),
  );
  return (path ?? text).replace(/^[ab]\//, '');
}
