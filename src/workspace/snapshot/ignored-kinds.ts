import { posix } from 'node:path';
import { isOutput } from '../../judge/paths/disposable.ts';
import { isToolCache } from '../../judge/paths/ignored.ts';
import { isSecretFile } from '../../judge/paths/reads.ts';

// What an ignored file is, going by its name. Paths are from `root`, the folder that the snapshot covers.

const REBUILT_FOLDER = new RegExp(
  `^(?:${[
    'dist|_?build|cmake-build-.+|target|obj|coverage|logs?|DerivedData|Pods|bower_components|zig-(?:out|cache)',
    '\\.(?:\\w+[-_])?cache|\\.(?:next|nuxt|output|svelte-kit|astro|angular|docusaurus|expo|vite|gradle|kotlin|build)',
    '\\.(?:dart_tool|stack-work|terraform|hypothesis|direnv|pnpm-store|yarn|idea|vs|git|hg|svn|jj|steplamp)',
  ].join('|')})$`,
);
const REBUILT_FILE =
  /\.(?:log(?:\.\d+)?|pid|[oad]|obj|so|dylib|dll|class|map|gcda|gcno)$|-shm$|^\..*\.sw[a-p]$|^\.#|^\.steplamp-draft$/;
/** Python's environments and Cargo's output say what they are, whatever their folder is called. */
export const REBUILT_TAGS = ['pyvenv.cfg', 'CACHEDIR.TAG'];

const TEST_DATABASE = /(?:^|[/._-])test(?:s|ing)?(?:[._-][^/]*)?\.(?:db|sqlite3?)(?:-wal|-journal)?$/i;
const KEPT_BY_EDITORS = /(?:^|\/)\.(?:claude|vscode|cursor|zed|history)\//;
const SOURCE_OR_SETTINGS =
  /\.(?:[cm]?[jt]sx?|vue|svelte|py|rb|go|rs|java|kt|swift|cs|php|exs?|c|h|cc|cpp|sh|toml|ini|properties)$|(?:^|\/)(?:\.env[^/]*|[^/]*(?:\.local|settings|config)\b[^/]*\.(?:json|ya?ml))$/i;

/** Dependencies, caches, logs and certain build output. Snapshots leave them out. */
export function isRebuilt(path: string, isFolder: boolean): boolean {
  return isToolCache(path) || (isFolder ? REBUILT_FOLDER : REBUILT_FILE).test(posix.basename(path));
}

/** Probably written by a tool. It is copied where that is cheap, and a change to it is not worth a question. */
export function isGenerated(root: string, path: string): boolean {
  if (TEST_DATABASE.test(path) || KEPT_BY_EDITORS.test(path)) return true;
  // A rule such as `lib/` is meant for output, and also catches `src/lib/` by accident.
  return isOutput(root, path, false) && !/(?:^|\/)src\/(?!.*(?:gen|\.d\.ts$))/.test(path) && !holdsSecrets(root, path);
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
