import { existsSync, statSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import type { RunCommand } from '../../engine/commands.ts';
import { decide } from '../../engine/decide.ts';
import { Refusal } from '../../engine/errors.ts';
import type { TreeId } from '../../engine/evidence.ts';
import type { Manifest } from '../../engine/manifest.ts';
import { isWithin, matchPaths } from '../../engine/paths.ts';
import type { Run } from '../../engine/run.ts';
import { compileScope, type Scope } from '../../engine/scope.ts';
import type { Actor } from '../../engine/stamp.ts';
import { grantedPaths, isLive } from '../../engine/steps.ts';
import { plural } from '../../engine/text.ts';
import { isClaudesNote } from '../../judge/paths/notes.ts';
import { pluginFolders } from '../../plugins/folders.ts';
import { livePluginRun } from '../../plugins/runs.ts';
import { snapshotsDir } from '../../store/project.ts';
import type { RunJournal, Store } from '../../store/store.ts';
import { withNewSiblings } from '../../workspace/snapshot/tree-id.ts';
import { openWorkspace, type Workspace } from '../../workspace/workspace.ts';
import { withProgress } from '../progress.ts';
import { ProjectSetup } from './project-setup.ts';

export const MANIFEST_NAME = 'manifest.yaml';

interface Scopes {
  manifest: Manifest;
  amendments: string[];
  onDisk: Scope;
  writable: Scope;
}

/** One run: its journal, its folder and the tree that it is about. */
export class RunHandle {
  /** `setup` and `store` belong to the checkout that the run works in, wherever the handle was opened from. */
  readonly setup: ProjectSetup;
  readonly store: Store;
  readonly dir: string;
  readonly journal: RunJournal;
  private opened?: { siblings: string; workspace: Workspace };
  private compiled?: Scopes;

  constructor(
    setup: ProjectSetup,
    readonly id: string,
  ) {
    this.store = setup.store.storeOfRun(id);
    this.setup = this.store === setup.store ? setup : new ProjectSetup(this.store);
    this.dir = this.store.runDir(id);
    this.journal = this.store.journalOf(id);
  }

  get run(): Run {
    return this.store.readRun(this.id);
  }

  issue(actor: Actor, command: RunCommand): Run {
    return this.store.issueToRun(this.id, actor, command);
  }

  /** A dry run of `issue`: throws the same refusal, but records nothing. Call it before writing files for a command. */
  rehearse(actor: Actor, command: RunCommand): void {
    decide(this.run, command, { actor, at: Date.now() });
  }

  refuseIfForeign(): void {
    this.store.refuseIfForeign(this.id);
  }

  pathOf(artifact: string): string {
    return join(this.dir, basename(artifact));
  }

  get workspace(): Workspace {
    const repos = this.run.approvedManifest?.value?.target_repos ?? [];
    const siblings = JSON.stringify(repos.map(({ path }) => path));
    if (this.opened?.siblings !== siblings)
      this.opened = { siblings, workspace: workspaceOf(this.store, repos, () => this.run.ended && this.run.tree) };
    return this.opened.workspace;
  }

  /** Call after an approval, which may have brought further repositories into the scope. */
  async coverSiblings(): Promise<void> {
    if (!this.run.approvedManifest?.value?.target_repos.length || !isLive(this.run)) return;
    const tree = await this.workspace.snapshot();
    const baseline = withNewSiblings(this.run.baseline, tree);
    if (baseline !== this.run.baseline) this.issue('steplamp', { type: 'cover-siblings', baseline, tree });
  }

  /** The paths that may differ on disk. While an edited manifest waits at its gate, this is still the approved scope. */
  get scope(): Scope | undefined {
    return this.scopes?.onDisk;
  }

  /** What Claude may write, which leaves out the changes that a person only chose to keep. */
  get writableScope(): Scope | undefined {
    return this.scopes?.writable;
  }

  private get scopes(): Scopes | undefined {
    const { run } = this;
    const { amendments } = run;
    const manifest = run.approvedManifest?.value;
    if (!manifest) return undefined;
    if (this.compiled?.manifest !== manifest || this.compiled.amendments !== amendments) {
      const amendedBy = (paths: string[]): Scope => this.sparingNotes(scopeIn(this.store, manifest, paths));
      this.compiled = { manifest, amendments, onDisk: amendedBy(amendments), writable: amendedBy(grantedPaths(run)) };
    }
    return this.compiled;
  }

  /** Where another plugin keeps a run that is going on now, relative to the root. */
  livePluginFolders(): string[] {
    const { project, env } = this.store;
    return livePluginRun(project.root, env)
      ? pluginFolders(project.root, env).map((folder) => relative(project.root, folder))
      : [];
  }

  /** Claude Code's own plans, and another plugin's live run, are no part of the work. */
  private sparingNotes(scope: Scope): Scope {
    const { project, env } = this.store;
    const isTheirs = matchPaths(pluginFolders(project.root, env).map((folder) => relative(project.root, folder)));
    const notesDirs = this.setup.claude.notesDirs.filter((dir) => isWithin(dir, project.root));
    const isNote = (path: string): boolean =>
      isClaudesNote(
        join(project.root, path),
        { root: project.root, home: '', notesDirs },
        statSync(this.dir).birthtimeMs,
      );
    return {
      ...scope,
      standingOf: (path) =>
        (isTheirs(path) && this.livePluginFolders().length > 0) || (notesDirs.length > 0 && isNote(path))
          ? 'allowed'
          : scope.standingOf(path),
    };
  }
}

export function scopeIn({ project }: Store, manifest: Manifest, amendments: string[] = []): Scope {
  return compileScope(manifest, amendments, (path) => existsSync(join(project.root, path)));
}

/** `finalTree` stands in for the disk once a finished run's worktree has been removed. */
export function workspaceOf(
  store: Store,
  repos: Manifest['target_repos'] = [],
  finalTree?: () => TreeId | undefined,
): Workspace {
  const { root, runsDir, otherRoot } = store.project;
  // One project's proofs and rewinds must never reach another's files.
  if (otherRoot)
    throw new Refusal(
      `STEPLAMP_HOME holds the runs of ${otherRoot}. Work from there, or give ${root} a folder of its own.`,
    );
  const siblings = repos.map(({ path }) => path);
  store.maskSecretsIn(siblings);
  return openWorkspace({
    root,
    storeDir: snapshotsDir(store.project),
    siblings,
    exclude: [runsDir],
    async aroundSnapshot(take) {
      const last = !store.hasCheckout && finalTree?.();
      if (last) return last;
      store.refuseIfCheckoutGone();
      return withProgress(root, 'Looking at the files', (report) =>
        take((kind, count) => count > 0 && report(`Saving a copy of ${plural(count, kind)}`)),
      );
    },
  });
}
