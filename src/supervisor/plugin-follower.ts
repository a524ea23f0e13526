import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { pluginFolders } from '../plugins/folders.ts';
import { livePluginRun, readPluginRun } from '../plugins/runs.ts';
import type { RunView } from '../view/model.ts';
import { DiskWatcher, type Watched } from './disk-watcher.ts';
import type { Follower } from './follower.ts';

/** Follows another plugin's run. Its files are read again only when they change. */
export class PluginFollower {
  /** The run that the person picked; otherwise the live one is followed. */
  chosen?: string;
  private run?: RunView;
  private isStale = true;
  private readonly watcher: DiskWatcher;

  constructor(private readonly follower: Follower) {
    this.watcher = new DiskWatcher(() => this.choose(this.chosen));
  }

  choose(id: string | undefined): void {
    this.chosen = id;
    this.isStale = true;
    this.follower.changed();
  }

  current(): RunView | undefined {
    if (!this.isStale) return this.run;
    this.isStale = false;
    const { project, env } = this.follower.store;
    this.run =
      this.chosen === undefined ? livePluginRun(project.root, env) : readPluginRun(project.root, env, this.chosen);
    const folders = pluginFolders(project.root, env);
    const absent = folders.filter((folder) => !existsSync(folder) && dirname(folder) === project.root);
    const watched: Watched[] = [
      { folder: project.root, only: absent.map((folder) => basename(folder)) },
      ...folders.filter((folder) => existsSync(folder)).map((folder) => ({ folder, depth: 1 })),
      ...(this.run ? [{ folder: this.run.dir, depth: 2 }] : []),
    ];
    this.watcher.watch(watched);
    return this.run;
  }
}
