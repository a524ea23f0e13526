import { relative } from 'node:path';
import { realPathOf, statOf } from '../workspace/disk.ts';
import { isDeclaredInPython, isInstalledModule, undeclaredPackageOf } from '../workspace/python-packages.ts';
import type { Versions } from '../workspace/snapshot/history.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { importsBefore, importsNow, PYTHON } from './imports.ts';
import type { TestReport } from './report.ts';
import { repositoriesOf } from './repositories.ts';

/**
 * Describes, by name, the modules that a changed file imports and that the tests loaded from a place that no clone has.
 * One that the project imported already counts only if it was installed after `startedAt`.
 */
export async function foreignModules(
  workspace: Workspace,
  changes: Versions[],
  reports: TestReport[],
  startedAt: number,
): Promise<Map<string, string>> {
  const root = realPathOf(workspace.root) ?? workspace.root;
  const imported = importsNow(PYTHON, changes);
  const read = reports.filter((report) => report.kind === 'read');
  const runners = read.flatMap((report) => report.runners);
  const loaded = [...new Map(read.flatMap(({ modules = {} }) => Object.entries(modules)))]
    .map(([name, file]) => ({ name, file, top: name.replace(/\W.*/, '') }))
    .filter(({ top }) => imported.has(top) && !runners.includes(top.replace(/^_/, '')))
    .filter(({ file }) => isInstalledModule(file) || (!workspace.covers(relative(root, file)) && statOf(file)));
  const before = await importsBefore(root, PYTHON, changes, [...new Set(loaded.map(({ top }) => top))]);

  const found = new Map<string, string>();
  for (const { name, file, top } of loaded) {
    const repositories = before.has(top) ? [] : await repositoriesOf(root, imported.get(top) ?? []);
    // conda and the system's packages go by other names than pip's, and most often by the module's.
    const isNamed = (await Promise.all(repositories.map((each) => isDeclaredInPython(each, top)))).includes(true);
    const isNew = repositories.length > 0 && !isNamed;
    if (isInstalledModule(file)) {
      const folders = [...new Set([root, ...repositories])];
      const owners = await Promise.all(folders.map((each) => undeclaredPackageOf(each, file, isNew ? 0 : startedAt)));
      if (owners.every(Boolean)) found.set(name, `the Python package ${owners[0]} (installed, but not declared)`);
    } else if (isNew) found.set(name, `${file} (imported as ${name})`);
  }
  return found;
}
