import { isBuiltin } from 'node:module';
import { basename, dirname, join, relative } from 'node:path';
import { isWithin } from '../engine/paths.ts';
import { foldersAbove, realPathOf, statOf } from '../workspace/disk.ts';
import { isDeclared } from '../workspace/ignored-changes.ts';
import { ownTurn } from '../workspace/loop-turn.ts';
import { type PackageJson, readPackageJson } from '../workspace/package-json.ts';
import type { Versions } from '../workspace/snapshot/history.ts';
import { importsBefore, importsNow, JAVASCRIPT, JAVASCRIPT_VALUES } from './imports.ts';
import { isPathAlias } from './path-aliases.ts';
import { committableFiles, repositoriesOf } from './repositories.ts';

export interface NodePackage {
  name: string;
  /** From the project's root. */
  folder: string;
}

const PACKAGES_AT_A_TIME = 20;

/** The installed packages that the change starts to import, and that an install in a clone would not bring. */
export async function undeclaredNodePackages(
  root: string,
  changes: Versions[],
  runners: string[],
): Promise<NodePackage[]> {
  const installed = [...importsNow(JAVASCRIPT, changes)].flatMap(([name, paths]) =>
    paths.flatMap((path) => {
      const folder = isBuiltin(name) ? undefined : installedFor(dirname(join(root, path)), name);
      return folder ? { name, folder, path } : [];
    }),
  );
  const own = new Set(dependenciesOf(readPackageJson(root), true));
  const suspects = installed.filter(({ name }) => !own.has(name));
  const before = await importsBefore(root, JAVASCRIPT, changes, [...new Set(suspects.map(({ name }) => name))]);
  const fresh = suspects.filter(({ name, path }) => !before.has(name) && !isPathAlias(join(root, path), name));
  if (fresh.length === 0) return [];

  const repositories = await repositoriesOf(
    root,
    fresh.map(({ path }) => path),
  );
  if (repositories.length === 0) return [];
  const lists = await committableFiles(repositories, ['package.json', '*/package.json', '*deno.lock']);
  const members = lists.filter((path) => path.endsWith('package.json')).map((path) => dirname(path));
  const provided = await providedBy(members, root, runners);
  const usesDeno = members.length < lists.length;
  const loaded = importsNow(JAVASCRIPT_VALUES, changes);
  const found = new Map<string, NodePackage>();
  for (const { name, folder } of fresh) {
    const hasTypes = !loaded.has(name) && provided.has(`@types/${name.replace(/^@(.*)\//, '$1__')}`);
    const isProvided = provided.has(name) || hasTypes || members.includes(realPathOf(folder) ?? folder);
    if (!isProvided && !(usesDeno && (await isDeclared(root, name))))
      found.set(folder, { name, folder: relative(root, pastLinks(root, folder)) });
  }
  return [...found.values()];
}

/** The names of what `members` declare, of the runners, and of all that those require in turn. It takes no lock file. */
async function providedBy(members: string[], root: string, runners: string[]): Promise<Set<string>> {
  const names = new Set<string>();
  const folders = new Set(members);
  function add(from: string, name: string): void {
    names.add(name);
    const folder = installedFor(from, name);
    // pnpm keeps a package's dependencies beside its real folder.
    if (folder) folders.add(realPathOf(folder) ?? folder);
  }
  for (const runner of runners) add(root, runner);
  let count = 0;
  for (const folder of folders) {
    if (++count % PACKAGES_AT_A_TIME === 0) await ownTurn();
    for (const name of dependenciesOf(readPackageJson(folder), members.includes(folder))) add(folder, name);
  }
  return names;
}

function dependenciesOf(fields: PackageJson | undefined, withDev: boolean): string[] {
  const { dependencies, optionalDependencies, peerDependencies, devDependencies } = fields ?? {};
  return Object.keys({
    ...dependencies,
    ...optionalDependencies,
    ...peerDependencies,
    ...(withDev && devDependencies),
  });
}

/** Taking a package out of a copy by way of a linked `node_modules` would take the link, and so every package. */
function pastLinks(root: string, folder: string): string {
  return isWithin(folder, root) ? join(realPathOf(dirname(folder)) ?? dirname(folder), basename(folder)) : folder;
}

/** Where Node finds a package, for a file in `from`. */
function installedFor(from: string, name: string): string | undefined {
  return foldersAbove(`${from}/`)
    .map((folder) => `${folder}/node_modules/${name}`)
    .findLast((folder) => statOf(folder));
}
