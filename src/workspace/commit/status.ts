import { join, relative } from 'node:path';
import { git, splitRecords } from '../git.ts';
import { topOf } from './read-files.ts';

let started: { dir: string; paths: Promise<string[]> } | undefined;

/** The files under `dir` that differ from its repository's HEAD, or that git would offer to add. */
export function uncommittedPaths(dir: string): Promise<string[]> {
  const paths = started?.dir === dir ? started.paths : readStatus(dir);
  started = undefined;
  return paths;
}

/** Starts on the next call's answer. In a large project it takes git longer than a command takes to load. */
export function startStatus(dir: string): void {
  started = { dir, paths: readStatus(dir) };
  started.paths.catch(() => {});
}

async function readStatus(dir: string): Promise<string[]> {
  const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules', '.'];
  const records = splitRecords(await git(status, { cwd: dir }));
  const top = topOf(dir) ?? dir;
  return [...new Set(records.map((record) => relative(dir, join(top, record.slice(3)))))];
}
