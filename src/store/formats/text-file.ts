import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, messageOf, Refusal } from '../../engine/errors.ts';
import { namesIn } from '../files.ts';

/** Twenty times the largest real manifest that we know of. */
const LARGEST_FILE_BYTES = 256 * 1024;

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EACCES: 'you have no permission to read it',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text. Save it as UTF-8',
};

/** Reads a file that a person wrote. */
export function readTextFile(path: string): string {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error('it is not a file');
    refuseOversize(stats.size, path);
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(`Cannot read ${path}: ${CAUSES[codeOf(error) ?? ''] ?? messageOf(error)}.`);
  }
}

export const BARE_CR = 'its lines end in CR alone. Save it with LF line ends';

/** True for the line ends of classic Mac OS. git and make read such a file as one line. */
export function hasBareCr(text: string): boolean {
  return /^[^\n\r]*\r[^\n]+$/.test(text.trimEnd());
}

export function refuseOversize(bytes: number, label: string): void {
  if (bytes <= LARGEST_FILE_BYTES) return;
  const size = `${Math.ceil(bytes / 1024)} KB, and the limit is ${LARGEST_FILE_BYTES / 1024} KB`;
  throw new Refusal(`${label} is ${size}. Shorten it: a folder or a pattern can stand for many paths.`);
}

export interface NamedFile {
  /** Without its extension, in lower case. */
  name: string;
  path: string;
}

/** A folder's files with that extension, sorted, without hidden ones. A missing folder has none. */
export function filesIn(folder: string, extension: RegExp): NamedFile[] {
  return namesIn(folder)
    .filter((file) => extension.test(file) && !file.startsWith('.'))
    .sort()
    .map((file) => ({ name: file.replace(extension, '').toLowerCase(), path: join(folder, file) }));
}

export const YAML_EXTENSION = /\.ya?ml$/i;
