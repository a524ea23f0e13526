import type { StatusWord } from '../engine/evidence.ts';
import { readStatusLine } from '../engine/status-line.ts';
import { type FileInfo, readEnd } from './disk.ts';

/** The STATUS that a report ends with. */
export function statusIn(file: FileInfo | undefined): StatusWord | undefined {
  return file?.path.endsWith('.md') ? readStatusLine(readEnd(file, 2048))?.status : undefined;
}
