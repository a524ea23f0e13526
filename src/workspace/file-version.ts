import { readFileSync, readlinkSync } from 'node:fs';
import { readBytes, statOf } from './disk.ts';

export type FileMode = 'file' | 'executable' | 'link';

export interface FileVersion {
  mode: FileMode;
  /** A link's content is its target. Undefined for a file too large to keep. */
  content: Buffer | undefined;
  /** Where such a file's content can be read all the same. */
  large?: LargeContent;
}

/** The first `size` bytes of a file. */
export interface LargeContent {
  file: string;
  size: number;
}

type Content = Buffer | LargeContent;

/** Changes to a larger file are seen, but its content is not kept. */
export const LARGEST_KEPT_FILE = 32 * 2 ** 20;
const CHUNK_BYTES = 2 ** 20;
const SAMPLE_BYTES = 2 ** 16;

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
  const [one, other] = [contentOf(first), contentOf(second)];
  if (!one || !other || first.mode !== second.mode || sizeOf(one) !== sizeOf(other)) return false;
  for (let at = 0; at < sizeOf(one); at += CHUNK_BYTES)
    if (!partOf(one, at, CHUNK_BYTES).equals(partOf(other, at, CHUNK_BYTES))) return false;
  return true;
}

/** Undefined for a file of which there is no copy. */
export function contentOf({ content, large }: FileVersion): Content | undefined {
  return content ?? large;
}

export function sizeOf(content: Content): number {
  return Buffer.isBuffer(content) ? content.length : content.size;
}

/** Whether a log has only been added to. It is too large to read each time, so its beginning and its old end decide. */
export function growsInto(earlier: Content, later: Content): boolean {
  const length = Math.min(sizeOf(earlier), SAMPLE_BYTES);
  return [0, sizeOf(earlier) - length].every((at) => partOf(earlier, at, length).equals(partOf(later, at, length)));
}

function partOf(content: Content, start: number, length: number): Buffer {
  return Buffer.isBuffer(content)
    ? content.subarray(start, start + length)
    : readBytes(content.file, start, Math.max(0, Math.min(length, content.size - start)));
}

/** A version's text. A missing file, a link and a binary file have none. */
export function textOf(version: FileVersion | undefined): string {
  if (!version?.content || version.mode === 'link' || version.content.includes(0)) return '';
  return new TextDecoder().decode(version.content).replaceAll('\r\n', '\n');
}
