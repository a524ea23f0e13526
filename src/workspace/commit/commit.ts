import { constants, cpSync, existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { readProjectText, stampOf, withTempDir } from '../disk.ts';
import { type FileVersion, isSameVersion, readVersion } from '../file-version.ts';
import { askGit, type Git, joinRecords, splitRecords } from '../git.ts';
import { applyChange, CONFLICT, isSameContent } from '../merge-versions.ts';
import { readHead } from '../repository.ts';
import { indexRecord } from '../tree-entry.ts';
import { type Attendance, runAttended } from './attended.ts';
import { gitIn, groupByRepository, listPaths, readCommitted, topOf, WITHOUT_INDEX } from './read-files.ts';
import { CommitRefused, objectorIn } from './refusal.ts';

/** Files by path. Undefined deletes one. */
export type Files = ReadonlyMap<string, FileVersion | undefined>;

export interface CommitOptions extends Attendance {
  /** Makes a merge commit, whose files are this other parent's, changed by the given ones. */
  merging?: string;
}

export interface Commit {
  id: string;
  /** A hook changed what was committed. */
  isAltered: boolean;
  /** Puts the branch and the index back as they were. The files stay. */
  takeBack(): Promise<void>;
}

const LOCK_WAIT_MS = 2000;
const LOCK_POLL_MS = 20;

/**
 * Commits exactly these versions of these files, with the person's hooks and signing key, and leaves their other edits
 * staged or unstaged as they were. Files in a sibling or a submodule get a commit of their own there; the project's is
 * the one returned. If any is refused, none is kept.
 */
export async function commitFiles(
  root: string,
  files: Files,
  message: string,
  options: CommitOptions = {},
): Promise<Commit | undefined> {
  const commits: Commit[] = [];
  const takeBack = async (): Promise<void> => {
    for (const commit of commits.toReversed()) await commit.takeBack();
  };
  // Innermost first, so that the repository around a submodule can record the submodule's new commit.
  const groups = [...groupByRepository(root, files.keys())].sort(([first], [second]) => second.length - first.length);
  const own = topOf(root);
  if (
    own &&
    (options.merging || groups.some(([top]) => top.startsWith(`${own}/`))) &&
    !groups.some(([top]) => top === own)
  )
    groups.push([own, new Map()]);
  const committedIn = new Map<string, string>();
  try {
    for (const [top, names] of groups) {
      const inRepository = new Map([...names].map(([name, path]) => [name, files.get(path)]));
      const nested = [...committedIn.keys()].flatMap((dir) =>
        dir.startsWith(`${top}/`) ? dir.slice(top.length + 1) : [],
      );
      const commit = await withTempDir((temp) =>
        commitIn(top, temp, inRepository, nested, message, top === own ? options : { ...options, merging: undefined }),
      );
      if (commit) commits.push(commit);
      if (commit) committedIn.set(top, commit.id);
    }
  } catch (error) {
    await takeBack();
    throw error;
  }
  const id = committedIn.get(own ?? '') ?? commits[0]?.id;
  return id === undefined ? undefined : { id, isAltered: commits.some((each) => each.isAltered), takeBack };
}

/** The commit is built in an index of its own, so the person's is never locked or half changed. */
async function commitIn(
  top: string,
  temp: string,
  files: Files,
  nested: string[],
  message: string,
  { merging, ...attendance }: CommitOptions,
): Promise<Commit | undefined> {
  const [index, trace, messageFile] = [join(temp, 'index'), join(temp, 'trace'), join(temp, 'message')];
  const [real, ours] = [gitIn(top), gitIn(top, { GIT_INDEX_FILE: index })];
  const [{ commit: parent }, places = '', signs] = await Promise.all([
    readHead(top),
    askGit(['rev-parse', '--git-path', 'index', '--git-path', 'MERGE_HEAD'], { cwd: top }),
    askGit(['config', '--type=bool', 'commit.gpgSign'], { cwd: top }),
  ]);
  const [realIndex = '', mergeHead = ''] = places.split('\n').map((place) => resolve(top, place));
  await untilUnlocked(realIndex);
  const stamp = stampOf(realIndex);
  // A copy of the person's index knows which files are unchanged, which saves git reading them all.
  if (parent && stamp) cpSync(realIndex, index, { preserveTimestamps: true });
  const submodules = await submodulesAmong(real, nested);
  const [staged] = await Promise.all([
    listPaths(real, 'diff', '--cached', '--name-only', '--no-renames', '--ita-visible-in-index'),
    stage(ours, top, files, submodules),
  ]);
  const isPlainCopy = !merging && staged.length === 0 && stamp !== '';
  if (parent && !isPlainCopy) {
    await ours(['read-tree', '--reset', merging ?? parent]);
    await stage(ours, top, files, submodules);
  }
  const wanted = await rawChanges(ours, 'diff', '--cached');
  if (wanted.length === 0 && !merging) return undefined;

  writeFileSync(messageFile, message);
  if (merging) writeFileSync(mergeHead, `${merging}\n`);
  const onDisk = new Map([...files.keys()].map((path) => [path, readVersion(join(top, path))]));
  const command = ['git', 'commit', '--quiet', '--cleanup=whitespace', `--file=${messageFile}`];
  const { isOk, output } = await runAttended(
    ['env', `GIT_INDEX_FILE=${index}`, `GIT_TRACE2_EVENT=${trace}`, ...command],
    top,
    signs === 'true' ? attendance : { ...attendance, lendTerminal: undefined },
  );
  if (!isOk) {
    if (merging) rmSync(mergeHead, { force: true });
    const rewritten = [...onDisk].filter(([path, was]) => !isSameContent(was, readVersion(join(top, path))));
    throw new CommitRefused(
      objectorIn(readProjectText(trace) ?? ''),
      output,
      rewritten.map(([path]) => path),
    );
  }

  const id = (await real(['rev-parse', 'HEAD'])).toString().trim();
  const made = await rawChanges(
    gitIn(top, WITHOUT_INDEX),
    'diff-tree',
    '-r',
    '--no-commit-id',
    ...(parent ? [parent] : ['--root']),
    id,
  );
  const touched = new Set([...wanted, ...made].map(({ path }) => path));
  const wasStaged = staged.filter((path) => touched.has(path));
  const stagedBefore = wasStaged.length > 0 ? await rawChanges(real, 'diff', '--cached', parent ?? id) : [];
  const moveBack = (): Promise<Buffer> =>
    real(parent ? ['update-ref', '-m', 'commit: taken back', 'HEAD', parent, id] : ['update-ref', '-d', 'HEAD', id]);
  try {
    await untilUnlocked(realIndex);
    const keptStaged = await rebaseStaged(top, wasStaged, parent, id);
    const committed = made.filter(({ path }) => !keptStaged.has(path));
    if (!(parent && isPlainCopy && replaceIndex(realIndex, stamp, index))) await setEntries(real, committed, 'after');
    await stage(real, top, keptStaged, []);
  } catch (error) {
    // With the old index, the person's next commit would undo this one.
    await moveBack();
    throw error;
  }
  return {
    id,
    isAltered: JSON.stringify(made) !== JSON.stringify(wanted),
    async takeBack() {
      await moveBack();
      await setEntries(real, made, 'before');
      await setEntries(
        real,
        stagedBefore.filter(({ path }) => touched.has(path)),
        'after',
      );
    },
  };
}

/** An editor takes the lock for a moment whenever it sees files change. */
async function untilUnlocked(index: string): Promise<void> {
  for (let waited = 0; existsSync(`${index}.lock`); waited += LOCK_POLL_MS) {
    if (waited >= LOCK_WAIT_MS)
      throw new CommitRefused(
        'git',
        `${index}.lock exists. Wait for the git command that holds it, or remove it if none is running.`,
      );
    await setTimeout(LOCK_POLL_MS);
  }
}

/** Makes `next` the person's index, under git's own lock, unless theirs has changed. Editing a large one takes longer. */
function replaceIndex(index: string, stamp: string, next: string): boolean {
  const lock = `${index}.lock`;
  try {
    cpSync(next, lock, { mode: constants.COPYFILE_EXCL, force: false, errorOnExist: true, preserveTimestamps: true });
  } catch {
    return false;
  }
  const isUnchanged = stampOf(index) === stamp;
  if (isUnchanged) renameSync(lock, index);
  else rmSync(lock);
  return isUnchanged;
}

async function stage(run: Git, top: string, files: Files, submodules: string[]): Promise<void> {
  // A file too large for a snapshot can only come from the disk.
  const isOnDisk = ([path, version]: [string, FileVersion | undefined]): boolean =>
    version !== undefined && (!version.content || isSameVersion(version, readVersion(join(top, path))));
  const update = async (flags: string[], records: string[]): Promise<void> => {
    if (records.length > 0) await run(['update-index', '-z', ...flags], { input: joinRecords(records) });
  };
  const [deleted, onDisk, stored]: [string[], string[], string[]] = [[], [...submodules], []];
  for (const [path, version] of files) {
    if (!version) deleted.push(path);
    else if (isOnDisk([path, version])) onDisk.push(path);
    else {
      const filters = version.mode === 'link' ? '--no-filters' : `--path=${path}`;
      const blob = await run(['hash-object', '-w', filters, '--stdin'], { input: version.content });
      stored.push(indexRecord(path, { mode: version.mode, blob: blob.toString().trim() }));
    }
  }
  await update(['--force-remove', '--stdin'], deleted);
  await update(['--add', '--replace', '--stdin'], onDisk);
  await update(['--index-info'], stored);
}

async function submodulesAmong(run: Git, folders: string[]): Promise<string[]> {
  return folders.length > 0 ? splitRecords(await run(['--literal-pathspecs', 'ls-files', '-z', '--', ...folders])) : [];
}

/** What the person had staged in files that were just committed, with the commit's changes merged in where they fit. */
async function rebaseStaged(top: string, paths: string[], parent: string | undefined, id: string): Promise<Files> {
  const kept = new Map<string, FileVersion | undefined>();
  if (paths.length === 0) return kept;
  const indexTree = (await gitIn(top)(['write-tree'])).toString().trim();
  const [staged, before, after] = await Promise.all(
    [indexTree, parent, id].map((tree) => readCommitted(top, tree, paths)),
  );
  for (const path of paths.filter((each) => staged?.has(each))) {
    const merged = await applyChange(staged?.get(path), before?.get(path), after?.get(path));
    // In a conflict, the staged version is an earlier draft of the same lines, which the commit replaces.
    if (merged !== CONFLICT) kept.set(path, merged);
  }
  return kept;
}

/** `before` and `after` are each a mode and an object id. */
interface RawChange {
  path: string;
  before: string;
  after: string;
}

async function rawChanges(run: Git, command: string, ...args: string[]): Promise<RawChange[]> {
  const records = await listPaths(
    run,
    command,
    '--raw',
    '--no-abbrev',
    '--no-renames',
    '--ignore-submodules=none',
    ...args,
  );
  return records.flatMap((record, at) => {
    const [oldMode, newMode, oldId, newId] = record.slice(1).split(' ');
    return at % 2 ? [] : { path: records[at + 1] ?? '', before: `${oldMode} ${oldId}`, after: `${newMode} ${newId}` };
  });
}

async function setEntries(run: Git, changes: RawChange[], side: 'before' | 'after'): Promise<void> {
  const input = joinRecords(changes.map((change) => `${change[side]}\t${change.path}`));
  if (changes.length > 0) await run(['update-index', '-z', '--index-info'], { input });
}
