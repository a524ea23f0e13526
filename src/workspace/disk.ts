import { createHash, randomUUID } from 'node:crypto';
import {
  type BigIntStats,
  lstatSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { codeOf } from '../engine/errors.ts';

const ABSENT = new Set(['ENOENT', 'ENOTDIR', 'EISDIR', 'ELOOP', 'EACCES', 'EPERM', 'ENAMETOOLONG']);

/** The result of a read, or undefined where there is nothing that we may read. */
export function ifPresent<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (ABSENT.has(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}

export function statOf(path: string | Buffer): BigIntStats | undefined {
  return ifPresent(() => lstatSync(path, { bigint: true, throwIfNoEntry: false }));
}

export function realPathOf(path: string): string | undefined {
  return ifPresent(() => realpathSync.native(path));
}

/** A regular file's text, without a BOM. */
export function readText(path: string): string | undefined {
  return ifPresent(() => (statSync(path).isFile() ? new TextDecoder().decode(readFileSync(path)) : undefined));
}

/** Changes whenever the file is written or replaced. */
export function stampOf(path: string): string {
  const stat = ifPresent(() => statSync(path, { bigint: true, throwIfNoEntry: false }));
  return stat ? `${stat.ino}:${stat.size}:${stat.mtimeNs}` : '';
}

/** Readers see the old content or the new, never a part. */
export function replaceFile(path: string, content: string): void {
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    writeFileSync(draft, content, { mode: 0o600 });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

export function digest(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 20);
}
