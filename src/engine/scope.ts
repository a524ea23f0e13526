import { posix } from 'node:path';
import type { Manifest, PathRules } from './manifest.ts';
import { cleanPath, isPattern, literalPrefix, matchPaths } from './paths.ts';

export type Standing = 'allowed' | 'forbidden' | 'outside';

export interface Scope {
  /** `path` is relative to the project's root, with `/`, and with symlinks already followed. */
  standingOf(path: string): Standing;
  /** Every entry, relative to the project's root. */
  allowed: string[];
  forbidden: string[];
}

const PACKAGE_FILE_OF: ReadonlyMap<string, string> = new Map(
  Object.entries({
    'package.json': [
      'package-lock.json',
      'npm-shrinkwrap.json',
      'pnpm-lock.yaml',
      'yarn.lock',
      'bun.lock',
      'bun.lockb',
    ],
    'pyproject.toml': ['uv.lock', 'poetry.lock', 'pdm.lock'],
    Pipfile: ['Pipfile.lock'],
    'Cargo.toml': ['Cargo.lock'],
    'go.mod': ['go.sum'],
    Gemfile: ['Gemfile.lock'],
    'composer.json': ['composer.lock'],
  }).flatMap(([packageFile, lockfiles]) => lockfiles.map((lockfile) => [lockfile, packageFile] as const)),
);

export const LOCKFILES: readonly string[] = [...PACKAGE_FILE_OF.keys()];

/**
 * `amendments` are paths that a person added. One that names a file exactly overrides `forbidden_paths`. `exists` is
 * used to find a workspace's package files, which put its root lockfile in scope, and to decide whether a bare
 * forbidden name such as `keys` means the one at the root or any at any depth.
 */
export function compileScope(
  manifest: Pick<Manifest, keyof PathRules | 'target_repos'>,
  amendments: readonly string[] = [],
  exists?: (path: string) => boolean,
): Scope {
  const entries = (key: keyof PathRules): string[] => [
    ...manifest[key].map(cleanPath),
    ...manifest.target_repos.flatMap((repo) => repo[key].map((entry) => cleanPath(`${repo.path}/${entry}`))),
  ];
  const allowed = [...entries('allowed_paths'), ...amendments];
  const forbidden = entries('forbidden_paths');
  const isAllowed = matchPaths(allowed);
  // People write `*.pem` and `keys/` as they would in .gitignore, so these are forbidden at any depth.
  const isMeantAnywhere = (name: string): boolean =>
    isPattern(name)
      ? /[^*]/.test(name)
      : exists?.(name) === false && !allowed.some((entry) => entry.split('/').includes(name));
  const isForbidden = matchPaths(
    forbidden.map((entry) => (!entry.includes('/') && isMeantAnywhere(entry) ? `**/${entry}` : entry)),
    { ignoreCase: true },
  );
  const amended = new Set(amendments.map(cleanPath));

  function followsPackageFile(path: string): boolean {
    const packageFile = PACKAGE_FILE_OF.get(posix.basename(path));
    if (!packageFile) return false;
    const folder = posix.dirname(path);
    const isBelow = matchPaths([folder]);
    // `packages/*/package.json` names no one file to look for.
    const patterned = allowed
      .filter(isPattern)
      .filter((entry) => posix.basename(entry) === packageFile && isBelow(entry));
    const members = allowed
      .map(literalPrefix)
      .map((entry) => (posix.basename(entry) === packageFile ? entry : posix.join(entry, packageFile)))
      .filter((file) => isBelow(file) && exists?.(file));
    return [posix.join(folder, packageFile), ...patterned, ...members].some(
      (file) => isAllowed(file) && !isForbidden(file),
    );
  }

  return {
    allowed,
    forbidden,
    standingOf(path) {
      if (amended.has(path.normalize('NFC'))) return 'allowed';
      if (isForbidden(path)) return 'forbidden';
      return isAllowed(path) || followsPackageFile(path) ? 'allowed' : 'outside';
    },
  };
}
