import { posix } from 'node:path';
import { isOutput } from '../../judge/paths/disposable.ts';
import { isIgnored, isToolCache } from '../../judge/paths/ignored.ts';
import { isSecretFile } from '../../judge/paths/reads.ts';
import { foldersAbove } from '../disk.ts';
import { isMadeByTool } from './build-output.ts';

// What an ignored file is. Paths are from `root`, the folder that the snapshot covers.

/** `output` is known to be a tool's. `unsure` has the name of a tool's output, but may be a person's own work. */
export type IgnoredKind = 'data' | 'unsure' | 'output';

/** Names that only a tool gives. */
const REBUILT_FOLDER = new RegExp(
  `^(?:${[
    'cmake-build-.+|DerivedData|Pods|bower_components|zig-(?:out|cache)',
    '\\.(?:\\w+[-_])?cache|\\.(?:next|nuxt|svelte-kit|astro|angular|docusaurus|expo|vite|gradle|kotlin|build)',
    '\\.(?:dart_tool|stack-work|terraform|hypothesis|direnv|pnpm-store|yarn|vs|git|hg|svn|jj|steplamp)',
  ].join('|')})$`,
);
/** Names that a person may give too. Where a tool made the folder, nobody keeps source in it, as they do in `lib`. */
const BUILD_FOLDER = /^(?:dist|_?build|target|obj|bin|coverage|\.output)$/;
const COMPILED_FILE = /\.(?:[oad]|so|dylib|dll|class|gcda|gcno)$/;
const TRANSIENT_FILE = /\.pid$|-shm$|^\..*\.sw[a-p]$|^\.#|^\.steplamp-draft$/;
const LOG = /\.log(?:\.\d+)?$|(?:^|\/)logs?(?:\/|$)/;
const IDE_SETTINGS = /(?:^|\/)\.idea(?:\/|$)/;
const IDE_STATE =
  /\.idea\/(?:(?:libraries|caches|dataSources|httpRequests)\/|(?:workspace|tasks|usage\.statistics)\.xml$)|(?:___|~|\.tmp)$/;
const PART_OF_VENV = /^(?:bin|lib|lib64|include|share|etc|man|Scripts|pyvenv\.cfg|CACHEDIR\.TAG|\.gitignore|\.lock)$/i;

const TEST_DATABASE = /(?:^|[/._-])test(?:s|ing)?(?:[._-][^/]*)?\.(?:db|sqlite3?)(?:-wal|-journal)?$/i;
const KEPT_BY_EDITORS = /(?:^|\/)\.(?:claude|vscode|cursor|zed|history)\//;
const SOURCE_OR_SETTINGS =
  /\.(?:[cm]?[jt]sx?|vue|svelte|py|rb|go|rs|java|kt|swift|cs|php|exs?|c|h|cc|cpp|sh|toml|ini|properties)$|(?:^|\/)(?:\.env[^/]*|[^/]*(?:\.local|settings|config)\b[^/]*\.(?:json|ya?ml))$/i;

/** Dependencies, caches and certain build output. Snapshots leave them out. */
export function isRebuilt(root: string, path: string, isFolder: boolean): boolean {
  const name = posix.basename(path);
  if (isTransient(path) || (isFolder ? REBUILT_FOLDER : COMPILED_FILE).test(name)) return true;
  return isFolder && BUILD_FOLDER.test(name) && isMadeByTool(posix.join(root, path));
}

/** For a file or a folder that git lists as ignored. */
export function kindOf(root: string, path: string, isFolder: boolean): IgnoredKind {
  if (!isGenerated(root, isFolder ? `${path}/_` : path)) return 'data';
  return isFolder && isMadeByTool(posix.join(root, path)) ? 'output' : 'unsure';
}

/** Caches, and files that mean something only to a running program. They are left out even of a data folder. */
export function isTransient(path: string): boolean {
  return isToolCache(path) || TRANSIENT_FILE.test(posix.basename(path));
}

export function isLog(path: string): boolean {
  return LOG.test(path);
}

/** Tools write these, but may not be able to write them again: logs, an IDE's folder, and what may be a model or a map. */
export function mayBeIrreplaceable(path: string): boolean {
  return isLog(path) || IDE_SETTINGS.test(path) || /\.(?:obj|map)$/.test(path);
}

/** A person's settings, as opposed to the state that the IDE itself creates and deletes beside them. */
export function isIdeSetting(path: string): boolean {
  return IDE_SETTINGS.test(path) && !IDE_STATE.test(path);
}

/** Editors and Claude Code write these at any time, whatever a run is doing. */
export function isEditorState(path: string, isNew: boolean): boolean {
  if (IDE_SETTINGS.test(path)) return isNew || !isIdeSetting(path);
  return (
    KEPT_BY_EDITORS.test(path) && (isNew || /\.history\/|\.claude\/(?:settings\.local\.json$|.*\.lock$)/.test(path))
  );
}

/** Python's environments and caches say what they are, whatever their folder is called. People keep scripts in the first. */
export function ownNamesAmong(names: string[]): string[] {
  if (names.includes('pyvenv.cfg')) return names.filter((name) => !PART_OF_VENV.test(name));
  return names.includes('CACHEDIR.TAG') ? [] : names;
}

/** Whether the outermost ignored folder above a file has a name that no tool's output has. */
export function isInDataFolder(root: string, path: string): boolean {
  const top = foldersAbove(path).find((folder) => isIgnored(root, `${folder}/_`, false));
  return top !== undefined && !IDE_SETTINGS.test(top) && !isOutput(root, `${top}/_`, false);
}

/** Probably written by a tool. So a change to it is not worth a question. */
export function isGenerated(root: string, path: string): boolean {
  if (TEST_DATABASE.test(path) || KEPT_BY_EDITORS.test(path)) return true;
  // A file in a data folder is data whatever its extension, unless it is a lock, a draft or in a folder of logs.
  if (isInDataFolder(root, path)) return isToolCache(path) || /\.(?:lock|tmp)$|\/logs?\/.*\.log(?:\.\d+)?$/.test(path);
  if (mayBeIrreplaceable(path) && !holdsSecrets(root, path)) return true;
  // A rule such as `lib/` is meant for output, and also catches `src/lib/` by accident.
  return (
    isOutput(root, path, false) &&
    !/(?:^|\/)src\/(?!.*(?:gen|\.d\.ts$|\b(?:dist|target|obj|coverage)\/))/.test(path) &&
    !holdsSecrets(root, path)
  );
}

/** What a check may load, so that a change to it makes a proof stale. */
export function isSourceOrSettings(path: string): boolean {
  return SOURCE_OR_SETTINGS.test(path);
}

export function holdsSecrets(root: string, path: string): boolean {
  const name = posix.basename(path);
  const places = { root, home: '/dev/null', protectedDirs: [] };
  return /^\.env\b/.test(name) || isSecretFile(posix.join(root, name), places);
}
