import { lstatSync, mkdirSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Refusal } from '../engine/errors.ts';
import { PRIVATE_DIR } from '../store/files.ts';

/** A folder for this user alone, outside every project, so that no runner or search in a project finds what it holds. */
export function scratchFolder(name: 'probes' | 'copies' | 'layers'): string {
  const uid = process.getuid?.();
  const base = join(realpathSync(tmpdir()), `steplamp-${uid}`);
  mkdirSync(base, { recursive: true, mode: PRIVATE_DIR });
  const stat = lstatSync(base);
  if (!stat.isDirectory() || stat.uid !== uid)
    throw new Refusal(`${base} is not a folder of yours. Remove it, or set TMPDIR to another folder.`);
  mkdirSync(join(base, name), { recursive: true, mode: PRIVATE_DIR });
  return join(base, name);
}
