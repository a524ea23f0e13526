import { type BigIntStats, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { matchPaths } from '../../engine/paths.ts';
import { checkoutAt } from '../../store/checkout.ts';
import { foldersAbove, ifReadable, isSandboxPlaceholder, stampOf, statOf } from '../disk.ts';
import { LARGEST_KEPT_FILE } from '../file-version.ts';
import type { Folder } from './folder.ts';
import {
  isGenerated,
  isInDataFolder,
  isRebuilt,
  isTransient,
  mayBeIrreplaceable,
  REBUILT_TAGS,
} from './ignored-kinds.ts';
import { IGNORED_DATA, IGNORED_OUTPUT, type Size } from './limits.ts';

/** An ignored file, or an ignored folder with all that is in it. Paths are from the snapshot's folder. */
export interface IgnoredEntry {
  path: string;
  isFolder: boolean;
  isGenerated: boolean;
  /** Undefined for a folder that is too large to copy. */
  files: Map<string, BigIntStats> | undefined;
  bytes: number;
}

/** The link to the runs, and the rule that hides it from git. */
const RUNS_LINK = /(?:^|\/)\.steplamp\/(?:runs|\.gitignore)$/;
const FILES_BETWEEN_PAUSES = 250;

/** Remembers what is slow to find out: which entries are generated, and which folders are too large to list. */
export class IgnoredWalker {
  private readonly generated = new Map<string, boolean>();
  private readonly tooLarge = new Map<string, string>();
  private seen = 0;

  constructor(private readonly folder: Folder) {}

  /** `listed` is from `git ls-files --others --ignored --directory`. Data comes first, and then the smallest. */
  async walk(listed: string[]): Promise<IgnoredEntry[]> {
    const entries: IgnoredEntry[] = [];
    for (const name of this.worthCopying(listed)) {
      const entry = await this.measure(name.replace(/\/$/, ''), name.endsWith('/'));
      if (entry.files?.size !== 0) entries.push(entry);
    }
    return entries.sort((a, b) => Number(a.isGenerated) - Number(b.isGenerated) || a.bytes - b.bytes);
  }

  /** Git lists a folder that holds only ignored files, and then those files too. */
  private worthCopying(listed: string[]): string[] {
    const isOurs = matchPaths(this.folder.excluded);
    const folders = new Set(listed.flatMap((name) => (name.endsWith('/') ? name.slice(0, -1) : [])));
    return listed.filter((name) => {
      const path = name.replace(/\/$/, '');
      // A name that is not UTF-8 cannot be opened as text.
      if (isRebuilt(path, path !== name) || isOurs(path) || RUNS_LINK.test(path) || path.includes('\uFFFD'))
        return false;
      const parents = foldersAbove(path).filter((above) => folders.has(above));
      // `filesIn` passes over these, unless the folder is itself of their kind.
      const standsAlone = (above: string): boolean => !mayBeIrreplaceable(above) && !isRebuilt(above, true);
      return (
        parents.length === 0 ||
        (mayBeIrreplaceable(basename(path)) && path === name && parents.every(standsAlone) && !this.isInData(path))
      );
    });
  }

  private isInData(path: string): boolean {
    return isInDataFolder(this.folder.dir, path);
  }

  private async measure(path: string, isFolder: boolean): Promise<IgnoredEntry> {
    const { dir } = this.folder;
    const generated = this.generated.get(path) ?? isGenerated(dir, isFolder ? `${path}/_` : path);
    this.generated.set(path, generated);
    const entry = { path, isFolder, isGenerated: generated };
    const stamp = isFolder ? stampOf(join(dir, path)) : undefined;
    if (stamp && this.tooLarge.get(path) === stamp) return { ...entry, files: undefined, bytes: 0 };
    const limit = generated ? IGNORED_OUTPUT : IGNORED_DATA;
    const paths = isFolder ? await this.filesIn(path, limit) : [path];
    const files = new Map<string, BigIntStats>();
    let bytes = 0;
    for (const file of paths ?? []) {
      const stat = statOf(join(dir, file));
      if (!(stat?.isFile() || stat?.isSymbolicLink()) || isSandboxPlaceholder(stat)) continue;
      files.set(file, stat);
      if (stat.size <= LARGEST_KEPT_FILE) bytes += Number(stat.size);
      await this.breathe();
    }
    if (!stamp || (paths && bytes <= limit.bytes)) return { ...entry, files, bytes };
    this.tooLarge.set(path, stamp);
    return { ...entry, files: undefined, bytes: 0 };
  }

  private async filesIn(top: string, limit: Size): Promise<string[] | undefined> {
    const isOurs = matchPaths(this.folder.excluded);
    const files: string[] = [];
    const folders = [top];
    const keepsAll = mayBeIrreplaceable(top) || this.isInData(`${top}/_`);
    for (const folder of folders) {
      const dir = join(this.folder.dir, folder);
      const children = ifReadable(() => readdirSync(dir, { withFileTypes: true })) ?? [];
      if (children.some(({ name }) => REBUILT_TAGS.includes(name) || (name === '.git' && checkoutAt(dir)?.worktree)))
        continue;
      for (const child of children) {
        const path = `${folder}/${child.name}`;
        // Below the top, a name such as `build` says little: `data/build` is data.
        const name = child.isDirectory() ? `${path}/_` : path;
        const isByproduct = !child.isDirectory() && (isRebuilt(path, false) || mayBeIrreplaceable(child.name));
        const isSkipped = child.name === '.git' || isTransient(name) || (isByproduct && !keepsAll);
        if (!isSkipped && !isOurs(path)) (child.isDirectory() ? folders : files).push(path);
      }
      if (files.length > limit.files || folders.length > limit.files) return undefined;
      await this.breathe();
    }
    return files;
  }

  /** Hooks are answered on this thread. */
  private breathe(): Promise<void> | undefined {
    return ++this.seen % FILES_BETWEEN_PAUSES === 0 ? setImmediate() : undefined;
  }
}
