import { join } from 'node:path';
import { namesIn, readText } from '../store/files.ts';
import { statOf } from './disk.ts';
import { tryGit } from './git.ts';

const INSTALLED = /^(.*\/(?:site|dist)-packages)\/(.*)$/;
const LISTS = [
  ...['*requirements*', '*pyproject.toml', '*setup.py', '*setup.cfg', '*Pipfile', '*.lock', '*pylock*.toml'],
  ...['*environment*.y*ml', '*tox.ini', '*noxfile.py', '*Dockerfile*'],
];

const REQUIREMENT = /^Requires-Dist: *([\w.-]+) *(?:\[(.*?)\])?(.*)/gim;
const ONLY_FOR_EXTRA = /\bextra *== *["'](.*?)["']/g;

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
  const requirements = packages.flatMap((name) => requirementsOf(nameOf(name), read(name, 'METADATA')));
  // Declaring a package declares all that it requires, but what an extra adds only if that extra is asked for.
  const askers = new Set([normalize(nameOf(owner))]);
  for (const asker of askers) {
    const [name = '', extra] = asker.split(' ');
    if (await isDeclaredInPython(root, name, extra)) return undefined;
    for (const other of requirements.flatMap((each) => (each.needs.includes(asker) ? each.askers : [])))
      askers.add(other);
  }
  return nameOf(owner);
}

export async function isDeclaredInPython(root: string, name: string, extra?: string): Promise<boolean> {
  const finds = async (...args: string[]): Promise<boolean> =>
    (await tryGit(['grep', '--untracked', '-qiE', ...args], { cwd: root })) !== undefined;
  const named = `^([^#]*[^#[:alnum:]_.-])?${anySpelling(name)}`;
  // As in `name[extra]`, or `name = { extras = ["extra"] }`.
  const ending = extra
    ? `(["']? *= *\\{[^}]*extras *=)? *\\[([^]]*[, "'])?${anySpelling(extra)}[], "']`
    : '([^[:alnum:]_.-]|$)';
  // Some lock files also list what each package's extras would add.
  return (
    (await finds('-e', named + ending, '--and', '--not', '-e', 'extra *==', '--', ...LISTS, ':!*poetry.lock')) ||
    (!extra && finds('-e', `^name = "${anySpelling(name)}"`, '--', '*poetry.lock'))
  );
}

/** Any one of `askers` brings in all of `needs`. Each is a package's name, or its name, a space and one of its extras. */
function requirementsOf(name: string, metadata: string): { askers: string[]; needs: string[] }[] {
  const withExtra = (base: string, extra: string): string => `${normalize(base)} ${normalize(extra)}`;
  return [...metadata.matchAll(REQUIREMENT)].map(([, needed = '', extras, marker = '']) => {
    const onlyFor = [...marker.matchAll(ONLY_FOR_EXTRA)].map(([, extra = '']) => withExtra(name, extra));
    return {
      askers: onlyFor.length > 0 ? onlyFor : [normalize(name)],
      needs: [normalize(needed), ...(extras?.split(',') ?? []).map((extra) => withExtra(needed, extra))],
    };
  });
}

function nameOf(distInfo: string): string {
  return distInfo.replace(/-.*/, '');
}

function normalize(name: string): string {
  return name
    .trim()
    .toLowerCase()
    .replace(/[\W_]+/g, '-');
}

function anySpelling(name: string): string {
  return name.replace(/[\W_]+/g, '[-_.]+');
}
