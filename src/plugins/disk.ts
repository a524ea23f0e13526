import { closeSync, constants, type Dirent, openSync, readdirSync, readSync, statSync } from 'node:fs';

// These files are another program's, and may be half written, huge, or gone a moment later. Nothing here throws.

export interface FileInfo {
  path: string;
  changedAt: number;
  size: number;
}

/** By path from the run's folder. */
export type Files = ReadonlyMap<string, FileInfo>;

const MOST_BYTES = 256 * 1024;
const MOST_FILES = 500;

export function attempt<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export function entriesIn(dir: string): Dirent[] {
  return attempt(() => readdirSync(dir, { withFileTypes: true }))?.filter(({ name }) => !name.startsWith('.')) ?? [];
}

export function foldersIn(dir: string): string[] {
  return entriesIn(dir).flatMap((entry) => (entry.isDirectory() || entry.isSymbolicLink() ? entry.name : []));
}

export function infoOf(path: string): FileInfo | undefined {
  const stats = attempt(() => statSync(path, { throwIfNoEntry: false }));
  return stats && { path, changedAt: stats.mtimeMs, size: stats.size };
}

/** The files in a folder and `depth` levels below it, nearest first. Links are not followed. */
export function filesUnder(dir: string, depth: number): Files {
  const files = new Map<string, FileInfo>();
  const folders = [{ prefix: '', depth }];
  for (const folder of folders) {
    for (const entry of entriesIn(`${dir}/${folder.prefix}`)) {
      const name = folder.prefix + entry.name;
      const info = entry.isFile() ? infoOf(`${dir}/${name}`) : undefined;
      if (info) files.set(name, info);
      if (entry.isDirectory() && folder.depth > 0) folders.push({ prefix: `${name}/`, depth: folder.depth - 1 });
      if (files.size >= MOST_FILES) return files;
    }
  }
  return files;
}

export function latestChange(files: Files): number {
  return Math.max(0, ...[...files.values()].map(({ changedAt }) => changedAt));
}

export function readStart(file: { path: string } | undefined, bytes = MOST_BYTES): string {
  return file ? readAt(file.path, 0, bytes) : '';
}

export function readEnd(file: FileInfo | undefined, bytes = MOST_BYTES): string {
  return file ? readAt(file.path, Math.max(0, file.size - bytes), bytes) : '';
}

const buffer = Buffer.allocUnsafe(MOST_BYTES);

function readAt(path: string, position: number, bytes: number): string {
  // Without O_NONBLOCK, opening a named pipe would wait for ever.
  const descriptor = attempt(() => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK));
  if (descriptor === undefined) return '';
  const length = attempt(() => readSync(descriptor, buffer, 0, bytes, position)) ?? 0;
  closeSync(descriptor);
  return buffer
    .toString('utf8', 0, length)
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n')
    .replaceAll('\u00A0', ' ');
}

export type Row = Record<string, unknown>;

/** The last rows of a file with one JSON object a line. A line that is cut short is left out. */
export function readRows(path: string | undefined): Row[] {
  return readEnd(path ? infoOf(path) : undefined)
    .split('\n')
    .filter((line) => line.startsWith('{'))
    .map((line) => attempt((): Row => JSON.parse(line)))
    .filter((row) => row !== undefined);
}
