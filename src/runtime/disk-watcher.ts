import { basename, dirname } from 'node:path';
import { type FSWatcher, watch } from 'chokidar';

export interface Watched {
  /** Their direct entries are watched; with `only`, just the entries so named. */
  folder: string;
  depth?: number;
  only?: string[];
}

/** Calls back when anything changes in some folders. Give it the folders again whenever they may differ. */
export class DiskWatcher {
  private readonly watchers = new Map<string, FSWatcher>();

  constructor(private readonly onChange: () => void) {}

  watch(wanted: Watched[]): void {
    const keyed = new Map(wanted.map((each) => [JSON.stringify(each), each]));
    for (const [key, watcher] of this.watchers) {
      if (keyed.has(key)) continue;
      this.watchers.delete(key);
      void watcher.close();
    }
    for (const [key, each] of keyed) if (!this.watchers.has(key)) this.watchers.set(key, this.open(each));
  }

  private open({ folder, depth = 0, only }: Watched): FSWatcher {
    const isOfInterest = (name: string): boolean => (only ? only.includes(name) : !name.startsWith('.'));
    const ignored = (path: string): boolean =>
      path !== folder &&
      path.startsWith(folder) &&
      !isOfInterest(basename(path)) &&
      (!only || dirname(path) === folder);
    // chokidar drops a change that follows another within 50 ms. Its raw events miss none.
    return watch(folder, { depth, ignored, ignoreInitial: true, atomic: false, followSymlinks: false })
      .on('raw', (_event, name) => (!name || isOfInterest(basename(name))) && this.onChange())
      .on('all', this.onChange)
      .on('ready', this.onChange)
      .on('error', this.onChange);
  }
}
