import { posix } from 'node:path';
import type { JudgeContext } from '../ruling.ts';
import type { WriteKind } from './change.ts';
import { entryAt } from './disk.ts';
import { globBase, isGlob } from './glob.ts';
import { isIgnored, isLitter } from './ignored.ts';
import { placesOf } from './places.ts';

// Git also ignores databases, data sets and local settings. No snapshot holds those, so nothing could bring them back.

const USUAL_OUTPUT = /(?:^|\/)(?:build|dist|out|target|coverage|tmp|\.cache|\.next|\.nuxt|\.gradle)(?:\/\*)?$/;
const OUTPUT_FOLDER = new RegExp(
  `(?:^|[\\W_])(?:${[
    'builds?|dist|out|output|target|obj|bin|lib|es|esm|cjs|gen|generated|compiled|classes|debug|release|pkg|artifacts',
    'tmp|temp|scratch|caches?|logs?|coverage|reports?|test-?results|site|public|static|storybook|bundle',
    'vendor|deps|pods|deriveddata|next|nuxt|gradle|svelte|astro|angular|docusaurus|expo|vite|dart|stack-work|terraform',
  ].join('|')})(?:$|[\\W_])`,
  'i',
);
const OUTPUT_FILE =
  /\.(?:log|tmp|pid|out|prof|lcov|orig|rej|[oad]|so|dylib|dll|exe|test|class|[jw]ar|wasm|map|d\.ts|min\.\w+|tgz|whl)$|(?:^|[\W_])(?:coverage|lcov|junit|report|generated|gen)[\W_][^/]*$/i;

/** Whether a change to a path in the project, whatever the scope, loses nothing that a person made. */
export function isDisposable(context: JudgeContext, path: string, kind: WriteKind): boolean {
  const { root } = placesOf(context);
  if (path === '.') return false;
  const edits = kind === 'file' || kind === 'content';
  // An edited dependency would change what tests prove, unseen by the disk check.
  if (edits && /(?:^|\/)(?:node_modules|site-packages)\/[^.]/.test(path)) return false;
  if (isOutput(root, path, !edits)) return true;
  const base = isGlob(path) && path.includes('/') ? globBase(path) : undefined;
  const entry = entryAt(posix.join(root, base && isIgnored(root, base, true) ? base : path));
  if (!isIgnored(root, path, !edits))
    return (kind === 'remove-tree' || kind === 'folder') && USUAL_OUTPUT.test(path) && !entry;
  // A command's own new files are its output. What a file tool writes is work, and belongs in the scope.
  if (kind === 'file') return false;
  const isProgram = entry?.isFile() && (entry.mode & 0o100) !== 0 && posix.extname(path) === '';
  return !entry || isProgram || entry.birthtimeMs > (context.runStartedAt ?? Number.POSITIVE_INFINITY);
}

/** A cache, or what git ignores under the name of build output. */
export function isOutput(root: string, path: string, mayBeFolder: boolean): boolean {
  if (isLitter(path)) return true;
  if (!isIgnored(root, path, mayBeFolder)) return false;
  const segments = path.split('/');
  const isOutputFolder = (name: string, at: number): boolean =>
    OUTPUT_FOLDER.test(name) &&
    !/.\.\w+$/.test(name) &&
    isIgnored(root, [...segments.slice(0, at + 1), '_'].join('/'), false);
  return OUTPUT_FILE.test(segments.at(-1) ?? '') || segments.some(isOutputFolder);
}
