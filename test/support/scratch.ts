import { execFileSync } from 'node:child_process';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  writeFileSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { onTestFinished } from 'vitest';

export const REPO = resolve(import.meta.dirname, '../..');
export const STEPLAMP = join(REPO, 'bin/steplamp.js');
/** The dev dependency, never the machine's own. */
export const CLAUDE = join(REPO, 'node_modules/.bin/claude');
/** Other people's files. Tests that read them skip where the folder is absent. */
export const SHARED = resolve(REPO, '../shared');
export const hasShared = existsSync(SHARED);

/** A folder that is removed when the test ends. */
export function scratchDir(files = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'steplamp-test-')));
  // A process that is still ending may put a file back, and rm's own retries do not look again.
  onTestFinished(() =>
    until(() =>
      rm(dir, { recursive: true, force: true }).then(
        () => true,
        (error) => error.code !== 'ENOTEMPTY' && Promise.reject(error),
      ),
    ),
  );
  writeFiles(dir, files);
  return dir;
}

export function writeFiles(dir, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }
}

/** A line for each file, link and folder, with its mode and content. Git's folder and steplamp's are left out. */
export function listDisk(dir, from = '') {
  const names = readdirSync(join(dir, from)).filter((name) => from || !['.git', '.steplamp'].includes(name));
  return names.sort().flatMap((name) => {
    const [path, file] = [from + name, join(dir, from, name)];
    const stat = lstatSync(file);
    const mode = (stat.mode & 0o7777).toString(8);
    if (stat.isDirectory()) return [`${path}/ ${mode}`, ...listDisk(dir, `${path}/`)];
    return stat.isSymbolicLink() ? `${path} -> ${readlinkSync(file)}` : `${path} ${mode} ${readFileSync(file)}`;
  });
}

export function git(cwd, ...args) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  return execFileSync('git', args, { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
}

/** A repository with one commit on main. */
export function scratchRepo(files = {}) {
  const dir = scratchDir(files);
  git(dir, 'init', '-qb', 'main');
  git(dir, 'config', 'user.name', 'test');
  git(dir, 'config', 'user.email', 'test@example.com');
  git(dir, 'add', '-A');
  git(dir, 'commit', '-qm', 'Start', '--allow-empty');
  return dir;
}

/** Resolves to the first truthy result of `check`. */
export async function until(
  check,
  describeFailure = () => `${check}`,
  limitMs = Number(process.env.TEST_WAIT_MS ?? 60_000),
) {
  for (const end = Date.now() + limitMs; Date.now() < end; await setTimeout(20)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for: ${describeFailure()}`);
}
