import picomatch from 'picomatch';
import { cachedReader, entryAt } from './disk.ts';

interface IgnoreLine {
  matches: (path: string) => boolean;
  isNegated: boolean;
  isForFolders: boolean;
}

/** Caches that tools leave behind and make again, whether or not a project remembered to ignore them. */
const LITTER =
  /(?:^|\/)(?:node_modules|__pycache__|\.(?:pytest|mypy|ruff)_cache|\.tox|\.nox|\.?venv|\.turbo|\.parcel-cache|\.nyc_output|\.eslintcache|\.coverage|htmlcov|\.DS_Store|[^/]*\.(?:py[co]|egg-info|tsbuildinfo))(?:\/|$)/;

const DEEPEST = 40;

const readIgnoreFile = cachedReader((text) => text.split('\n').flatMap(parseLine));

export function isLitter(path: string): boolean {
  return LITTER.test(path);
}

/** Git's answer for a path relative to `root`, without starting git. `mayBeFolder` speaks for a path that is absent. */
export function isIgnored(root: string, path: string, mayBeFolder: boolean): boolean {
  const segments = path.split('/');
  const files = [{ depth: 0, lines: readIgnoreFile(`${root}/.git/info/exclude`) }];
  for (let depth = 0; depth < Math.min(segments.length, DEEPEST); depth++) {
    files.push({ depth, lines: readIgnoreFile([root, ...segments.slice(0, depth), '.gitignore'].join('/')) });
    const isFolder = (): boolean =>
      depth + 1 < segments.length || (entryAt(`${root}/${path}`)?.isDirectory() ?? mayBeFolder);
    let ignored = false;
    for (const file of files) {
      const below = segments.slice(file.depth, depth + 1).join('/');
      const line = file.lines?.findLast(({ matches, isForFolders }) => matches(below) && (!isForFolders || isFolder()));
      if (line) ignored = !line.isNegated;
    }
    if (ignored) return true;
  }
  return false;
}

function parseLine(text: string): IgnoreLine[] {
  const line = text.trimEnd();
  const pattern = line
    .replace(/^!/, '')
    .replace(/\/$/, '')
    .replace(/\/\*\*$/, '/**/*');
  if (line.startsWith('#') || pattern === '' || pattern === '/') return [];
  const glob = (pattern.includes('/') ? pattern.replace(/^\//, '') : `**/${pattern}`).replace(/[()|]/g, '\\$&');
  const regex = picomatch.makeRe(glob, { dot: true, nobrace: true, noextglob: true, nonegate: true });
  return [{ matches: (path) => regex.test(path), isNegated: line.startsWith('!'), isForFolders: line.endsWith('/') }];
}
