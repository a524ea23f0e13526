import { existsSync, mkdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { codeOf, Refusal } from '../engine/errors.ts';
import type { TreeId } from '../engine/evidence.ts';
import type { Argv } from '../engine/manifest.ts';
import { claim, waitForClaim } from '../store/claim.ts';
import { ifPresent, namesIn, readText, replaceFile } from '../store/files.ts';
import { digest, foldersAbove, realPathOf, statOf } from '../workspace/disk.ts';
import type { FileVersion } from '../workspace/file-version.ts';
import { DEPENDENCIES } from '../workspace/ignored-changes.ts';
import { parseTreeId } from '../workspace/snapshot/tree-id.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { syncMirror } from './mirror.ts';
import { runTests, type TestOptions, type TestRun } from './run-tests.ts';
import { scratchFolder } from './scratch.ts';

/** Files to replace, by their path from the root. Undefined removes one. */
export type Overlay = ReadonlyMap<string, FileVersion | undefined>;

export type CopyOptions = Omit<TestOptions, 'cwd'>;

/** Runs a command in a fresh copy of the project with some files replaced. The test files in `skip` need not run. */
export type RunInCopy = (
  argv: Argv,
  overlay: Overlay,
  more?: Partial<CopyOptions> & { skip?: string[] },
) => Promise<TestRun>;

/** What is copied: a folder as it is, or a workspace as it was in a snapshot. */
export type Original = { root: string } | { workspace: Workspace; tree: TreeId };

const KEPT_FOR_MS = 24 * 60 * 60 * 1000;

export function openCopy(original: Original, usual: CopyOptions): RunInCopy {
  const given = 'root' in original ? original.root : original.workspace.root;
  const root = realPathOf(given) ?? given;
  let hasSynced = false;

  return async (argv, overlay, { skip = [], ...more } = {}) => {
    const options = { ...usual, ...more };
    const home = join(scratchFolder('copies'), digest(root).slice(0, 10));
    const release = await waitForClaim(home, options.signal);
    try {
      if (!hasSynced) await removeAbandonedCopies();
      const base = join(home, 'files');
      const copy = base + root;
      const redirect = redirector([...new Set([root, given])], copy);
      const restoring = await restoringSnapshot(original, () => sync(home, root, redirect, options.signal));
      hasSynced = true;
      applyOverlay(base, root, new Map([...restoring, ...overlay]), redirect);

      const inCopy = (text: string): string => redirect(Buffer.from(text)).toString();
      const env = {
        ...Object.fromEntries(Object.entries(options.env).map(([name, value]) => [name, value && inCopy(value)])),
        ...copyEnvironment(copy, base, base),
      };
      const plan = { original: root, copy, skip: skip.map((file) => join(copy, file)) };
      // Where there is a fence, not even a path that a test works out for itself can change the original.
      const fence = options.fence && { ...options.fence, state: [...(options.fence.state ?? []), root] };
      const ran = await runTests(argv.map(inCopy), { ...options, cwd: copy, env, fence }, plan);
      // Later runs take the copy's dependencies on trust.
      if ([...overlay.keys()].some((path) => DEPENDENCIES.test(path))) {
        hasSynced = false;
        await sync(home, root, redirect, options.signal);
        hasSynced = true;
      }
      return ran;
    } catch (error) {
      if (codeOf(error) === 'ENOSPC') await rm(home, { recursive: true, force: true });
      throw error;
    } finally {
      release();
    }
  };

  async function sync(
    home: string,
    of: string,
    redirect: (content: Buffer) => Buffer,
    signal?: AbortSignal,
  ): Promise<void> {
    mkdirSync(home, { recursive: true });
    replaceFile(join(home, 'original'), of);
    const stampsPath = join(home, 'stamps.json');
    const stamps = new Map<string, string>(JSON.parse(readText(stampsPath) ?? '[]'));
    const siblings = 'tree' in original ? [...parseTreeId(original.tree).folders.keys()] : [];
    const hoisted = foldersAbove(of).map((folder) => `${folder}/node_modules`);
    const folders = [...new Set([of, ...siblings.map((name) => resolve(of, name)), ...hoisted])].filter(existsSync);
    try {
      await syncMirror({ base: join(home, 'files'), folders, stamps, redirect, trustsDependencies: hasSynced, signal });
    } finally {
      replaceFile(stampsPath, JSON.stringify([...stamps]));
    }
  }
}

/** Keeps the tools that run in `copy` from mixing its files with others. git looks no higher than `ceiling`. */
export function copyEnvironment(copy: string, ceiling: string, scratch: string): Record<string, string> {
  return {
    // Python would take a stale .pyc for a file that changes twice in a second.
    PYTHONDONTWRITEBYTECODE: '1',
    // A build folder that the person shares between projects must not get this version's binaries.
    CARGO_TARGET_DIR: existsSync(join(copy, 'Cargo.toml')) ? join(copy, 'target') : join(scratch, '.cargo-target'),
    GIT_CEILING_DIRECTORIES: ceiling,
  };
}

export function removeAbandonedCopies(): Promise<void> {
  return removeCopies(({ usedAt, of }) => !existsSync(of) || Date.now() - usedAt > KEPT_FOR_MS);
}

/** Removes the copies that `isUnwanted` picks, unless one is in use. */
export async function removeCopies(isUnwanted: (copy: { of: string; usedAt: number }) => boolean): Promise<void> {
  const parent = scratchFolder('copies');
  for (const home of namesIn(parent).flatMap((name) => (name.includes('.') ? [] : join(parent, name)))) {
    const note = join(home, 'original');
    if (!isUnwanted({ of: readText(note) ?? '', usedAt: ifPresent(() => statSync(note).mtimeMs) ?? 0 })) continue;
    const turn = claim(home);
    if (!turn.held) continue;
    // A folder that a test made read-only must not stop the work that came to tidy up.
    await rm(home, { recursive: true, force: true }).catch(() => {});
    turn.release({ forGood: true });
  }
}

/** The disk may differ from the snapshot, and may change while it is copied. This gives the files that put that right. */
async function restoringSnapshot(original: Original, copyDisk: () => Promise<void>): Promise<Overlay> {
  if ('root' in original) return copyDisk().then(() => new Map());
  const { workspace, tree } = original;
  const before = await workspace.snapshot();
  await copyDisk();
  const changes = [
    ...(await workspace.changes(tree, before)),
    ...(await workspace.changes(tree, await workspace.snapshot())),
  ];
  const paths = [...new Set(changes.map(({ path }) => path))];
  const files = paths.length > 0 ? await workspace.readFiles(tree, paths) : new Map<string, FileVersion>();
  return new Map(paths.map((path) => [path, files.get(path)]));
}

export function applyOverlay(
  base: string,
  root: string,
  overlay: Overlay,
  redirect: (content: Buffer) => Buffer,
): void {
  // Removals come first, since a file may take the place of a folder.
  for (const [path, version] of [...overlay].sort(([, first], [, second]) => Number(!!first) - Number(!!second))) {
    const target = base + resolve(root, path);
    for (const folder of foldersAbove(relative(base, target)).map((each) => join(base, each)))
      if (statOf(folder)?.isDirectory() === false) rmSync(folder);
    rmSync(target, { recursive: true, force: true });
    if (!version) continue;
    if (!version.content) throw new Refusal(`${path} is too large to have been kept`);
    mkdirSync(dirname(target), { recursive: true });
    if (version.mode === 'link') symlinkSync(redirect(version.content), target);
    else writeFileSync(target, redirect(version.content), { mode: version.mode === 'executable' ? 0o755 : 0o644 });
  }
}

/** Scripts, editable installs and build files hold the project's absolute path, which would lead back to the original. */
function redirector(roots: string[], copy: string): (content: Buffer) => Buffer {
  const asBytes = (text: string): string => Buffer.from(text).toString('latin1');
  const names = roots.map((root) => asBytes(root).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|');
  const mention = new RegExp(`(?<=^|[^\\w./@~)}-]|file://|\\s-[A-Z])(?:${names})(?![\\w.-])`, 'g');
  return (content) =>
    roots.some((root) => content.includes(root)) && !content.includes(0)
      ? Buffer.from(
          content.toString('latin1').replace(mention, () => asBytes(copy)),
          'latin1',
        )
      : content;
}
