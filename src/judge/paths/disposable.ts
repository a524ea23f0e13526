import { posix } from 'node:path';
import type { Effects } from '../effects.ts';
import { entryAt, readText } from './disk.ts';
import { globBase, isGlob } from './glob.ts';
import { isIgnored, isToolCache } from './ignored.ts';
import { isMadeFile } from './made-files.ts';
import { placesOf } from './places.ts';
import type { WriteKind } from './write-kind.ts';

// Git also ignores databases, data sets and local settings. Those are a person's work, and are held to the scope.

const USUAL_OUTPUT = /(?:^|\/)(?:build|dist|out|target|coverage|tmp|\.cache|\.next|\.nuxt|\.gradle)(?:\/\*)?$/;
const OUTPUT_FOLDER = new RegExp(
  `^\\.output$|^[._]?(?:${[
    '(?:cmake-)?build(?:-.+)?|dist(?:-.+)?|out|target|obj|bin|lib|es|esm|cjs|gen|generated(?:__)?|_generated__|classes',
    'debug|release|pkg|tmp|temp|(?:\\w+[-_])?cache|logs?|coverage|test-?results|playwright-report|storybook-static',
    'site|public|assets|packs|bundle|vendor|deps|pods|deriveddata|next|nuxt|gradle|kotlin|svelte-kit|astro|angular',
    'docusaurus|expo|vite|dart_tool|stack-work|terraform|hypothesis|cxx|zig-out',
  ].join('|')})$`,
  'i',
);
const OUTPUT_FILE = new RegExp(
  [
    /\.(?:log|tmp|pid|out|prof|lcov|orig|rej|[oad]|so|dylib|dll|exe|test|class|[jw]ar|wasm|map|d\.ts|min\.\w+|whl|lock)$/,
    /-\d+\.\d+\.\d+[\w.-]*\.tgz$/,
    /^(?:coverage|lcov|junit|package-lock)\.\w+$|[._](?:gen|generated|g|pb)\.\w+$|^test\.(?:db|sqlite3?)$/,
  ]
    .map(({ source }) => source)
    .join('|'),
);

/** True for output and caches, here or in a sibling repository. Changing them loses nothing, so no scope applies. */
export function isDisposable({ context, newIgnoredFiles }: Effects, fromRoot: string, kind: WriteKind): boolean {
  const [, sibling = '', path = ''] = /^((?:\.\.\/)+[^/]+\/?)?(.*)/s.exec(fromRoot) ?? [];
  const root = posix.resolve(placesOf(context).root, sibling);
  if (path === '.' || path === '') return false;
  const edits = kind === 'file' || kind === 'content';
  // An edit inside a dependency could change test results, and the disk check would not see it.
  if (edits && /(?:^|\/)(?:node_modules|site-packages)\/[^.]/.test(path)) return false;
  if (isOutput(root, path, !edits)) return true;
  const base = isGlob(path) && path.includes('/') ? globBase(path) : undefined;
  const entry = entryAt(posix.join(root, base && isIgnored(root, base, true) ? base : path));
  if (!isIgnored(root, path, !edits))
    return (kind === 'remove-tree' || kind === 'folder') && USUAL_OUTPUT.test(path) && !entry;
  // New ignored files from a shell command count as its output. Those from Write or Edit must be in the scope.
  if (kind === 'file') return false;
  const isProgram =
    entry?.isFile() &&
    (entry.mode & 0o100) !== 0 &&
    posix.extname(path) === '' &&
    !readText(posix.join(root, path))?.startsWith('#!');
  if (!entry && !kind.startsWith('remove')) newIgnoredFiles.add(fromRoot);
  return !entry || isProgram || isMadeFile(context, fromRoot);
}

/** A cache, or what git ignores under the name of build output. */
export function isOutput(root: string, path: string, mayBeFolder: boolean): boolean {
  if (isToolCache(path)) return true;
  if (!isIgnored(root, path, mayBeFolder)) return false;
  const segments = path.split('/');
  // Only the outermost ignored folder counts: `data/public` is data, though `public` alone would be output.
  const outermost = segments.find((_, at) => isIgnored(root, [...segments.slice(0, at + 1), '_'].join('/'), false));
  return OUTPUT_FOLDER.test(outermost ?? '') || OUTPUT_FILE.test(segments.at(-1) ?? '');
}
