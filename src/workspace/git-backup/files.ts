import { copyFileSync, linkSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { codeOf } from '../../engine/errors.ts';
import { makeDir, PRIVATE_DIR } from '../../store/files.ts';
import { ifReadable, stampOf, statOf } from '../disk.ts';

type Skip = (path: string) => boolean;

const FILES_BETWEEN_PAUSES = 250;
/** A folder that changed this recently may change again without its time showing it. */
const CLOCK_TICK_MS = 25;

/** For each mirrored folder, how its source looked when it was last brought up to date. */
const mirrored = new Map<string, { stamp: string; folders: string[] }>();
let filesSeen = 0;

/** Every file below `dir`, as paths from it. A folder that is skipped is not entered. */
export function filesUnder(dir: string, skip: Skip = () => false, from = ''): string[] {
  return (ifReadable(() => readdirSync(join(dir, from), { withFileTypes: true })) ?? []).flatMap((entry) => {
    const path = join(from, entry.name);
    if (skip(path)) return [];
    if (entry.isDirectory()) return filesUnder(dir, skip, path);
    return entry.isFile() || entry.isSymbolicLink() ? path : [];
  });
}

export function foldersIn(dir: string): string[] {
  const entries = ifReadable(() => readdirSync(dir, { withFileTypes: true })) ?? [];
  return entries.flatMap((entry) => (entry.isDirectory() ? join(dir, entry.name) : []));
}

/** Makes `to` a hard link to `from`, which takes no space and outlives it. Does nothing if `from` has gone. */
export function linkFile(from: string, to: string): void {
  const source = statOf(from);
  if (!source || source.ino === statOf(to)?.ino) return;
  replaceWith(to, (draft) => {
    try {
      linkSync(from, draft);
    } catch (error) {
      // Another user's file cannot be linked, and nor can one on another mount.
      if (!['EPERM', 'EXDEV'].includes(codeOf(error) ?? '')) throw error;
      copyFileSync(from, draft);
    }
  });
}

export function copyFile(from: string, to: string): void {
  if (statOf(from)?.isSymbolicLink()) linkFile(from, to);
  else replaceWith(to, (draft) => copyFileSync(from, draft));
}

/** Keeps hard links in `to` to exactly the files in `from`. Only folders that changed since the last call are read. */
export async function mirror(from: string, to: string, skip: Skip, path = ''): Promise<void> {
  const [source, target] = [join(from, path), join(to, path)];
  const stamp = stampOf(source);
  let known = mirrored.get(target);
  if (known?.stamp !== stamp) {
    const isSettled = Date.now() - Number(statOf(source)?.mtimeMs) > CLOCK_TICK_MS;
    const all = ifReadable(() => readdirSync(source, { withFileTypes: true })) ?? [];
    const entries = all.filter(({ name }) => !skip(join(path, name)));
    const names = new Set(entries.map(({ name }) => name));
    mkdirSync(target, { recursive: true });
    for (const name of readdirSync(target))
      if (!names.has(name)) rmSync(join(target, name), { recursive: true, force: true });
    for (const { name } of entries.filter((entry) => entry.isFile() || entry.isSymbolicLink())) {
      linkFile(join(source, name), join(target, name));
      await breathe();
    }
    known = {
      stamp: isSettled ? stamp : '?',
      folders: entries.flatMap((each) => (each.isDirectory() ? each.name : [])),
    };
    mirrored.set(target, known);
  }
  for (const name of known.folders) await mirror(from, to, skip, join(path, name));
}

/** Links a mirror's files back, into folders that only their owner can read. */
export function restoreFolder(from: string, to: string): void {
  makeDir(to, PRIVATE_DIR);
  for (const entry of readdirSync(from, { withFileTypes: true }))
    (entry.isDirectory() ? restoreFolder : linkFile)(join(from, entry.name), join(to, entry.name));
}

/** Call when mirrors may have been deleted. */
export function forgetMirrors(): void {
  mirrored.clear();
}

/** Yields to the event loop now and then, so that a long copy does not block the screen or the hooks. */
export function breathe(): Promise<void> | undefined {
  return ++filesSeen % FILES_BETWEEN_PAUSES === 0 ? setImmediate() : undefined;
}

function replaceWith(path: string, write: (draft: string) => void): void {
  const draft = `${path}.${process.pid}.lock`;
  mkdirSync(dirname(path), { recursive: true });
  ifReadable(() => {
    write(draft);
    renameSync(draft, path);
  });
}
