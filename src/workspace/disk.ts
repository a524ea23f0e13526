import {
  type BigIntStats,
  closeSync,
  lstatSync,
  mkdtempSync,
  openSync,
  readFileSync,
  readSync,
  realpathSync,
  rmSync,
  statSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf } from '../engine/errors.ts';
import { sha256 } from '../store/sha256.ts';

const ABSENT = new Set(['ENOENT', 'ENOTDIR', 'EISDIR', 'ELOOP', 'EACCES', 'EPERM', 'ENAMETOOLONG']);

/** The result of a read, or undefined where there is nothing that we may read. */
export function ifReadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (ABSENT.has(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}

export function statOf(path: string | Buffer): BigIntStats | undefined {
  return ifReadable(() => lstatSync(path, { bigint: true, throwIfNoEntry: false }));
}

export function realPathOf(path: string): string | undefined {
  return ifReadable(() => realpathSync.native(path));
}

/** A regular file's text, without a BOM. */
export function readProjectText(path: string): string | undefined {
  return ifReadable(() => (statSync(path).isFile() ? new TextDecoder().decode(readFileSync(path)) : undefined));
}

/** Part of a file. It is shorter than `length` where the file is, or cannot be read. */
export function readBytes(path: string, start: number, length: number): Buffer {
  const descriptor = ifReadable(() => openSync(path, 'r'));
  const bytes = Buffer.alloc(length);
  if (descriptor === undefined) return bytes.subarray(0, 0);
  try {
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, start));
  } finally {
    closeSync(descriptor);
  }
}

/** Changes whenever the file is written or replaced. */
export function stampOf(path: string): string {
  const stat = ifReadable(() => statSync(path, { bigint: true, throwIfNoEntry: false }));
  return stat ? `${stat.ino}:${stat.size}:${stat.mtimeNs}` : '';
}

/** While a command runs in Claude Code's sandbox, empty read-only files stand at the paths that it may not create. */
export function isSandboxPlaceholder(stat: BigIntStats): boolean {
  return stat.isFile() && stat.size === 0n && (stat.mode & 0o222n) === 0n;
}

/** Runs `use` with a private folder that lasts as long as it does. */
export async function withTempDir<Value>(use: (dir: string) => Promise<Value>): Promise<Value> {
  const dir = mkdtempSync(join(tmpdir(), 'steplamp-'));
  try {
    return await use(dir);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** `a/b/c` has `a` and `a/b`. */
export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** The same for many paths, each folder once. */
export function foldersAboveAll(paths: string[]): string[] {
  const parents = new Set(paths.map((path) => path.slice(0, path.lastIndexOf('/') + 1)));
  return [...new Set([...parents].flatMap(foldersAbove))];
}

export function digest(content: string | Uint8Array): string {
  return sha256(content).slice(0, 20);
}
