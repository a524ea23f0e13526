import { readFileSync, readlinkSync } from 'node:fs';
import { statOf } from './disk.ts';

export type FileMode = 'file' | 'executable' | 'link';

export interface FileVersion {
  mode: FileMode;
  /** A link's content is its target. Undefined for a file too large to keep. */
  content: Buffer | undefined;
}

/** Changes to a larger file are seen, but its content is not kept. */
export const LARGEST_KEPT_FILE = 32 * 2 ** 20;

/** The file or link at a path, if there is one. */
export function readVersion(path: string): FileVersion | undefined {
  const stat = statOf(path);
  if (stat?.isSymbolicLink()) return { mode: 'link', content: readlinkSync(path, 'buffer') };
  if (!stat?.isFile()) return undefined;
  const content = stat.size > LARGEST_KEPT_FILE ? undefined : readFileSync(path);
  return { mode: stat.mode & 0o100n ? 'executable' : 'file', content };
}

export function isSameVersion(first: FileVersion | undefined, second: FileVersion | undefined): boolean {
  if (!first || !second) return first === second;
  return first.mode === second.mode && second.content !== undefined && first.content?.equals(second.content) === true;
}

/** A version's text. A missing file, a link and a binary file have none. */
export function textOf(version: FileVersion | undefined): string {
  if (!version?.content || version.mode === 'link' || version.content.includes(0)) return '';
  return new TextDecoder().decode(version.content).replaceAll('\r\n', '\n');
}
