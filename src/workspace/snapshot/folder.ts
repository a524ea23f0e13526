import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isWithin } from '../../engine/paths.ts';
import { findRepository, type Repository } from '../repository.ts';

/** A folder that snapshots cover: the project, or a sibling repository. */
export interface Folder {
  dir: string;
  repository: Repository | undefined;
  /** Our own files inside it, relative to `dir`. */
  excluded: string[];
}

/** A file that is being restored is written under this name first. */
export const DRAFT_NAME = '.steplamp-draft';

/** Left out unless git tracks them: merely running the tests, opening an editor or asking for a status writes these. */
export const LITTER = [
  'node_modules',
  '__pycache__',
  '.DS_Store',
  '.*.sw[a-p]',
  '.#*',
  '.hg',
  '.svn',
  '.jj',
  DRAFT_NAME,
];

/** Left out as well where there is no repository, and so seldom a .gitignore. */
const BUILD_OUTPUT = [
  ...['.venv/', 'venv/', '.tox/', '*.egg-info/', '.coverage', '.gradle/', '.next/', '.nuxt/', '.turbo/', '.cache/'],
  ...['/target/', '/dist/', '/build/', '/coverage/', '*.tsbuildinfo'],
];

export async function openFolder(dir: string, ours: readonly string[]): Promise<Folder> {
  const excluded = ours.map((path) => relative(dir, path)).filter((path) => path && isWithin(path, '.'));
  return { dir, repository: await findRepository(dir), excluded };
}

/** Arguments that make `git ls-files` ignore what the person's git would, and our own files. */
export function ignoreArguments(folder: Folder): string[] {
  const { repository } = folder;
  return [
    '--exclude-per-directory=.gitignore',
    ...(repository?.excludeFiles ?? []).filter((file) => existsSync(file)).map((file) => `--exclude-from=${file}`),
    ...ownIgnoreArguments(folder),
  ];
}

/** Only what we leave out ourselves, whatever the project's rules say. */
export function ownIgnoreArguments({ repository, excluded }: Folder): string[] {
  const literal = (path: string): string => `/${join(repository?.prefix ?? '', path).replace(/[\\*?[ ]/g, '\\$&')}`;
  return [...LITTER, ...(repository ? [] : BUILD_OUTPUT), ...excluded.map(literal)].map(
    (pattern) => `--exclude=${pattern}`,
  );
}
