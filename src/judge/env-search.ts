import { type Stats, statSync } from 'node:fs';
import { isEnvFile, isSettled } from './env-files.ts';
import { entriesIn, entryAt } from './paths/disk.ts';

/** Where one process leaves what it found for the next. Paths only, and nothing that a search cannot find again. */
export interface SearchNotes {
  read(): string | undefined;
  /** False if it could not be saved. */
  write(text: string): boolean;
}

/** A folder's `.env` files and subfolders. They hold while its inode and change time stay the same. */
type Listing = [inode: number, changedAt: number, ...names: string[]];

/** The notes are lines of JSON, so that a quick look parses only the first two. */
const LINES = { files: 0, nearestListings: 1, otherListings: 2 };

const NOT_THE_PROJECTS = new RegExp(
  `^(?:${[
    '\\.(?:git|hg|svn|jj|steplamp)',
    'node_modules|bower_components|Pods|site-packages|__pycache__|\\.?venv',
    '\\.(?:(?:\\w+[-_])?cache|tox|nox|yarn|pnpm-store|gradle|terraform|direnv|dart_tool|stack-work|next|nuxt|turbo)',
  ].join('|')})$`,
);
/** `vendor` may as well be an app for vendors, so it counts as dependencies only with what Go, PHP or Ruby puts there. */
const MARKS_VENDORED = /^(?:modules\.txt|autoload\.php|bundle)$/;
/** Far more than a project has. steplamp may be opened in a home folder too. */
const MOST_FOLDERS = 200_000;
export const NEAREST_FOLDERS = 300;
const WORTH_SAVING_FOLDERS = 100;

/**
 * Finds the `.env` files under `root`, and those directly in the `levelsUp` folders above it. Paths are from the root,
 * and a folder's ends in a slash. A folder that has not changed costs one `stat`, however many files it has.
 */
export class EnvSearch {
  private listings = new Map<string, Listing>();
  private lastLineRead = 0;
  private unsavedFolders = 0;
  /** What the last whole search by this process found. */
  private found: string[] = [];

  constructor(
    private readonly root: string,
    readonly notes?: SearchNotes,
    private readonly levelsUp = 0,
  ) {}

  /** The files in the `most` nearest folders as they are now, and the others as the last whole search saw them. */
  nearest(most: number): { files: string[]; folders: string[] } {
    this.readListingsUpTo(LINES.nearestListings);
    const files: string[] = [];
    const folders = [...this.walk(files, most)];
    return { files: [...files, ...this.found, ...this.notedFiles()], folders };
  }

  /** Adds every file to `files`. It yields each folder, nearest first, so that the caller can pause. */
  *whole(files: string[]): Generator<string> {
    this.readListingsUpTo(LINES.otherListings);
    const folders: string[] = [];
    for (const folder of this.walk(files, MOST_FOLDERS)) {
      folders.push(folder);
      yield folder;
    }
    this.found = files;
    if (this.unsavedFolders >= WORTH_SAVING_FOLDERS || `${files}` !== `${this.notedFiles()}`) this.save(folders);
  }

  private save(folders: string[]): void {
    const listings = folders.flatMap((folder): [string, Listing][] => {
      const listing = this.listings.get(folder);
      return listing ? [[folder, listing]] : [];
    });
    this.listings = new Map(listings);
    const lines = [this.found, listings.slice(0, NEAREST_FOLDERS), listings.slice(NEAREST_FOLDERS)];
    if (this.notes?.write(lines.map((line) => JSON.stringify(line)).join('\n'))) this.unsavedFolders = 0;
  }

  private readListingsUpTo(line: number): void {
    while (this.lastLineRead < line) {
      this.noted(++this.lastLineRead, (listings: [string, Listing][]) => {
        for (const [folder, listing] of listings) this.listings.set(folder, listing);
      });
    }
  }

  private *walk(files: string[], most: number): Generator<string> {
    const folders = ['', ...Array.from({ length: this.levelsUp }, (_, level) => '../'.repeat(level + 1))];
    for (const folder of folders) {
      for (const name of this.namesIn(folder)) {
        if (!name.endsWith('/')) files.push(folder + name);
        else if (folders.length < most && !folder.startsWith('../')) folders.push(folder + name);
      }
      yield folder;
    }
  }

  private namesIn(folder: string): string[] {
    const stat = entryAt(`${this.root}/${folder}`, statSync);
    const known = this.listings.get(folder);
    if (stat && known?.[0] === stat.ino && known[1] === stat.ctimeMs) return known.slice(2) as string[];
    return stat ? this.list(folder, stat) : [];
  }

  private list(folder: string, stat: Stats): string[] {
    const isFinal = isSettled(stat);
    const entries = entriesIn(`${this.root}/${folder}`);
    const isVendor = /(?:^|\/)vendor\/$/.test(folder);
    const holdsPackages =
      folder !== '' && entries.some(({ name }) => name === 'CACHEDIR.TAG' || (isVendor && MARKS_VENDORED.test(name)));
    const names: string[] = [];
    for (const entry of entries) {
      if (!entry.isDirectory()) {
        if (isEnvFile(entry.name)) names.push(entry.name);
      } else if (!holdsPackages && !NOT_THE_PROJECTS.test(entry.name)) names.push(`${entry.name}/`);
    }
    // A folder that could not be read looks empty.
    if (isFinal && entries.length > 0) {
      this.listings.set(folder, [stat.ino, stat.ctimeMs, ...names]);
      this.unsavedFolders++;
    }
    return names;
  }

  private notedFiles(): string[] {
    return this.noted(LINES.files, (paths: string[]) => paths.filter(isEnvFile)) ?? [];
  }

  /** A damaged line is ignored. */
  private noted<Value>(line: number, take: (value: never[]) => Value): Value | undefined {
    try {
      const text = this.notes?.read()?.split('\n', line + 1)[line];
      return text ? take(JSON.parse(text)) : undefined;
    } catch {
      return undefined;
    }
  }
}
