import ignore from 'ignore';
import { cachedReader, entryAt } from './disk.ts';
import { commonDirOf } from './repository.ts';

/** Caches that tools leave behind and make again, whether or not a project remembered to ignore them. */
const TOOL_CACHE =
  /(?:^|\/)(?:node_modules|__pycache__|\.(?:pytest|mypy|ruff)_cache|\.tox|\.nox|\.?venv|\.turbo|\.parcel-cache|\.nyc_output|\.eslintcache|\.coverage|htmlcov|\.DS_Store|[^/]*\.(?:py[co]|egg-info|tsbuildinfo))(?:\/|$)/;

const DEEPEST = 40;

const readIgnoreFile = cachedReader((text) => ignore({ ignorecase: false, allowRelativePaths: true }).add(text));

export function isToolCache(path: string): boolean {
  return TOOL_CACHE.test(path);
}

/** Git's answer for a path relative to `root`, without starting git. `mayBeFolder` is assumed for a missing path. */
export function isIgnored(root: string, path: string, mayBeFolder: boolean): boolean {
  const segments = path.split('/');
  let files = [{ depth: 0, rules: readIgnoreFile(`${commonDirOf(root)}/info/exclude`) }];
  for (let depth = 0; depth < Math.min(segments.length, DEEPEST); depth++) {
    files.push({ depth, rules: readIgnoreFile([root, ...segments.slice(0, depth), '.gitignore'].join('/')) });
    const isFolder = depth + 1 < segments.length || (entryAt(`${root}/${path}`)?.isDirectory() ?? mayBeFolder);
    const answers = files.map((file) =>
      file.rules?.test(segments.slice(file.depth, depth + 1).join('/') + (isFolder ? '/' : '')),
    );
    // The nearest .gitignore with a matching rule decides.
    if (answers.findLast((answer) => answer?.ignored || answer?.unignored)?.ignored) return true;
    // A nearer `!folder` rule re-included this folder. Drop the files that ignored it, or they would ignore its
    // contents.
    files = files.filter((_, at) => !answers[at]?.ignored);
  }
  return false;
}
