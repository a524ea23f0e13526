import { randomUUID } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fsyncSync,
  linkSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { codeOf } from '../engine/errors.ts';

export const PRIVATE_FILE = 0o600;
export const PRIVATE_DIR = 0o700;
export const DRAFT_SUFFIX = '.tmp';

const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

/** Gives `undefined` where the file or folder does not exist, and lets every other failure through. */
export function ifPresent<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}

export function readText(path: string): string | undefined {
  return ifPresent(() => isThere(path) && readFileSync(path, 'utf8'));
}

export function namesIn(dir: string): string[] {
  return ifPresent(() => isThere(dir) && readdirSync(dir)) ?? [];
}

/** Throwing for a missing file costs several times as much as looking first. */
function isThere(path: string): true | undefined {
  return statSync(path, { throwIfNoEntry: false }) && true;
}

/** Like `mkdir -p`, with `mode` for the last folder. Node's own reports a read-only disk as ENOENT. */
export function makeDir(dir: string, mode?: number): void {
  if (!existsSync(dirname(dir))) makeDir(dirname(dir));
  try {
    mkdirSync(dir, mode);
  } catch (error) {
    if (!existsSync(dir)) throw error;
  }
}

/** Replaces a file atomically: readers see the old text or the new, never a part. */
export function replaceFile(path: string, text: string): void {
  const draft = `${path}.${randomUUID()}${DRAFT_SUFFIX}`;
  try {
    writeFileSync(draft, text, { mode: PRIVATE_FILE });
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Creates a file atomically, unless it exists. If several processes try at once, exactly one gets true. */
export function createFile(path: string, text: string, { flush = false } = {}): boolean {
  const draft = `${path}.${randomUUID()}${DRAFT_SUFFIX}`;
  try {
    writeFileSync(draft, text, { mode: PRIVATE_FILE, flush });
    linkSync(draft, path);
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

/** True if a temporary file is so old that its writer was probably killed, and is not just frozen by a halt. */
export function isAbandoned(draft: string): boolean {
  return Date.now() - (statSync(draft, { throwIfNoEntry: false })?.mtimeMs ?? 0) > ABANDONED_AFTER_MS;
}

/** Calls fsync on a file or folder. A new file survives a power cut only once its folder has been synced too. */
export function syncToDisk(path: string): void {
  const descriptor = openSync(path, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
