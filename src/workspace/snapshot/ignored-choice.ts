import { accessSync, type BigIntStats, constants } from 'node:fs';
import { join } from 'node:path';
import { foldersAbove, ifReadable, statOf } from '../disk.ts';
import { LARGEST_KEPT_FILE } from '../file-version.ts';
import { spellerFor } from '../spelling.ts';
import { isCompiled } from './build-output.ts';
import { isGenerated, isLog } from './ignored-kinds.ts';
import type { IgnoredEntry } from './ignored-walk.ts';
import {
  IGNORED_DATA,
  IGNORED_OUTPUT,
  IGNORED_UNSURE,
  LARGEST_UNSURE_FILE,
  SPARES_BYTES,
  standInFor,
} from './limits.ts';

/** What becomes of each ignored file. It is copied, spared or left to the fence, unless a tool is known to make it. */
interface Choice {
  copied: Map<string, BigIntStats>;
  /** All that is not copied into git. */
  standIns: Map<string, Pick<BigIntStats, 'size' | 'mtimeNs'>>;
  spared: Map<string, BigIntStats>;
  uncopied: string[];
}

/** In a tree of ignored files, this name marks a folder whose files were not all copied. */
export const UNCOPIED_MARKER = '.steplamp-uncopied';
/** Begins the stamp of a stand-in. */
export const STAND_IN = 'stand-in ';

export const MARKER_STAT = { size: 0n, mtimeNs: 0n };
const COARSE_CLOCK_MS = 2100;
const FINE_CLOCK_MS = 25;

/**
 * `known` has the last scan's stamps. A file that has been copied goes on being copied, or a folder that outgrew the
 * limit would look deleted.
 */
export function choose(dir: string, entries: IgnoredEntry[], known: Map<string, string>): Choice {
  const choice: Choice = { copied: new Map(), standIns: new Map(), spared: new Map(), uncopied: [] };
  const wasCopied = (path: string): boolean => known.get(path)?.startsWith(STAND_IN) === false;
  const left = { data: { ...IGNORED_DATA }, unsure: { ...IGNORED_UNSURE }, output: { ...IGNORED_OUTPUT } };
  const skippedFolders = new Set<string>();
  const toSpare: [string, BigIntStats][] = [];

  function copy(path: string, stat: BigIntStats, fits: boolean, largest = LARGEST_KEPT_FILE): boolean {
    const isReadable = (): boolean =>
      known.get(path) === stampFor(stat) ||
      stat.isSymbolicLink() ||
      ifReadable(() => accessSync(join(dir, path), constants.R_OK) ?? true) === true;
    const isKept = (fits || wasCopied(path)) && stat.size <= largest && isReadable();
    // An unchanged file that was not copied before is not copied now, or it would look modified.
    const isCopied = isKept && (wasCopied(path) || known.get(path) !== STAND_IN + standInFor(stat));
    (isCopied ? choice.copied : choice.standIns).set(path, stat);
    return isCopied;
  }

  /** Tools must be able to write these, so what git has no room for gets a spare before it is left to the fence. */
  function takeUnsure(path: string, stat: BigIntStats): void {
    const fits = stat.isSymbolicLink() || stat.size <= left.unsure.bytes;
    if (copy(path, stat, fits, LARGEST_UNSURE_FILE)) left.unsure.bytes -= Number(stat.size);
    else if (stat.size <= LARGEST_UNSURE_FILE || !isCompiled(join(dir, path))) toSpare.push([path, stat]);
  }

  for (const { path, isFolder, kind, files, bytes } of entries) {
    const room = left[kind];
    const needed = kind === 'unsure' ? 0 : bytes;
    const fits = files !== undefined && files.size <= room.files && (needed === 0 || needed <= room.bytes);
    if (fits) Object.assign(room, { files: room.files - files.size, bytes: room.bytes - needed });
    if (isFolder && !fits) {
      skippedFolders.add(path);
      choice.standIns.set(`${path}/${UNCOPIED_MARKER}`, MARKER_STAT);
      if (kind !== 'output') choice.uncopied.push(path);
      continue;
    }
    for (const [file, stat] of files ?? []) {
      // A data folder may hold a server's log.
      if (kind === 'unsure' || (stat.size > LARGEST_UNSURE_FILE && isLog(file) && isGenerated(dir, file)))
        takeUnsure(file, stat);
      else if (!copy(file, stat, fits) && kind === 'data' && (isFolder || !isBuiltProgram(dir, file, stat)))
        choice.uncopied.push(file);
    }
  }
  let room = SPARES_BYTES;
  for (const [path, stat] of toSpare.sort(([, a], [, b]) => Number(a.size - b.size))) {
    room -= Number(stat.size);
    if (room >= 0) choice.spared.set(path, stat);
    else choice.uncopied.push(path);
  }
  const spell = spellerFor(dir);
  for (const path of skippedFolders.size > 0 ? known.keys() : []) {
    if (!foldersAbove(path).some((above) => skippedFolders.has(above))) continue;
    const stat = statOf(join(dir, path));
    if ((stat?.isFile() || stat?.isSymbolicLink()) && spell(path) === path) copy(path, stat, false);
  }
  return choice;
}

/** As `go build` leaves one, under the project's name. */
function isBuiltProgram(dir: string, path: string, stat: BigIntStats): boolean {
  return stat.isFile() && (stat.mode & 0o100n) !== 0n && isCompiled(join(dir, path));
}

/** Empty for a file so new that a further write could leave its times as they are. */
export function stampFor({ ino, size, mode, mtimeNs, ctimeNs, ctimeMs }: BigIntStats): string {
  const tick = ctimeNs % 1_000_000n === 0n ? COARSE_CLOCK_MS : FINE_CLOCK_MS;
  return Math.abs(Date.now() - Number(ctimeMs)) < tick ? '' : `${ino}:${size}:${mode}:${mtimeNs}:${ctimeNs}`;
}
