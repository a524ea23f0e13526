import { utimesSync, writeFileSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import { execa } from 'execa';
import { isWithin } from '../engine/paths.ts';
import { foldersAbove, statOf, withTempDir } from './disk.ts';
import { askGit, splitRecords, tryGit } from './git.ts';

export interface IgnoredChange {
  path: string;
  /** When it was last written. */
  at: number;
}

export const DEPENDENCIES = /(?:^|\/)(?:node_modules|site-packages)\//;
const PACKAGE_FILE = /(?:^|\/)node_modules\/(?:@[^/]+\/)?[^/]+\/package\.json$/;
const BUILD_OUTPUT = /^(?:dist|build|target|out|obj|bin|coverage|htmlcov|tmp|temp|logs?)$/;
/** The output that a package is imported from. */
const LOADED_OUTPUT = /(?:^|\/)(?:dist|build|out|bin)$/;
const PROJECT_FILES = ['package.json', 'Cargo.toml', 'pom.xml', 'build.gradle', 'build.gradle.kts', 'pyproject.toml'];

/** Tools make these again whenever they are missing. */
const CACHES = [
  ...['__pycache__', '.*cache', '.gradle', '.vite*', '.turbo', '.next', '.nuxt', '.svelte-kit', '.nyc_output', '.tmp'],
  ...['.hypothesis', '.tox', '.coverage', '.idea', '.vscode', '.claude', '.git', '.bin', '.DS_Store', '*.egg-info'],
  ...['*.log', '*.pyc', '*.tsbuildinfo', '*.swp', '*~'],
];

/** An installer writes one of these last. */
const INSTALL_RECORDS = ['.package-lock.json', '.modules.yaml', '.yarn-integrity', '.yarn-state.yml'];

/** How long a package's files take to arrive, where the installer leaves no record. */
const INSTALL_SLACK_MS = 2000;

/** Keeps each `find` under the limit on a command's length. */
const PATHS_PER_SEARCH = 500;

/**
 * The git-ignored files written after `since`, without caches. `built` are in a build folder. `patched` are files of installed
 * dependencies that neither an installer nor a patch in the project wrote. `installed` are the folders of new Node
 * packages. The files in `written` were made on purpose, so they are `others` even in a build folder.
 */
export async function ignoredChangesSince(
  root: string,
  since: number,
  { skip, written }: { skip: string[]; written: string[] },
): Promise<Record<'patched' | 'installed' | 'built' | 'others', IgnoredChange[]>> {
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  const listed = await tryGit([...args, '--exclude=node_modules/'], { cwd: root });
  const skipped = skip.map((folder) => relative(root, folder));
  const ignored = (listed ? splitRecords(listed) : [])
    .map((entry) => entry.replace(/\/$/, ''))
    .filter((entry) => !skipped.some((folder) => isWithin(entry, folder)) && !statOf(join(root, entry, '.git')));
  const outputs = ignored.filter((entry) => isBuildOutput(root, entry));
  const searched = ignored.filter((entry) => !outputs.some((folder) => isWithin(entry, folder)));
  const named = written.filter((path) => outputs.some((folder) => isWithin(path, folder)));
  const dated = (paths: string[]): IgnoredChange[] =>
    [...new Set(paths)].map((path) => ({ path, at: writtenAt(join(root, path)) })).filter(({ at }) => at >= since);
  const changes = dated([...(await newerFiles(root, searched, since)), ...named]);
  const loadable = outputs.filter((folder) => LOADED_OUTPUT.test(folder));
  const built = loadable.length > 0 ? await newerFiles(root, loadable, since) : [];
  const pythonInstalledAt = Math.max(
    0,
    ...changes.flatMap(({ path, at }) => (path.endsWith('-info/RECORD') ? at : [])),
  );
  const isPatch = ({ path, at }: IgnoredChange): boolean =>
    path.includes('node_modules/') ? !isNodeInstall(root, path, at, since) : at > pythonInstalledAt;
  const patched = changes.filter((change) => DEPENDENCIES.test(change.path) && isPatch(change));
  const saved = patched.length > 0 ? await pathsInPatches(root) : [];
  return {
    patched: patched.filter(({ path }) => !saved.some((each) => path.endsWith(each))),
    installed: changes.flatMap(({ path, at }) => (PACKAGE_FILE.test(path) ? { path: posix.dirname(path), at } : [])),
    built: dated(built.filter((path) => !named.includes(path))),
    others: changes.filter(({ path }) => !DEPENDENCIES.test(path) && !isInVirtualEnvironment(root, path)),
  };
}

/** Whether a package.json or a lock file that git would commit names the package. */
export async function isDeclared(root: string, name: string): Promise<boolean> {
  const lists = ['*package.json', '*-lock.json', '*-lock.yaml', '*.lock', '*shrinkwrap.json'];
  return (await tryGit(['grep', '--untracked', '-qwF', '-e', name, '--', ...lists], { cwd: root })) !== undefined;
}

/** patch-package keeps each edit to a dependency in the project, and applies it again after every install. */
async function pathsInPatches(root: string): Promise<string[]> {
  const search = ['grep', '--untracked', '-hE', '-e', '^[+]{3} b/node_modules/', '--', '*.patch'];
  return (await askGit(search, { cwd: root }))?.match(/node_modules\/.*\S/g) ?? [];
}

/** `dist` beside a package's own file is its output. `src/build` is source that a broad rule happens to match. */
export function isBuildOutput(root: string, entry: string): boolean {
  const { dir, base } = posix.parse(entry);
  return BUILD_OUTPUT.test(base) && (dir === '' || PROJECT_FILES.some((name) => statOf(join(root, dir, name))));
}

function newerFiles(root: string, entries: string[], since: number): Promise<string[]> {
  const isCache = CACHES.flatMap((name, index) => (index === 0 ? ['-name', name] : ['-o', '-name', name]));
  return withTempDir(async (dir) => {
    const mark = join(dir, 'since');
    writeFileSync(mark, '');
    utimesSync(mark, since / 1000, since / 1000);
    const tests = ['(', ...isCache, ')', '-prune', '-o', '-type', 'f', '-newer', mark, '-print0'];
    const found: string[] = [];
    for (let from = 0; from < entries.length; from += PATHS_PER_SEARCH) {
      const starts = entries.slice(from, from + PATHS_PER_SEARCH).map((entry) => `./${entry}`);
      const { stdout } = await execa('find', [...starts, ...tests], { cwd: root, reject: false });
      for (const path of stdout.split('\0').slice(0, -1)) found.push(path.slice('./'.length));
    }
    return found;
  });
}

/** True if the file's package was installed during the run, and the file is no newer than the end of that install. */
function isNodeInstall(root: string, path: string, at: number, since: number): boolean {
  const [, folder = '', name = ''] = /^(.*node_modules)\/((?:@[^/]+\/)?[^/]+)/.exec(path) ?? [];
  // Installers keep their own files there, and so do generators such as Prisma.
  if (name.startsWith('.')) return true;
  const packageAt = writtenAt(join(root, folder, name, 'package.json'));
  const outermost = path.slice(0, path.indexOf('node_modules/') + 'node_modules'.length);
  const records = [outermost, 'node_modules'].flatMap((each) => INSTALL_RECORDS.map((file) => join(root, each, file)));
  const installedAt = Math.max(...records.map(writtenAt));
  return packageAt >= since && at <= (installedAt > 0 ? installedAt : packageAt + INSTALL_SLACK_MS);
}

function isInVirtualEnvironment(root: string, path: string): boolean {
  return foldersAbove(path).some((folder) => statOf(join(root, folder, 'pyvenv.cfg')));
}

function writtenAt(path: string): number {
  return Number(statOf(path)?.mtimeMs ?? 0);
}
