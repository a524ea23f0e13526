import { type BigIntStats, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { matchPaths } from '../../engine/paths.ts';
import { isIgnored } from '../../judge/paths/ignored.ts';
import { checkoutAt } from '../../store/checkout.ts';
import { foldersAbove, ifReadable, isSandboxPlaceholder, stampOf, statOf } from '../disk.ts';
import { LARGEST_KEPT_FILE } from '../file-version.ts';
import { isMadeByTool } from './build-output.ts';
import { isEmptyFolder } from './empty-folders.ts';
import type { Folder } from './folder.ts';
import {
  type IgnoredKind,
  isInDataFolder,
  isRebuilt,
  isTransient,
  kindOf,
  mayBeIrreplaceable,
  ownNamesAmong,
} from './ignored-kinds.ts';
import { IGNORED_DATA, IGNORED_OUTPUT, IGNORED_UNSURE, type Size } from './limits.ts';

/** An ignored file, or an ignored folder with all that is in it. Paths are from the snapshot's folder. */
export interface IgnoredEntry {
  path: string;
  isFolder: boolean;
  kind: IgnoredKind;
  /** Undefined for a folder that is too large to copy, or that holds a name which cannot be opened. */
  files: Map<string, BigIntStats> | undefined;
  bytes: number;
  /** The empty folders in it, or itself. */
  empty?: string[];
}

type Top = Pick<IgnoredEntry, 'path' | 'kind'>;
type PassesOver = (path: string, isFolder: boolean) => boolean;

/** The link to the runs, and the rule that hides it from git. */
const RUNS_LINK = /(?:^|\/)\.steplamp\/(?:runs|\.gitignore)$/;
const FILES_BETWEEN_PAUSES = 250;
const MOST_PARTS = 200;
const LIMITS: Record<IgnoredKind, Size> = {
  data: IGNORED_DATA,
  unsure: { ...IGNORED_UNSURE, bytes: Infinity },
  output: IGNORED_OUTPUT,
};

/** Remembers what is slow to find out: the kind of each entry, and which folders are too large to list. */
export class IgnoredWalker {
  private readonly kinds = new Map<string, IgnoredKind>();
  private readonly tooLarge = new Map<string, string>();
  private readonly isOurs: (path: string) => boolean;
  private seen = 0;

  constructor(private readonly folder: Folder) {
    this.isOurs = matchPaths(folder.excluded);
  }

  /** `listed` is from `git ls-files --others --ignored --directory`. The smallest comes first. */
  async walk(listed: string[]): Promise<IgnoredEntry[]> {
    const entries: IgnoredEntry[] = [];
    for (const name of this.worthCopying(listed)) {
      const [path, isFolder] = [name.replace(/\/$/, ''), name.endsWith('/')];
      const entry = await this.measure(path, isFolder, this.kindOf(path, isFolder));
      entries.push(...(entry.kind === 'unsure' && !entry.files ? await this.split(entry) : [entry]));
    }
    return entries.filter(({ files, empty }) => files?.size !== 0 || empty?.length).sort((a, b) => a.bytes - b.bytes);
  }

  /** A build may yet leave its mark in a folder. But no later mark opens one that has had to be fenced. */
  private kindOf(path: string, isFolder: boolean): IgnoredKind {
    const known = this.kinds.get(path);
    const mayChange = isFolder && known !== 'data' && !(known === 'unsure' && this.tooLarge.has(path));
    const kind = known && !mayChange ? known : kindOf(this.folder.dir, path, isFolder);
    this.kinds.set(path, kind);
    return kind;
  }

  /** Tools must be able to write in `tmp/`, so only the parts of it that are too large are left to the fence. */
  private async split(whole: IgnoredEntry): Promise<IgnoredEntry[]> {
    const children = this.childrenOf(whole.path, this.byproductsOf(whole));
    if (children.length > MOST_PARTS || children.some(([path]) => isUnnameable(path))) return [whole];
    const parts: IgnoredEntry[] = [];
    for (const [path, isFolder] of children) parts.push(await this.measure(path, isFolder, 'unsure'));
    return parts;
  }

  /** Git lists a folder that holds only ignored files, and then those files too. */
  private worthCopying(listed: string[]): string[] {
    const { dir } = this.folder;
    const folders = new Set(listed.flatMap((name) => (name.endsWith('/') ? name.slice(0, -1) : [])));
    return listed.filter((name) => {
      const path = name.replace(/\/$/, '');
      if (isRebuilt(dir, path, path !== name) || this.isOurs(path) || RUNS_LINK.test(path) || isUnnameable(path))
        return false;
      const parents = foldersAbove(path).filter((above) => folders.has(above));
      // `filesIn` passes over these, unless the folder is itself of their kind.
      const standsAlone = (above: string): boolean => !mayBeIrreplaceable(above) && !isRebuilt(dir, above, true);
      return (
        parents.length === 0 ||
        (mayBeIrreplaceable(basename(path)) && path === name && parents.every(standsAlone) && !this.isInData(path))
      );
    });
  }

  private isInData(path: string): boolean {
    return isInDataFolder(this.folder.dir, path);
  }

  private async measure(path: string, isFolder: boolean, kind: IgnoredKind): Promise<IgnoredEntry> {
    const { dir } = this.folder;
    const entry = { path, isFolder, kind };
    const stamp = isFolder ? stampOf(join(dir, path)) : undefined;
    if (stamp && this.tooLarge.get(path) === stamp) return { ...entry, files: undefined, bytes: 0 };
    const limit = LIMITS[kind];
    const empty: string[] = [];
    const paths = isFolder ? await this.filesIn(entry, limit, empty) : [path];
    const files = new Map<string, BigIntStats>();
    let bytes = 0;
    for (const file of paths ?? []) {
      const stat = statOf(join(dir, file));
      if (!(stat?.isFile() || stat?.isSymbolicLink()) || isSandboxPlaceholder(stat)) continue;
      files.set(file, stat);
      if (stat.size <= LARGEST_KEPT_FILE) bytes += Number(stat.size);
      await this.breathe();
    }
    this.tooLarge.delete(path);
    if (!stamp || (paths && bytes <= limit.bytes)) return { ...entry, files, bytes, empty };
    this.tooLarge.set(path, stamp);
    return { ...entry, files: undefined, bytes: 0 };
  }

  /** Adds the empty folders to `empty`. */
  private async filesIn(top: Top, limit: Size, empty: string[]): Promise<string[] | undefined> {
    const files: string[] = [];
    const folders = [top.path];
    const passesOver = this.byproductsOf(top);
    for (const folder of folders) {
      for (const [path, isFolder] of this.childrenOf(folder, passesOver, empty)) {
        if (isUnnameable(path)) return undefined;
        (isFolder ? folders : files).push(path);
      }
      if (files.length > limit.files || folders.length > limit.files) return undefined;
      await this.breathe();
    }
    return files;
  }

  private childrenOf(folder: string, passesOver: PassesOver, empty?: string[]): [path: string, isFolder: boolean][] {
    const dir = join(this.folder.dir, folder);
    const children = ifReadable(() => readdirSync(dir, { withFileTypes: true }));
    if (!children) return [];
    if (isEmptyFolder(children)) empty?.push(folder);
    const own = new Set(ownNamesAmong(children.map(({ name }) => name)));
    if (own.delete('.git') && checkoutAt(dir)?.worktree) return [];
    return children
      .filter(({ name }) => own.has(name))
      .map((child): [string, boolean] => [`${folder}/${child.name}`, child.isDirectory()])
      .filter(([path, isFolder]) => !isTransient(path) && !passesOver(path, isFolder) && !this.isOurs(path));
  }

  /** Below the top, a name such as `build` says little: `data/build` is data. Only `tmp/cache` and its like are a tool's. */
  private byproductsOf({ path: top, kind }: Top): PassesOver {
    const { dir } = this.folder;
    if (mayBeIrreplaceable(top) || this.isInData(`${top}/_`)) return () => false;
    // Where the folder itself is not ignored, git lists its logs too, and they stand alone.
    const keepsLogs = kind === 'unsure' && isIgnored(dir, `${top}/_`, false);
    return (path, isFolder) =>
      isFolder
        ? keepsLogs && dirname(path) === top && isMadeByTool(join(dir, path))
        : isRebuilt(dir, path, false) || (!keepsLogs && mayBeIrreplaceable(basename(path)));
  }

  /** Hooks are answered on this thread. */
  private breathe(): Promise<void> | undefined {
    return ++this.seen % FILES_BETWEEN_PAUSES === 0 ? setImmediate() : undefined;
  }
}

/** A name that is not UTF-8 cannot be opened as text. */
function isUnnameable(path: string): boolean {
  return path.includes('\uFFFD');
}
