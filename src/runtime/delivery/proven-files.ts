import type { Change, TreeId } from '../../engine/evidence.ts';
import type { Run } from '../../engine/run.ts';
import { LOCKFILES } from '../../engine/scope.ts';
import type { Files } from '../../workspace/commit/commit.ts';
import { groupByRepository, readCommitted, topOf } from '../../workspace/commit/read-files.ts';
import { type FileVersion, isSameVersion } from '../../workspace/file-version.ts';
import { tryGit } from '../../workspace/git.ts';
import { applyChange, CONFLICT, isSameContent } from '../../workspace/merge-versions.ts';
import { readHead } from '../../workspace/repository.ts';
import type { RunHandle } from '../runs/run-handle.ts';

type Version = FileVersion | undefined;

export interface Uncommitted {
  files: Files;
  changes: Change[];
  /** Files where the person's edits from before the run could not be kept out. */
  mixed: string[];
}

/** Every path that the run has changed, committed or not. A change that a person only chose to keep is theirs. */
export async function pathsOfRun(handle: RunHandle, tree: TreeId, baseline = handle.run.baseline): Promise<string[]> {
  const { run, workspace, writableScope: scope } = handle;
  const changed = (await workspace.changes(baseline, tree)).map(({ path }) => path);
  // A file that is back to what it was may still differ from an earlier commit of the run.
  const touched = [...run.edits, ...run.commits].flatMap(({ paths }) => paths);
  const written = new Set(run.knownWrites);
  return [...new Set([...changed, ...touched])]
    .filter((path) => workspace.covers(path) && (!scope || scope.standingOf(path) === 'allowed' || written.has(path)))
    .sort();
}

/**
 * The versions of `paths` in `tree` that differ from HEAD, or from the commit `against`. With `withoutEarlierEdits`,
 * what the person had changed but not committed when the run began is taken out of them.
 */
export async function uncommittedFiles(
  { run, workspace }: RunHandle,
  tree: TreeId,
  paths: string[],
  { withoutEarlierEdits = false, against = undefined as string | undefined } = {},
): Promise<Uncommitted> {
  const { root } = workspace;
  const [proven, atStart] = await Promise.all([
    workspace.readFiles(tree, paths),
    withoutEarlierEdits && run.start ? workspace.readFiles(run.start.tree, paths) : undefined,
  ]);
  const files = new Map<string, Version>();
  const [changes, mixed]: [Change[], string[]] = [[], []];
  for (const [top, names] of groupByRepository(root, paths)) {
    const isOwn = top === topOf(root);
    const head = (isOwn && against) || (await readHead(top)).commit;
    const first = (isOwn && run.start?.commit) || head;
    const inHead = await readCommitted(top, head, [...names.keys()]);
    const inFirst = atStart && first !== head ? await readCommitted(top, first, [...names.keys()]) : inHead;
    for (const [name, path] of names) {
      const committed = inHead.get(name);
      let version = proven.get(path);
      if (await isCommitted(top, name, version, committed)) continue;
      // A sibling repository that joined the run later is not in its first snapshot.
      if (atStart && (isOwn || atStart.has(path))) {
        const own = await withoutEdit(version, { edited: atStart.get(path), clean: inFirst.get(name) }, committed);
        if (own === CONFLICT) mixed.push(path);
        else version = own;
        if (await isCommitted(top, name, version, committed)) continue;
      }
      files.set(path, version);
      changes.push({ path, kind: committed ? (version ? 'modified' : 'deleted') : 'added' });
    }
  }
  return { files, changes, mixed };
}

/** Where only line endings or the mode differ, git's settings decide whether that is a change. */
async function isCommitted(top: string, name: string, version: Version, committed: Version): Promise<boolean> {
  if (isSameVersion(version, committed)) return true;
  if (version?.content && !isSameContent(version, committed)) return false;
  const diff = ['--literal-pathspecs', 'diff', '--quiet', '--no-ext-diff', 'HEAD', '--', name];
  return !!version && !!committed && (await tryGit(diff, { cwd: top })) !== undefined;
}

/** Takes the person's edit out of a file, unless they have committed that edit since. */
async function withoutEdit(
  file: Version,
  { edited, clean }: { edited: Version; clean: Version },
  committed: Version,
): Promise<Version | typeof CONFLICT> {
  if (isSameContent(edited, clean) || (edited && !edited.content)) return file;
  const headWithout = await applyChange(committed, edited, clean);
  const isInHead = headWithout !== CONFLICT && !isSameContent(headWithout, committed);
  return isInHead ? file : applyChange(file, edited, clean);
}

/** Those of `paths` that no worker's call named. They changed while a command ran, or between calls, so they may be the person's. */
export function ofUnsureOrigin(run: Run, paths: string[]): string[] {
  const generators = new Set(run.steps.flatMap(({ id, action }) => (action === 'generate' ? id : [])));
  const generated = run.edits.flatMap((edit) => (generators.has(edit.step) ? edit.paths : []));
  const sure = new Set([...run.knownWrites, ...generated, ...run.commits.flatMap((commit) => commit.paths)]);
  return paths.filter((path) => !sure.has(path) && !LOCKFILES.some((name) => `/${path}`.endsWith(`/${name}`)));
}
