import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { foldersIn, infoOf } from '../../plugins/disk.ts';
import { pluginFolders } from '../../plugins/folders.ts';
import { livePluginRun, readPluginRun } from '../../plugins/runs.ts';
import type { Checkout } from '../../runtime/checkout.ts';
import { DiskWatcher, type Watched } from '../../runtime/disk-watcher.ts';
import type { RunView } from '../../view/model.ts';

/** Every watched file costs a kernel watch, and a project may hold a thousand old runs. */
const NEWEST_WATCHED = 10;

/** Follows another plugin's run. Its files are read again only when they change. */
export class PluginFollower {
  /** The plugin run that the person picked. The choice lapses once steplamp's foreground run is no longer `over`. */
  private choice?: { id: string; over?: string };
  private run?: RunView;
  private isStale = true;
  private readonly watcher = new DiskWatcher(() => this.readAgain());

  constructor(private readonly checkout: Checkout) {}

  get chosen(): string | undefined {
    return this.choice?.over === this.checkout.store.state().foreground ? this.choice?.id : undefined;
  }

  choose(id: string | undefined): void {
    this.choice = id === undefined ? undefined : { id, over: this.checkout.store.state().foreground };
    this.run = undefined;
    this.readAgain();
  }

  readAgain(): void {
    this.isStale = true;
    this.checkout.changes.notify();
  }

  current(): RunView | undefined {
    if (!this.isStale) return this.run;
    this.isStale = false;
    const { project, env } = this.checkout.store;
    const read = (id: string | undefined): RunView | undefined =>
      id === undefined ? undefined : readPluginRun(project.root, env, id);
    // A run that ends while it is followed stays on the screen.
    this.run = read(this.chosen) ?? livePluginRun(project.root, env) ?? read(this.run?.id);
    this.watcher.watch([
      ...pluginFolders(project.root, env).flatMap(watchesFor),
      ...(this.run ? [{ folder: this.run.dir, depth: 2 }] : []),
    ]);
    return this.run;
  }
}

/** What to watch: a folder and its newest runs or, if it does not exist yet, its nearest parent that does. */
function watchesFor(folder: string): Watched[] {
  if (!existsSync(folder)) return [awaiting(folder)];
  const newest = foldersIn(folder)
    .map((name) => ({ folder: join(folder, name), at: infoOf(join(folder, name))?.changedAt ?? 0 }))
    .sort((first, second) => second.at - first.at)
    .slice(0, NEWEST_WATCHED);
  return [{ folder }, ...newest.map((run) => ({ folder: run.folder }))];
}

function awaiting(path: string): Watched {
  const folder = dirname(path);
  return existsSync(folder) ? { folder, only: [basename(path)] } : awaiting(folder);
}
