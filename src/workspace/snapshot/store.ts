import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { readText, replaceFile } from '../../store/files.ts';
import { statOf } from '../disk.ts';
import { type Git, git } from '../git.ts';

/** A git repository of our own. It has no refs and nothing in it is ever locked, so any process may die at any time. */
export interface Store {
  dir: string;
  git: Git;
  /** Creates the store, or creates it again if it was deleted. */
  prepare(): void;
  /** An unused path, for one process to work at. */
  scratchPath(): string;
  /** Those of the blobs that were too large to keep. */
  missingBlobs(ids: readonly string[]): Promise<Set<string>>;
  /** Blobs by id or by `tree:path`. One that was too large to keep is left out. */
  readBlobs(ids: readonly string[]): Promise<Map<string, Buffer>>;
}

/** Told before files are copied, with what they are and how many. */
export type Progress = (kind: 'file' | 'ignored file', count: number) => void;

export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

const ABANDONED_AFTER_MS = 3_600_000;

/** Git looks at a large index with 20 threads. On two cores they gain little, and keep ours waiting for up to 70 ms. */
const THREADS = availableParallelism() > 2 ? [] : ['-c', 'core.preloadIndex=false'];

const FILES = {
  '.gitignore': '*\n',
  // Outranks the project's .gitattributes: we keep the bytes on disk, and no filter or diff driver runs.
  'info/attributes': '* -text -filter -ident !working-tree-encoding !eol !diff\n',
  config: `[core]
repositoryFormatVersion = 0
quotePath = false
protectNTFS = false
precomposeUnicode = true
compression = 1
excludesFile = /dev/null
hooksPath = /dev/null
[index]
version = 4
`,
  // Last, since it marks the store as whole.
  HEAD: 'ref: refs/heads/none\n',
};

export function openStore(dir: string): Store {
  const env = {
    GIT_DIR: dir,
    GIT_COMMON_DIR: dir,
    // The person's own settings, which git before 2.32 finds only by way of these two folders.
    HOME: dir,
    XDG_CONFIG_HOME: dir,
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_COUNT: '0',
    GIT_CONFIG_PARAMETERS: '',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
  };
  const run: Git = (args, options) =>
    git([...THREADS, ...args], { cwd: dir, ...options, env: { ...env, ...options?.env } });
  const scratch = join(dir, 'scratch');
  let isPrepared = false;

  return {
    dir,
    git: run,
    prepare() {
      // One that came in a clone lacks its empty folders, and its settings could name a program to run.
      if (!isPrepared || !existsSync(join(dir, 'HEAD'))) {
        for (const name of ['objects/pack', 'refs', 'info', 'scratch', 'folders', 'links', 'users']) {
          mkdirSync(join(dir, name), { recursive: true, mode: 0o700 });
        }
        for (const [name, text] of Object.entries(FILES))
          if (readText(join(dir, name)) !== text) replaceFile(join(dir, name), text);
      }
      if (!isPrepared) sweep(scratch);
      isPrepared = true;
    },
    scratchPath: () => join(scratch, randomUUID()),
    async missingBlobs(ids) {
      if (ids.length === 0) return new Set();
      const answers = await run(['cat-file', '--batch-check', '--buffer'], { input: `${ids.join('\n')}\n` });
      return new Set(answers.toString().match(/^\w+(?= missing$)/gm));
    },
    async readBlobs(ids) {
      if (ids.length === 0) return new Map();
      const names = [...new Set(ids)];
      return parseBatch(names, await run(['cat-file', '--batch', '--buffer'], { input: `${names.join('\n')}\n` }));
    },
  };
}

/** Removes what killed processes left behind. */
function sweep(scratch: string): void {
  for (const name of readdirSync(scratch)) {
    const changedAt = Number(statOf(join(scratch, name))?.ctimeMs ?? 0);
    if (Date.now() - changedAt > ABANDONED_AFTER_MS) rmSync(join(scratch, name), { recursive: true, force: true });
  }
}

function parseBatch(names: string[], output: Buffer): Map<string, Buffer> {
  const blobs = new Map<string, Buffer>();
  let at = 0;
  for (const name of names) {
    const start = output.indexOf('\n', at) + 1;
    const [, type, size] = /^\w+ (\w+) (\d+)\n$/.exec(output.toString('latin1', at, start)) ?? [];
    if (type === 'blob') blobs.set(name, output.subarray(start, start + Number(size)));
    at = type ? start + Number(size) + 1 : start;
  }
  return blobs;
}
