import { join } from 'node:path';
import { namesIn, readText } from '../store/files.ts';
import { statOf } from './disk.ts';
import { tryGit } from './git.ts';

const INSTALLED = /^(.*\/(?:site|dist)-packages)\/(.*)$/;
const LISTS = [
  ...['*requirements*', '*pyproject.toml', '*setup.py', '*setup.cfg', '*Pipfile', '*.lock', '*pylock*.toml'],
  ...['*environment*.y*ml', '*tox.ini', '*noxfile.py', '*Dockerfile*'],
];

export function isInstalledModule(file: string): boolean {
  return INSTALLED.test(file);
}

/** The package that holds a module's file, if it was installed after `since` and nothing in the project asks for it. */
export async function undeclaredPackageOf(root: string, file: string, since: number): Promise<string | undefined> {
  const [, folder = '', inside = ''] = INSTALLED.exec(file) ?? [];
  const packages = namesIn(folder).filter((name) => name.endsWith('.dist-info'));
  const read = (name: string, part: string): string => readText(join(folder, name, part)) ?? '';
  // Not mtime, since uv links files from its cache.
  const isNew = (name: string): boolean => Number(statOf(join(folder, name))?.ctimeMs) >= since;
  const owner = packages.find((name) => isNew(name) && `\n${read(name, 'RECORD')}`.includes(`\n${inside},`));
  if (!owner) return undefined;
  // Declaring a package declares all that it requires.
  const askers = new Set([owner]);
  for (const name of askers) {
    if (await isDeclaredInPython(root, nameOf(name))) return undefined;
    const required = new RegExp(`^Requires-Dist: *${anySpelling(nameOf(name))}(?![\\w.-])`, 'im');
    for (const other of packages) if (required.test(read(other, 'METADATA'))) askers.add(other);
  }
  return nameOf(owner);
}

export async function isDeclaredInPython(root: string, name: string): Promise<boolean> {
  const pattern = `^([^#]*[^#[:alnum:]_.-])?${anySpelling(name)}([^[:alnum:]_.-]|$)`;
  return (await tryGit(['grep', '--untracked', '-qiE', '-e', pattern, '--', ...LISTS], { cwd: root })) !== undefined;
}

function nameOf(distInfo: string): string {
  return distInfo.replace(/-.*/, '');
}

function anySpelling(name: string): string {
  return name.replace(/[\W_]+/g, '[-_.]+');
}
