import { type BigIntStats, constants, createReadStream, createWriteStream } from 'node:fs';
import { copyFile, link, mkdir, rename, rm, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { codeOf } from '../../engine/errors.ts';
import { namesIn, PRIVATE_DIR } from '../../store/files.ts';
import { digest, statOf } from '../disk.ts';
import { type FileVersion, growsInto, type LargeContent } from '../file-version.ts';
import { isLog } from './ignored-kinds.ts';
import { ALL_SPARES_BYTES, standInFor } from './limits.ts';
import type { Store } from './store.ts';

// A spare is a plain copy of a file that tools must be able to write, and that is too large to store in git each time.
// The tree holds a stand-in, whose id names the spare. All versions of a growing log are links to one copy, which
// grows with it, so a spare's name also says how many of its bytes count.

interface Spare extends LargeContent {
  standIn: string;
  pathDigest: string;
}

/** Left free for the person's own work. */
const FREE_DISK_BYTES = 2 ** 30;

export function listSpares(store: Store): Spare[] {
  return namesIn(sparesDir(store)).map((name) => {
    const [standIn = '', pathDigest = '', size] = name.split('.');
    return { standIn, pathDigest, size: Number(size), file: join(sparesDir(store), name) };
  });
}

/** Finds the version that a stand-in stands for. Two files can have one stand-in, so it takes the path from the folder too. */
export function spareFinder(store: Store): (standIn: string, path: string) => FileVersion | undefined {
  const spares = new Map(listSpares(store).map((spare) => [spare.standIn + spare.pathDigest, spare]));
  return (standIn, path) => {
    const large = spares.get(standIn + digest(path));
    const stat = large && statOf(large.file);
    return stat && { mode: stat.mode & 0o100n ? 'executable' : 'file', content: undefined, large };
  };
}

/** The space that each takes. Links share that of their copy. */
export function measureSpares(spares: Spare[]): number[] {
  const stats = spares.map(({ file }) => statOf(file));
  const links = new Map<bigint | undefined, number>();
  for (const stat of stats) links.set(stat?.ino, (links.get(stat?.ino) ?? 0) + 1);
  return stats.map((stat) => Number(stat?.size ?? 0) / (links.get(stat?.ino) ?? 1));
}

/** Gives each file a spare if it has none, and names those for which there is no room. Paths are from `dir`. */
export async function keepSpares(store: Store, dir: string, files: Map<string, BigIntStats>): Promise<string[]> {
  if (files.size === 0) return [];
  const spares = listSpares(store);
  const kept = new Set(spares.map(({ file }) => file));
  const lacking: string[] = [];
  let room: number | undefined;
  for (const [path, stat] of files) {
    const [now, pathDigest] = [{ file: join(dir, path), size: Number(stat.size) }, digest(path)];
    const target = join(sparesDir(store), [standInFor(stat), pathDigest, now.size].join('.'));
    if (kept.has(target)) continue;
    const start = isLog(path)
      ? spares.find((spare) => spare.pathDigest === pathDigest && isWhole(spare) && growsInto(spare, now))
      : undefined;
    const bytes = now.size - (start?.size ?? 0);
    room ??= await roomLeft(store, spares);
    if (bytes <= room && (await writeSpare(store, now, start, target))) room -= bytes;
    else lacking.push(path);
  }
  return lacking;
}

/** Copies one file as it is now, if there is room. A tree names a large file by a stand-in, or by its hash if git tracks it. */
export async function keepSpare(store: Store, dir: string, path: string): Promise<FileVersion | undefined> {
  const stat = statOf(join(dir, path));
  if (!stat) return undefined;
  await keepSpares(store, dir, new Map([[path, stat]]));
  const version = spareFinder(store)(standInFor(stat), path);
  if (!version?.large) return undefined;
  const { file } = version.large;
  const hash = (await store.git(['hash-object', '--no-filters', file])).toString().trim();
  const byHash = file.replace(standInFor(stat), hash);
  if (!statOf(byHash)) await link(file, byHash);
  return version;
}

/** False if the file has gone or cannot be read, or the disk is full. */
async function writeSpare(store: Store, now: LargeContent, start: Spare | undefined, target: string): Promise<boolean> {
  const draft = store.scratchPath();
  try {
    await (start ? link(start.file, draft) : copyFile(now.file, draft, constants.COPYFILE_FICLONE));
    if (start && now.size > start.size)
      await pipeline(
        createReadStream(now.file, { start: start.size, end: now.size - 1 }),
        createWriteStream(draft, { flags: 'r+', start: start.size }),
      );
    await rename(draft, target);
    return true;
  } catch (error) {
    if (!codeOf(error)) throw error;
    return false;
  } finally {
    await rm(draft, { force: true });
  }
}

/** Whether nothing has been added to its copy since. */
function isWhole({ file, size }: Spare): boolean {
  return Number(statOf(file)?.size) === size;
}

async function roomLeft(store: Store, spares: Spare[]): Promise<number> {
  await mkdir(sparesDir(store), { recursive: true, mode: PRIVATE_DIR });
  const { bavail, bsize } = await statfs(store.dir);
  const used = measureSpares(spares).reduce((sum, bytes) => sum + bytes, 0);
  return Math.min(ALL_SPARES_BYTES - used, bavail * bsize - FREE_DISK_BYTES);
}

function sparesDir({ dir }: Store): string {
  return join(dir, 'spares');
}
